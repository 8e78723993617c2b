"""Users' files: reading their text, hashing them, and writing one whole."""

import hashlib
import os
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from flawline.model.errors import InputError

MOST_TEXT_BYTES = 50_000_000


@contextmanager
def open_text(path: Path, most_bytes: int) -> Iterator[TextIO]:
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(f"{path} is larger than the limit of {most_bytes // 10**6} MB.")
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def read_text(path: Path) -> str:
    with open_text(path, MOST_TEXT_BYTES) as file:
        return file.read()


def hash_files(paths: Iterable[Path], first: bytes = b"") -> str:
    digest = hashlib.sha256(first)
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def write_durably(path: Path, content: bytes) -> None:
    """Whole or not at all."""
    with (draft := path.with_name(f".{path.name}.draft")).open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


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
        return dict(_in_lower_case(tomllib.loads(read_text(path)), path))
    except tomllib.TOMLDecodeError as error:
        hint = "Decimals take a point, and words and paths go in 'single quotes'."
        raise InputError(f"{path} is not valid TOML: {error}. {hint}") from error
