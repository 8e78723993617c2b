"""Settings as users type them into a TOML file: a recipe, a table in one, or a rig."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator

from flawline.core.errors import InputError, reading_text


def _words(annotation: object) -> list[str]:
    return [word for each in get_args(annotation) for word in ([each] if isinstance(each, str) else _words(each))]


class Settings(BaseModel):
    """A recipe, or a table in one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _in_any_case(cls, value: object, info: ValidationInfo) -> object:
        """A word that the setting allows, such as a level or a colour, may be typed in either case."""
        words = {word.lower(): word for word in _words(cls.model_fields[info.field_name or ""].annotation)}
        if isinstance(value, list) and words:
            return [words.get(each.lower(), each) if isinstance(each, str) else each for each in value]
        return words.get(value.lower(), value) if isinstance(value, str) else value


def _in_lower_case(value: Any, path: Path) -> Any:
    """With its keys so, at every depth."""
    if isinstance(value, dict):
        if len(lowered := {key.lower(): _in_lower_case(each, path) for key, each in value.items()}) < len(value):
            twice = next(key for key in value if [each.lower() for each in value].count(key.lower()) > 1)
            raise InputError(f"{path} sets {twice.lower()} twice.")
        return lowered
    return [_in_lower_case(each, path) for each in value] if isinstance(value, list) else value


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with reading_text(path):
            return dict(_in_lower_case(tomllib.loads(path.read_text(encoding="utf-8-sig")), path))
    except tomllib.TOMLDecodeError as error:
        hint = "Decimals take a point, and words and paths go in 'single quotes'."
        raise InputError(f"{path} is not valid TOML: {error}. {hint}") from error


def toml_text(values: Mapping[str, object]) -> str:
    import tomlkit  # slow to import, and only a few commands write

    return tomlkit.dumps(values)
