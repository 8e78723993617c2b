"""CSV that a spreadsheet opens safely."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


def write_rows(file: TextIO, rows: Iterable[Iterable[object]]) -> None:
    csv.writer(file).writerows(map(_cell, row) for row in rows)


def append_rows(path: Path, rows: Iterable[Iterable[object]], encoding: str = "utf-8") -> None:
    with path.open("a", encoding=encoding, newline="") as file:
        write_rows(file, rows)
