"""The station's database. Rows are only ever added: a decision stands beside the machine's verdict."""

import json
import sqlite3
import threading
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from flawline.core.errors import InputError
from flawline.core.inspection import Inspections
from flawline.core.record import Record
from flawline.core.verdict import Verdict
from flawline.outputs.folder import parse_record

DATABASE = "station.db"
# Step n takes the schema from version n to n + 1. A released step is never changed.
MIGRATIONS = [
    """
    CREATE TABLE parts (
        id INTEGER PRIMARY KEY AUTOINCREMENT, at TEXT NOT NULL, inspection TEXT NOT NULL, part TEXT NOT NULL,
        serial TEXT, lot TEXT, recipe_name TEXT NOT NULL, verdict TEXT NOT NULL, reason TEXT NOT NULL,
        defects TEXT NOT NULL, measures TEXT NOT NULL, rerun_of INTEGER REFERENCES parts, folded TEXT NOT NULL
    );
    CREATE INDEX parts_by_verdict ON parts (verdict, id);
    CREATE TABLE records (
        id INTEGER PRIMARY KEY REFERENCES parts, record TEXT NOT NULL, inputs TEXT NOT NULL, recipe TEXT
    );
    CREATE TABLE decisions (
        id INTEGER NOT NULL REFERENCES parts, at TEXT NOT NULL, verdict TEXT NOT NULL, operator TEXT NOT NULL,
        reason TEXT NOT NULL
    );
    CREATE INDEX decisions_by_part ON decisions (id);
    CREATE TABLE watched (signature TEXT PRIMARY KEY, tries INTEGER NOT NULL, id INTEGER REFERENCES parts);
    CREATE TABLE published (topic TEXT PRIMARY KEY, id INTEGER NOT NULL);
    """,
    # Schema 1 kept these two facts only as a sentence among a record's reasons.
    """
    ALTER TABLE records ADD COLUMN maybe_incomplete INTEGER NOT NULL DEFAULT 0;
    UPDATE records SET maybe_incomplete = 1
    WHERE json_extract(record, '$.reasons[0]') LIKE 'Nothing shows that all its files were there.%';
    ALTER TABLE records ADD COLUMN views INTEGER NOT NULL DEFAULT 0;
    UPDATE records SET views = CAST(substr(record, instr(record, ' views, and should have ') + 24, 9) AS INTEGER)
    WHERE json_extract(record, '$.reasons[0]') LIKE 'It has % views, and should have %'
    """,
]
LISTED = "id, at, inspection, part, serial, lot, recipe_name, verdict, reason, defects, rerun_of"
DECISION = "(SELECT verdict FROM decisions d WHERE d.id = parts.id ORDER BY rowid DESC LIMIT 1)"


class Ticket(NamedTuple):
    """What comes with a part."""

    part: str
    serial: str | None = None
    lot: str | None = None
    recipe_name: str = "default"
    rerun_of: int | None = None
    signature: str | None = None
    """Of a watched part."""
    maybe_incomplete: bool = False
    """It was taken from a watched folder with no sign that all its files were there."""
    views: int = 0
    """How many it should have, as the station was set when it came."""


class Stored(NamedTuple):
    record: Record
    ticket: Ticket
    inputs: list[str]
    recipe: str | None
    """These two are paths under the data folder."""


class PartRow(BaseModel):
    """A part, as a list shows it."""

    id: int
    at: str
    inspection: str
    part: str
    serial: str | None
    lot: str | None
    recipe_name: str
    verdict: Verdict
    reason: str
    defects: str
    """Their kinds, with spaces between."""
    rerun_of: int | None
    decision: str | None = None


class Label(NamedTuple):
    """A part's last decision."""

    part: str
    source: str
    verdict: str
    operator: str
    reason: str
    at: str
    serial: str | None
    lot: str | None


class Measured(NamedTuple):
    verdict: str
    measures: dict[str, float]


class Tally(NamedTuple):
    verdicts: Counter[str]
    defects: Counter[str]
    last: list[Measured]
    """In order."""


class Decision(BaseModel, str_strip_whitespace=True):
    verdict: Literal["accept", "reject"]
    operator: str = Field(min_length=1, max_length=100)
    reason: str = Field(min_length=1, max_length=2000)


