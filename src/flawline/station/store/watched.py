"""What has been taken from the watched folder."""

import json
from typing import NamedTuple

from flawline.station.store.connection import Database


class Taken(NamedTuple):
    """What lay at one place when it was last taken."""

    stamps: str
    """A hash of its files' names, sizes and times."""
    hashes: dict[str, str]
    """Of each file, by its name."""
    was_whole: bool


class Watched:
    """A part's `contents` are a hash of its name and its files."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def taken(self, source: str) -> Taken | None:
        row = self._database.row("SELECT stamps, hashes, was_whole FROM taken WHERE source = ?", source)
        return Taken(row[0], json.loads(row[1]), bool(row[2])) if row else None

    def take(self, source: str, taken: Taken) -> None:
        row = (source, taken.stamps, json.dumps(taken.hashes), taken.was_whole)
        self._database.write("INSERT OR REPLACE INTO taken VALUES (?, ?, ?, ?)", *row)

    def has_record(self, contents: str) -> bool:
        return bool(self._database.row("SELECT 1 FROM watched WHERE signature = ? AND id IS NOT NULL", contents))

    def begin(self, contents: str) -> int:
        """How often it has now been begun."""
        upsert = "INSERT INTO watched (signature, tries) VALUES (?, 1) ON CONFLICT DO UPDATE SET tries = tries + 1"
        return int(self._database.write(f"{upsert} RETURNING tries", contents)[0][0])
