"""Users' text files."""

from pathlib import Path

from flawline.core.errors import reading_text


def read_text(path: Path) -> str:
    with reading_text(path):
        return path.read_text(encoding="utf-8-sig")