class Search(BaseModel):
    text: str = Field("", max_length=200, description="In the part's name, serial number or lot.")
    serial: str | None = Field(None, max_length=200, description="The whole serial number.")
    verdict: Verdict | None = None
    since: date | None = None
    until: date | None = Field(None, lt=date.max)
    waiting: bool = Field(False, description="Only reviews that have no decision yet.")
    before_id: int | None = Field(None, ge=0, lt=2**63, description="For the next page.")
    limit: int = Field(50, ge=1, le=1000)

    def where(self) -> tuple[str, list[object]]:
        tests: dict[str, object] = {
            "instr(folded, ?)": self.text.strip().casefold(),
            "serial = ?": self.serial,
            "verdict = ?": self.verdict and self.verdict.value,
            "at >= ?": self.since and self.since.isoformat(),
            "at < ?": self.until and (self.until + timedelta(1)).isoformat(),
            "id < ?": self.before_id,
            f"verdict = ? AND rerun_of IS NULL AND {DECISION} IS NULL": self.waiting and "review",
        }
        used = {test: value for test, value in tests.items() if value}
        return " AND ".join(["1", *used]), list(used.values())


class Store:
    def __init__(self, folder: Path, inspections: Inspections) -> None:
        self._path, self._inspections, self._threads = folder / DATABASE, inspections, threading.local()
        try:
            self._db.execute("PRAGMA journal_mode = WAL")
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version > len(MIGRATIONS):
                raise InputError(f"{self._path} has schema {version}, from a later Flawline.")
            for number, step in enumerate(MIGRATIONS[version:], version + 1):
                self._db.executescript(f"BEGIN; {step}; PRAGMA user_version = {number}; COMMIT;")
        except sqlite3.Error as error:
            raise InputError(f"{self._path} cannot be opened: {error}.") from error

    @property
    def _db(self) -> sqlite3.Connection:
        if not hasattr(self._threads, "db"):
            self._threads.db = sqlite3.connect(self._path, timeout=30)
            self._threads.db.row_factory = sqlite3.Row
            self._threads.db.execute("PRAGMA synchronous = FULL")  # an answer must outlive a power cut
        db: sqlite3.Connection = self._threads.db
        return db

    def _rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        return self._db.execute(query, values).fetchall()

    def _parts(self, query: str, *values: object) -> list[PartRow]:
        return [PartRow(**row) for row in self._rows(query, *values)]

    def add(self, stored: Stored) -> int:
        record, ticket = stored.record, stored.ticket
        measures = {
            name: v for name, v in zip(record.COLUMNS, record.summary(), strict=True) if isinstance(v, int | float)
        }
        row = {
            "at": record.inspected_at.isoformat(),
            "inspection": record.inspection,
            **{name: getattr(ticket, name) for name in ("part", "serial", "lot", "recipe_name", "rerun_of")},
            "verdict": record.verdict.value,
            "reason": record.reasons[0],
            "defects": " ".join(record.defect_kinds()),
            "measures": json.dumps(measures),
            "folded": "\n".join(filter(None, (ticket.part, ticket.serial, ticket.lot))).casefold(),
        }
        with self._db as db:
            insert = f"INSERT INTO parts ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
            number = db.execute(insert, list(row.values())).lastrowid or 0
            whole = (
                number,
                record.model_dump_json(),
                json.dumps(stored.inputs),
                stored.recipe,
                ticket.maybe_incomplete,
                ticket.views,
            )
            db.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)", whole)
            db.execute("UPDATE watched SET id = ? WHERE signature = ?", (number, ticket.signature))
        return number

    def get(self, number: int) -> Stored | None:
        for row in self._rows("SELECT * FROM parts JOIN records USING (id) WHERE id = ?", number):
            ticket = Ticket(
                row["part"],
                row["serial"],
                row["lot"],
                row["recipe_name"],
                row["rerun_of"],
                maybe_incomplete=bool(row["maybe_incomplete"]),
                views=row["views"],
            )
            return Stored(
                parse_record(row["record"], self._inspections), ticket, json.loads(row["inputs"]), row["recipe"]
            )
        return None

    def as_json(self, number: int) -> str | None:
        """The record as it was stored, with its id, what came with the part, and any decisions."""
        for row in self._rows(
            "SELECT id, serial, lot, recipe_name, rerun_of, record FROM parts JOIN records USING (id) WHERE id = ?",
            number,
        ):
            decisions = self._rows("SELECT at, verdict, operator, reason FROM decisions WHERE id = ?", number)
            record = (added := dict(row, decisions=list(map(dict, decisions)))).pop("record")
            return f"{json.dumps(added)[:-1]}, {record[1:]}"
        return None

    def records(self) -> Iterator[Record]:
        rows = self._db.execute("SELECT record FROM parts JOIN records USING (id) WHERE rerun_of IS NULL")
        return (parse_record(record, self._inspections) for (record,) in rows)

    def search(self, search: Search) -> list[PartRow]:
        where, values = search.where()
        query = f"SELECT {LISTED}, {DECISION} AS decision FROM parts WHERE {where} ORDER BY id DESC LIMIT ?"
        return self._parts(query, *values, search.limit)

    def latest(self) -> PartRow | None:
        return next(
            iter(self._parts(f"SELECT {LISTED} FROM parts WHERE rerun_of IS NULL ORDER BY id DESC LIMIT 1")), None
        )

    def count_waiting(self) -> int:
        where, values = Search(waiting=True).where()
        return int(self._db.execute(f"SELECT count(*) FROM parts WHERE {where}", values).fetchone()[0])

    def tally(self, search: Search, max_parts: int) -> Tally:
        """A part that was run again counts once."""
        (where, values), verdicts, defects = search.where(), Counter[str](), Counter[str]()
        chosen = f"FROM parts WHERE rerun_of IS NULL AND {where}"
        for verdict, kinds, count in self._db.execute(
            f"SELECT verdict, defects, count(*) {chosen} GROUP BY 1, 2", values
        ):
            verdicts[verdict] += count
            defects.update(dict.fromkeys(kinds.split(), count))
        last = self._rows(f"SELECT verdict, measures {chosen} ORDER BY id DESC LIMIT ?", *values, max_parts)
        return Tally(verdicts, defects, [Measured(verdict, json.loads(measures)) for verdict, measures in last[::-1]])

    def decide(self, number: int, decision: Decision) -> None:
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        with self._db as db:
            db.execute("INSERT INTO decisions VALUES (?, ?, ?, ?, ?)", (number, now, *decision.model_dump().values()))

    def labels(self) -> list[Label]:
        rows = self._rows(
            """SELECT part, json_extract(record, '$.source') AS source, d.verdict, operator, d.reason, d.at, serial, lot
            FROM decisions d JOIN parts USING (id) JOIN records USING (id)
            WHERE d.rowid IN (
                SELECT max(e.rowid) FROM decisions e JOIN parts p USING (id) GROUP BY coalesce(p.rerun_of, p.id)
            )"""
        )
        return list(map(Label._make, rows))

    def is_watched(self, signature: str) -> bool:
        return bool(self._rows("SELECT 1 FROM watched WHERE signature = ? AND id IS NOT NULL", signature))

    def is_watched_as(self, signature: str, contents: str) -> bool:
        """Whether these contents have a record. If so, the files that now hold them count as taken too."""
        with self._db as db:
            same = "SELECT ?, 0, id FROM watched WHERE signature = ? AND id IS NOT NULL"
            return bool(
                db.execute(
                    f"INSERT OR REPLACE INTO watched (signature, tries, id) {same}", (signature, contents)
                ).rowcount
            )

    def try_watched(self, signature: str) -> int:
        """How often it has now been begun."""
        with self._db as db:
            upsert = "INSERT INTO watched (signature, tries) VALUES (?, 1) ON CONFLICT DO UPDATE SET tries = tries + 1"
            return int(db.execute(f"{upsert} RETURNING tries", (signature,)).fetchall()[0][0])

    def begin_publishing(self, topic: str) -> None:
        """A new topic gets what comes from now on, and not the station's whole past."""
        with self._db as db:
            db.execute("INSERT OR IGNORE INTO published SELECT ?, coalesce(max(id), 0) FROM parts", (topic,))

    def unpublished(self, topic: str) -> list[PartRow]:
        later = "id > (SELECT id FROM published WHERE topic = ?)"
        return self._parts(f"SELECT {LISTED} FROM parts WHERE {later} AND rerun_of IS NULL ORDER BY id LIMIT 20", topic)

    def mark_published(self, topic: str, number: int) -> None:
        with self._db as db:
            db.execute("UPDATE published SET id = ? WHERE topic = ?", (number, topic))
