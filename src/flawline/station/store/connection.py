"""The station's SQLite file: opened, migrated, and lent to each thread."""

import sqlite3
import threading
from datetime import datetime
from pathlib import Path

from flawline.core.errors import InputError
from flawline.station.store import schema
from flawline.station.store.search import snippets_of

DATABASE = "station.db"


def timestamp() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


class Database:
    def __init__(self, folder: Path) -> None:
        self._path, self._threads = folder / DATABASE, threading.local()
        try:
            self.link.execute("PRAGMA journal_mode = WAL")
            (version,) = self.link.execute("PRAGMA user_version").fetchone()
            if version > len(schema.MIGRATIONS):
                raise InputError(f"{self._path} has schema {version}, from a later Flawline.")
            for number, step in enumerate(schema.MIGRATIONS[version:], version + 1):
                self.link.executescript(f"BEGIN; {step}; PRAGMA user_version = {number}; COMMIT;")
        except sqlite3.Error as error:
            raise InputError(f"{self._path} cannot be opened: {error}.") from error

    @property
    def link(self) -> sqlite3.Connection:
        """This thread's own. As a context it is one transaction."""
        if not hasattr(self._threads, "link"):
            self._threads.link = link = sqlite3.connect(self._path, timeout=30)
            link.row_factory = sqlite3.Row
            link.create_function("snippets_of", 1, snippets_of, deterministic=True)
            link.execute("PRAGMA synchronous = FULL")  # an answer must outlive a power cut
            link.execute("PRAGMA wal_autocheckpoint = 1")  # or the file alone would lack the newest records
        own: sqlite3.Connection = self._threads.link
        return own

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        return self.link.execute(query, values).fetchall()

    def row(self, query: str, *values: object) -> sqlite3.Row | None:
        return next(iter(self.rows(query, *values)), None)

    def write(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self.link:
            return self.rows(query, *values)
