"""A copy of a data folder, made while its station runs. The copy is a data folder too."""

import json
import os
import shutil
import sqlite3
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from flawline.core.errors import InputError
from flawline.outputs.durable import sync_folders, write_durably
from flawline.outputs.folder import lock_folder
from flawline.station.store.connection import DATABASE, timestamp

MARK = "backup.json"
WRITTEN_ONCE, EDITED = ("parts", "frozen"), ("recipes",)


class Mark(BaseModel):
    """It tells a backup, which may be brought up to date, from a station's own folder."""

    format: Literal[1] = 1
    of: str
    finished_at: str | None = None


class Copied(NamedTuple):
    parts: int
    files: int
    """Those that were new."""
    missing: list[str]
    """Files that a record needs, and that were not there."""


def _copy_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, draft := target.with_name(f".{target.name[-200:]}.draft"))
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    draft.replace(target)


def _copy_files(source: Path, target: Path) -> int:
    def fail(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):  # retention may drop a folder meanwhile
            raise InputError(f"{error.filename} cannot be read: {error.strerror}.")

    count = 0
    for top in WRITTEN_ONCE + EDITED:
        for folder, _, names in (source / top).walk(on_error=fail):
            for path in (folder / name for name in names):
                copy = target / path.relative_to(source)
                with suppress(FileNotFoundError):
                    if top in EDITED or not copy.exists() or copy.stat().st_size != path.stat().st_size:
                        _copy_file(path, copy)
                        count += 1
    return count


def _missing(link: sqlite3.Connection, folder: Path) -> list[str]:
    has_retention = link.execute("SELECT 1 FROM sqlite_schema WHERE name = 'folders'").fetchone()
    kept = (
        "coalesce(rerun_of, id) NOT IN (SELECT id FROM folders WHERE dropped_at IS NOT NULL)" if has_retention else "1"
    )
    rows = link.execute(f"SELECT inputs, recipe FROM parts JOIN records USING (id) WHERE {kept}")
    return [
        name
        for inputs, recipe in rows
        for name in (*json.loads(inputs), recipe)
        if name and not (folder / name).exists()
    ]


def _copy(source: Path, target: Path) -> Copied:
    """A part's files are on the disk before its record is, so the database is taken first, and put in place last."""
    (draft := target / f".{DATABASE}.draft").unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(source / DATABASE, timeout=30)) as live, closing(sqlite3.connect(draft)) as copy:
            live.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            if (verdict := copy.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
                raise InputError(f"{source / DATABASE} is damaged: {verdict}.")
            files = _copy_files(source, target)
            copied = Copied(copy.execute("SELECT count(*) FROM parts").fetchone()[0], files, _missing(copy, target))
    except sqlite3.Error as error:
        raise InputError(f"{source / DATABASE} cannot be copied: {error}.") from error
    draft.replace(target / DATABASE)
    sync_folders(target)
    return copied


def _mark_of(folder: Path) -> Mark | None:
    with suppress(OSError, ValueError):
        return Mark.model_validate_json((folder / MARK).read_bytes())
    return None


def _is_empty(folder: Path) -> bool:
    return not folder.exists() or (
        folder.is_dir() and all(each.name in (".lock", "lost+found") for each in folder.iterdir())
    )


def back_up(data: Path, out: Path) -> Copied:
    """Into an empty folder, or an earlier backup of the same station, to which only what is new is added."""
    if not (data / DATABASE).is_file():
        raise InputError(f"{data} holds no {DATABASE}. Give a station's --data folder.")
    if out.resolve().is_relative_to(own := data.resolve()):
        raise InputError("A backup cannot lie in the data folder.")
    earlier = _mark_of(out)
    if not _is_empty(out) and not (earlier and earlier.of == str(own)):
        raise InputError(f"{out} is neither empty nor a backup of {data}, and is never written over.")
    out.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        stack.callback(lock_folder(out).release)
        if earlier and earlier.finished_at and not _goes_on_from(data, out):
            raise InputError(f"{out} holds parts that {data} does not. Restore from it, or choose another --out.")
        write_durably(out / MARK, (earlier or Mark(of=str(own))).model_dump_json().encode())
        copied = _copy(data, out)
        write_durably(out / MARK, Mark(of=str(own), finished_at=timestamp()).model_dump_json().encode())
    return copied


def _goes_on_from(data: Path, backup: Path) -> bool:
    """A station that has lost its data starts afresh, and the next night's backup must not take the old one's place."""
    query = "SELECT id, record FROM records WHERE id = coalesce(?, (SELECT max(id) FROM records))"
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(backup / DATABASE)) as old,
        closing(sqlite3.connect(data / DATABASE)) as new,
    ):
        last = old.execute(query, (None,)).fetchone()
        return not last or last == new.execute(query, last[:1]).fetchone()
    return False


def restore(backup: Path, data: Path) -> Copied:
    if not (mark := _mark_of(backup)) or not mark.finished_at:
        raise InputError(f"{backup} is no finished backup.")
    if not _is_empty(data):
        raise InputError(f"{data} is not empty, and is never written over. Move it away first.")
    data.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        stack.callback(lock_folder(data).release)
        return _copy(backup, data)
