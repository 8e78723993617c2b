"""The one exception that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

MAX_TEXT_BYTES = 50_000_000


class InputError(ValueError):
    """The input could not be read, or the call was wrong. The message names the file or the setting."""


def needs_extra(what: str, extra: str) -> InputError:
    return InputError(f"{what} needs the '{extra}' extra. In the checkout: pip install \".[{extra}]\"")


@contextmanager
def reading_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> Iterator[None]:
    """Whatever goes wrong in reading a user's text file becomes an InputError that names it."""
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path} is larger than the limit of {max_bytes // 10**6} MB.")
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
