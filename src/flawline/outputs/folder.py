"""The output folder of one run. Earlier results are never written over."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import count
from pathlib import Path

from flawline.inspections import INSPECTIONS
from flawline.model.errors import InputError
from flawline.model.record import Record
from flawline.outputs.tables import append_rows
from flawline.sources.parts import RESULTS_FILE, RESULTS_HOME

OWN_NAMES = (RESULTS_FILE, "results.csv", "report.html", "parts")


def new_folder(label: str) -> Path:
    stem = f"{datetime.now():%Y-%m-%d-%H%M%S}-{label}"
    for attempt in count(1):
        path = RESULTS_HOME / (stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            path.mkdir(parents=True)
        except FileExistsError:
            continue
        return path
    raise AssertionError


def check_unused(path: Path, names: tuple[str, ...] = OWN_NAMES) -> None:
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. The output must be a folder.")
    if taken := [name for name in names if (path / name).exists()]:
        raise InputError(f"{path} already holds {taken[0]}, which is never written over. Choose another --out.")


def parse_record(line: str | bytes) -> Record:
    values = json.loads(line)
    return INSPECTIONS[values["inspection"]].record.model_validate(values)


def read_records(folder: Path) -> Iterator[Record]:
    """A last line without its end was being written when its run died, and is no record."""
    if not (path := folder / RESULTS_FILE).is_file():
        raise InputError(f"{folder} holds no {RESULTS_FILE}. Give the output folder of a run.")
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.endswith(b"\n") and line.strip():
                    yield parse_record(line)
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(f"{path}, line {number}, is damaged, or from a later version of Flawline.") from error


class OutputFolder:
    def __init__(self, path: Path, kinds: Iterable[type[Record]]) -> None:
        """`kinds` are the records that will come, whose columns the table must have from its first row."""
        check_unused(path)
        path.mkdir(parents=True, exist_ok=True)
        (path / RESULTS_FILE).touch(exist_ok=False)  # of two runs that start together, one fails here
        self.path = path
        self._parts = 0
        self._columns = {name: None for kind in kinds for name in kind.COLUMNS}

    def next_part(self, name: str) -> Path:
        """A new folder for a part's files. Its number keeps two parts of one name apart."""
        self._parts += 1
        plain = re.sub(r"[^\w-]+", "_", name)[:48]
        folder = self.path / "parts" / f"{self._parts:04d}-{plain}"
        folder.mkdir(parents=True)
        return folder

    def append(self, record: Record) -> None:
        with (self.path / RESULTS_FILE).open("a", encoding="utf-8") as file:
            file.write(record.model_dump_json(ensure_ascii=True) + "\n")
            file.flush()
            os.fsync(file.fileno())
        row = {
            "number": self._parts,
            **record.model_dump(include={"inspection", "part", "source", "verdict"}, mode="json"),
            **(self._columns | dict(zip(record.COLUMNS, record.summary(), strict=True))),
            "reasons": " ".join(record.reasons),
            "seconds": record.seconds,
            "inspected_at": record.inspected_at.isoformat(),
        }
        table = self.path / "results.csv"
        # Excel reads UTF-8 only after a byte-order mark.
        append_rows(table, [row.values()] if table.exists() else [row, row.values()], encoding="utf-8-sig")


def check_new_file(path: Path) -> None:
    """Before the work, not after it."""
    if path.exists():
        raise InputError(f"{path} exists, and is never written over. Choose another --out.")
    path.parent.mkdir(parents=True, exist_ok=True)
