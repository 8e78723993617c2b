"""The output folder of one run. Earlier results are never written over, and a record that is written stays."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel

from flawline.core.errors import InputError
from flawline.core.inspection import Inspections
from flawline.core.record import Record
from flawline.outputs.durable import sync_folders, write_durably
from flawline.outputs.tables import append_rows
from flawline.sources.parts import RESULTS_FILE, RESULTS_HOME

RUN_FILE, TABLE_FILE, ORDER_FILE = "run.json", "results.csv", "report.js"
OWN_NAMES = (RESULTS_FILE, TABLE_FILE, RUN_FILE, "report.html", ORDER_FILE, "parts")


class RunFile(BaseModel):
    """What --resume needs."""

    format: Literal[1] = 1
    recipe_sha256: str = ""
    parts: int = 0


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
        other = ", or add --resume to finish that run" if names == OWN_NAMES else ""
        raise InputError(f"{path} already holds {taken[0]}, which is never written over. Choose another --out{other}.")


def check_new_file(path: Path) -> None:
    """Before the work, not after it."""
    if path.exists():
        raise InputError(f"{path} exists, and is never written over. Choose another --out.")
    path.parent.mkdir(parents=True, exist_ok=True)


def lock_folder(path: Path) -> FileLock:
    """Held until it is released, or the process dies."""
    lock = FileLock(path / ".lock", timeout=0, thread_local=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise InputError(f"{path} is in use by another Flawline.") from error
    return lock


def parse_record(line: str | bytes, inspections: Inspections) -> Record:
    values = json.loads(line)
    if values["inspection"] not in inspections:
        raise InputError(f"A record is of the inspection {values['inspection']!r}, which this Flawline does not have.")
    record: Record = inspections[values["inspection"]].record.model_validate(values)
    return record


def read_records(folder: Path, inspections: Inspections) -> Iterator[Record]:
    """A last line that is torn was being written when its run died, and is no record."""
    if not (path := folder / RESULTS_FILE).is_file():
        raise InputError(f"{folder} holds no {RESULTS_FILE}. Give the output folder of a run.")
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    yield parse_record(line, inspections)
            except InputError:
                raise
            except (ValueError, KeyError, TypeError) as error:
                if line.endswith(b"\n"):
                    raise InputError(f"{path}, line {number}, is damaged, or from a later Flawline.") from error


def standing_records(folder: Path, inspections: Inspections) -> Iterator[Record]:
    """Without those that --resume has put a later one in the place of. The file is read twice, to keep memory flat."""
    last = {record.location or number: number for number, record in enumerate(read_records(folder, inspections))}
    standing = set(last.values())
    return (record for number, record in enumerate(read_records(folder, inspections)) if number in standing)


def run_of(folder: Path) -> RunFile:
    with suppress(OSError, ValueError):
        return RunFile.model_validate_json((folder / RUN_FILE).read_bytes())
    return RunFile()


class OutputFolder:
    def __init__(self, path: Path, inspections: Inspections, fingerprint: str, resume: bool = False) -> None:
        """`inspections` are those whose records will come, whose columns the table must have from its first row."""
        self.path, self.inspections, self.records = path, inspections, 0
        self._columns = {name: None for each in inspections.values() for name in each.record.COLUMNS}
        check_unused(path, ())
        path.mkdir(parents=True, exist_ok=True)
        self._lock = lock_folder(path)
        try:
            self._begin(fingerprint, resume and (path / RESULTS_FILE).exists())
        except BaseException:
            self.close()
            raise

    def _begin(self, fingerprint: str, resume: bool) -> None:
        results, self._fingerprint = self.path / RESULTS_FILE, fingerprint
        if not resume:
            check_unused(self.path)
            results.touch()
            sync_folders(self.path)
        if results.stat().st_size and run_of(self.path).recipe_sha256 != fingerprint:
            raise InputError(f"The run in {self.path} had another recipe, rig or taught part, so it cannot be resumed.")

    def expect(self, parts: int) -> None:
        run = RunFile(recipe_sha256=self._fingerprint, parts=parts)
        write_durably(self.path / RUN_FILE, run.model_dump_json().encode())

    def close(self) -> None:
        self._lock.release()

    def recover(self) -> Iterator[Record]:
        """The records so far. What an interrupted run left half written is cleared away."""
        results = self.path / RESULTS_FILE
        with results.open("r+b") as file:
            file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
        (self.path / TABLE_FILE).unlink(missing_ok=True)
        for record in read_records(self.path, self.inspections):
            self._add_row(record)
            yield record
        for folder in (self.path / "parts").glob("*-*"):
            if (number := folder.name.split("-")[0]).isdecimal() and int(number) > self.records:
                shutil.rmtree(folder)

    def part_folder(self, number: int, name: str) -> Path:
        """For a part's files. Its number keeps two parts of one name apart."""
        plain = re.sub(r"[^\w-]+", "_", name)[:48]
        return self.path / "parts" / f"{number:04d}-{plain}"

    def append(self, record: Record) -> None:
        with (self.path / RESULTS_FILE).open("ab") as file:
            file.write(record.model_dump_json(ensure_ascii=True).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self._add_row(record)

    def _add_row(self, record: Record) -> None:
        self.records += 1
        row = {
            "number": self.records,
            **record.model_dump(include={"inspection", "part", "source", "verdict"}, mode="json"),
            **(self._columns | dict(zip(record.COLUMNS, record.summary(), strict=True))),
            "reasons": " ".join(record.reasons),
            "seconds": record.seconds,
            "inspected_at": record.inspected_at.isoformat(),
            "coverage": record.coverage.share if record.coverage else None,
        }
        # Excel reads UTF-8 only after a byte-order mark.
        rows = [row.values()] if self.records > 1 else [row, row.values()]
        append_rows(self.path / TABLE_FILE, rows, encoding="utf-8-sig")
