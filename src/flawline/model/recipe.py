"""Recipes: an inspection's settings, from a TOML file, a dictionary or options."""

import difflib
import json
import os
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from flawline.model.errors import InputError
from flawline.model.files import read_toml

RECIPE_FORMAT = 1
Method = Literal["default", "paper"]


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    method: Method = Field("default", description="'paper' runs every stage as published, for comparison.")

    @classmethod
    def load(cls, given: "RecipeLike" = None, **overrides: object) -> Self:
        """The recipe from a file, a dictionary or another recipe, with the overrides that are not None on top."""
        where = "The settings"
        if isinstance(given, Recipe):
            values = given.model_dump()
        elif isinstance(given, str | os.PathLike):
            where, values = str(given), cls._read(Path(given))
        else:
            values = dict(given or {})
        if str(found := values.pop("format", RECIPE_FORMAT)) != str(RECIPE_FORMAT):
            raise InputError(f"{where}: format is {found!r}, and this version of Flawline reads {RECIPE_FORMAT}.")
        try:
            recipe = cls.model_validate(values | {key: value for key, value in overrides.items() if value is not None})
        except ValidationError as error:
            raise InputError(f"{where}: " + " ".join(map(cls._explain, error.errors()))) from error
        recipe.check()
        return recipe

    def check(self) -> None:
        """Raise InputError if settings contradict each other. It runs once the file and the options are merged."""

    @classmethod
    def _read(cls, path: Path) -> dict[str, Any]:
        values = read_toml(path)
        for name, field in cls.model_fields.items():
            # A recipe travels with its models, so their paths count from the recipe's own folder.
            if field.annotation == Path | None and isinstance(values.get(name), str):
                values[name] = path.parent / values[name]
        return values

    @classmethod
    def _explain(cls, error: ErrorDetails) -> str:
        key = str(error["loc"][0])
        if error["type"] != "extra_forbidden":
            return f"{key} is {error['input']!r}: {error['msg']}."
        if nearest := difflib.get_close_matches(key.lower(), cls.model_fields, n=1):
            return f"Unknown key '{key}'. Did you mean '{nearest[0]}'?"
        return f"Unknown key '{key}'. The keys are {', '.join(cls.model_fields)}."

    def to_toml(self) -> str:
        """The file that holds this recipe, with each setting under its description."""
        blocks, values = [f"format = {RECIPE_FORMAT}"], self.model_dump(mode="json")
        for name, field in type(self).model_fields.items():
            comment = textwrap.fill(field.description or "", 100, initial_indent="# ", subsequent_indent="# ")
            unset = values[name] is None
            value = json.dumps(field.examples[0] if unset and field.examples else values[name], ensure_ascii=False)
            blocks.append(f"{comment}\n{'# ' if unset else ''}{name} = {value}")
        return "\n\n".join(blocks) + "\n"


RecipeLike = Recipe | Mapping[str, Any] | str | os.PathLike[str] | None
