"""Users' small text files: recipes, labels and trained models."""

from pathlib import Path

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
