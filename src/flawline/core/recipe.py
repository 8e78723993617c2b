"""Recipes: an inspection's settings, from a TOML file, a dictionary or options."""

import difflib
import json
import os
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import ErrorDetails

from flawline.core.errors import InputError
from flawline.core.settings import Settings, read_toml, toml_text

RECIPE_FORMAT = 1
Method = Literal["default", "paper"]
Bayer = Literal["RGGB", "BGGR", "GRBG", "GBRG"]


def tables_of(model: type[BaseModel], key: object) -> type[Settings] | None:
    """What a list of tables under a key holds."""
    inner = get_args(field.annotation) if (field := model.model_fields.get(str(key))) else ()
    return next((each for each in inner if isinstance(each, type) and issubclass(each, Settings)), None)


def _anchor(model: type[BaseModel], values: dict[str, Any], folder: Path) -> None:
    """A recipe travels with its models and pictures, so their paths count from the recipe's own folder."""
    for name, field in model.model_fields.items():
        if field.annotation == Path | None and isinstance(values.get(name), str):
            values[name] = folder / values[name].replace("\\", "/")
        elif (inner := tables_of(model, name)) and isinstance(values.get(name), list):
            for table in values[name]:
                if isinstance(table, dict):
                    _anchor(inner, table, folder)


def _without_unset(table: dict[str, object]) -> dict[str, object]:
    """TOML has no null."""
    return {key: value for key, value in table.items() if value is not None}


class SettingsFile(Settings):
    """Settings that are a file of their own, with a format."""

    @classmethod
    def load(cls, given: RecipeLike = None, **overrides: object) -> Self:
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
        _anchor(cls, values, path.parent)
        return values

    @classmethod
    def _explain(cls, error: ErrorDetails) -> str:
        place, model, where = error["loc"], tables_of(cls, error["loc"][0]) or cls, ""
        if model is not cls and len(place) > 2:
            place, where = place[2:], f"In [[{place[0]}]] number {int(place[1]) + 1}: "
        key = str(place[0])
        if error["type"] == "missing" and len(place) == 1:
            return f"{where}{key} is missing."
        if error["type"] != "extra_forbidden":
            return f"{where}{key} is {error['input']!r}: {error['msg']}."
        if nearest := difflib.get_close_matches(key.lower(), model.model_fields, n=1):
            return f"{where}Unknown key '{key}'. Did you mean '{nearest[0]}'?"
        return f"{where}Unknown key '{key}'. The keys are {', '.join(model.model_fields)}."

    def to_toml(self, folder: Path = Path()) -> str:
        """The file that holds this recipe in a folder, with each setting under its description."""
        relative = json.dumps(self.model_dump(), default=lambda path: Path(os.path.relpath(path, folder)).as_posix())
        values, fields = json.loads(relative, object_hook=_without_unset), type(self).model_fields
        blocks = [toml_text({"format": RECIPE_FORMAT})]
        for name in sorted(fields, key=lambda name: tables_of(type(self), name) is not None):  # tables come last
            examples, is_tables = fields[name].examples or [], tables_of(type(self), name) is not None
            if name in values and (values[name] or not is_tables):
                setting = toml_text({name: values[name]})
            else:  # shown by its example, as a comment
                setting = (
                    textwrap.indent(toml_text({name: examples if is_tables else examples[0]}), "# ") if examples else ""
                )
            description = textwrap.fill(
                fields[name].description or "", 100, initial_indent="# ", subsequent_indent="# "
            )
            blocks.append(f"{description}\n{setting}")
        return "\n".join(blocks)


class Recipe(SettingsFile):
    method: Method = Field("default", description="'paper' runs the published stages, for comparison.")
    bayer: Bayer | None = Field(
        None, examples=["RGGB"], description="For a colour camera's raw pictures: its top left 2×2 pixels, by rows."
    )


RecipeLike = Recipe | Mapping[str, Any] | str | os.PathLike[str] | None
