"""Users' small text files: recipes, rigs, labels and trained models."""

import tomllib
from pathlib import Path
from typing import Any

from flawline.model.errors import InputError

MOST_TEXT_BYTES = 50_000_000


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_TEXT_BYTES:
            raise InputError(f"{path} is larger than the limit of {MOST_TEXT_BYTES // 10**6} MB for a text file.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        hint = "Decimals take a point, and words and paths go in 'single quotes'."
        raise InputError(f"{path} is not valid TOML: {error}. {hint}") from error
