"""The NumPy archives in which taught parts are kept."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flawline.core.errors import InputError


@contextmanager
def reading_archive(path: Path, written_by: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"it is damaged, or not from `{written_by}`"
        raise error if isinstance(error, InputError) else InputError(f"{path} cannot be read: {cause}.") from None
