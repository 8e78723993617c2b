"""Drops the inputs and pictures of old parts. Their records stay."""

import json
import logging
import shutil
import sqlite3
import threading
from datetime import datetime, timedelta
from pathlib import Path

from flawline.station.settings import StationSettings
from flawline.station.store.connection import Database, timestamp

EVERY_S, AT_ONCE = 10.0, 500
YOUNGEST = timedelta(minutes=1)  # the page and the client still fetch a new part's pictures
LONGEST_DAYS = 365_000


class Retention:
    def __init__(self, database: Database, data: Path, settings: StationSettings) -> None:
        self._database, self._data, self._settings = database, data, settings
        self.notice: str | None = None

    def run(self, closing: threading.Event) -> None:
        while not closing.is_set():
            try:
                if self.step(datetime.now().astimezone()):
                    continue
            except (OSError, sqlite3.OperationalError) as error:
                self.notice = f"Old pictures cannot be dropped: {getattr(error, 'strerror', error)}."
                logging.getLogger(__name__).warning(self.notice)
            closing.wait(EVERY_S)

    def _folder(self, inputs: str) -> Path | None:
        """A part's own, which also holds the pictures of each time that it was run again."""
        names = [Path(name).parts for name in json.loads(inputs)]
        return self._data.joinpath(*names[0][:3]) if names and len(names[0]) > 3 and names[0][0] == "parts" else None

    def _weigh(self) -> bool:
        later = "id > (SELECT coalesce(max(id), 0) FROM folders) AND rerun_of IS NULL"
        rows = self._database.rows(
            f"SELECT id, inputs FROM parts JOIN records USING (id) WHERE {later} ORDER BY id LIMIT ?", AT_ONCE
        )
        sizes = []
        for number, inputs in rows:
            files = folder.rglob("*") if (folder := self._folder(inputs)) else ()
            sizes.append((number, sum(path.stat().st_size for path in files if path.is_file())))
        with self._database.link as link:
            link.executemany("INSERT INTO folders (id, bytes) VALUES (?, ?)", sizes)
        return len(rows) == AT_ONCE

    def step(self, now: datetime) -> bool:
        """Some of what is due, the oldest first. Says whether there may be more."""
        if self._weigh():
            return True
        settings, verdicts = self._settings, json.dumps([each.value for each in self._settings.drop_verdicts])
        kept_bytes = self._database.rows("SELECT total(bytes) FROM folders WHERE dropped_at IS NULL")[0][0]
        too_much = kept_bytes - settings.keep_gb * 1e9 if settings.keep_gb else 0
        oldest = now - timedelta(min(settings.keep_days or LONGEST_DAYS, LONGEST_DAYS))
        # What a person has decided on is a label to teach with, and what waits for one must be seen.
        rows = self._database.rows(
            """SELECT id, at, bytes, inputs FROM folders INDEXED BY folders_kept
            CROSS JOIN parts USING (id) CROSS JOIN records USING (id)
            WHERE dropped_at IS NULL AND verdict IN (SELECT value FROM json_each(?)) AND id NOT IN waiting
            AND id NOT IN (SELECT coalesce(p.rerun_of, p.id) FROM decisions JOIN parts p USING (id))
            ORDER BY id LIMIT ?""",
            verdicts,
            AT_ONCE,
        )
        dropped = 0
        for number, at, size, inputs in rows:
            if datetime.fromisoformat(at) < (now - YOUNGEST if too_much > 0 else oldest):
                if (folder := self._folder(inputs)) and folder.exists():
                    shutil.rmtree(folder)
                self._database.write("UPDATE folders SET dropped_at = ? WHERE id = ?", timestamp(), number)
                too_much, dropped = too_much - size, dropped + 1
        self.notice = "What may not be dropped takes more room than --keep-gb." if too_much > 0 and not rows else None
        return dropped == AT_ONCE
