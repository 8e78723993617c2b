"""The station's parts. Rows are only ever added."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from flawline.core.errors import InputError
from flawline.core.inspection import Inspections
from flawline.core.record import Record
from flawline.core.verdict import Verdict
from flawline.outputs.folder import parse_record
from flawline.station.store.connection import Database
from flawline.station.store.decisions import FIRST_RUN, Decisions
from flawline.station.store.search import Search
from flawline.station.store.triggers import told_of

LISTED = "parts.id, at, inspection, part, serial, lot, recipe_name, verdict, reason, defects, rerun_of"
DECISION = "(SELECT verdict FROM decisions d WHERE d.id = coalesce(rerun_of, parts.id) ORDER BY rowid DESC LIMIT 1)"


class Request(NamedTuple):
    """By its Idempotency-Key, and all that it sent."""

    key: str
    sha256: str


class Ticket(NamedTuple):
    """What comes with a part."""

    part: str
    serial: str | None = None
    lot: str | None = None
    recipe_name: str | None = None
    """None if it named none."""
    rerun_of: int | None = None
    signature: str | None = None
    """Of a watched part."""
    maybe_incomplete: bool = False
    """It was taken from a watched folder with no sign that all its files were there."""
    views: int = 0
    """How many it should have, as the station was set when it came."""
    trigger_id: int | None = None
    frozen: Path | None = None
    """Its recipe, as that was at its trigger."""
    request: Request | None = None

    @property
    def recipe(self) -> str:
        return self.recipe_name or "default"

    @property
    def identity(self) -> str | None:
        """What tells it from other parts."""
        return (
            f"serial number {self.serial}" if self.serial else f"trigger {self.trigger_id}" if self.trigger_id else None
        )


class Stored(NamedTuple):
    record: Record
    ticket: Ticket
    inputs: list[str]
    recipe: str | None
    """These two are paths under the data folder."""
    hashes: Sequence[str] = ()
    """Of its input, and of each of its views' files. No other part may have any of them."""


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


class Store:
    def __init__(self, folder: Path, inspections: Inspections) -> None:
        self.database, self._inspections = Database(folder), inspections
        self._rows, self.decisions = self.database.rows, Decisions(self.database)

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
            **{name: getattr(ticket, name) for name in ("part", "serial", "lot", "rerun_of")},
            "recipe_name": ticket.recipe,
            "verdict": record.verdict.value,
            "reason": record.reasons[0],
            "defects": " ".join(record.defect_kinds()),
            "measures": json.dumps(measures),
            "folded": "\n".join(filter(None, (ticket.part, ticket.serial, ticket.lot))).casefold(),
        }
        with self.database.link as db:
            insert = f"INSERT INTO parts ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
            number = db.execute(insert, list(row.values())).lastrowid or 0
            kept = (record.model_dump_json(), json.dumps(stored.inputs), stored.recipe)
            came_with = (ticket.maybe_incomplete, ticket.views, ticket.trigger_id)
            db.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)", (number, *kept, *came_with))
            db.execute("INSERT INTO snippets (rowid, text) VALUES (?, snippets_of(?))", (number, row["folded"]))
            db.execute("UPDATE watched SET id = ? WHERE signature = ?", (number, ticket.signature))
            if ticket.request:
                db.execute("INSERT INTO requests VALUES (?, ?, ?)", (*ticket.request, number))
            if ticket.identity and record.verdict != Verdict.ERROR:
                db.executemany(
                    "INSERT OR IGNORE INTO inputs VALUES (?, ?, ?)",
                    [(each, ticket.identity, number) for each in stored.hashes],
                )
        return number

    def other_owner(self, hashes: Sequence[str], identity: str | None) -> str | None:
        """The identity of another part that had any of this input."""
        query = "SELECT identity FROM inputs WHERE sha256 IN (SELECT value FROM json_each(?)) AND identity != ?"
        row = self.database.row(query, json.dumps(hashes), identity)
        return row[0] if row else None

    def answer_to(self, request: Request) -> int | None:
        """The part that a request with this key has made."""
        row = self.database.row("SELECT request_sha256, id FROM requests WHERE key = ?", request.key)
        if row and row[0] != request.sha256:
            raise InputError(f"That Idempotency-Key was used for another part, number {row[1]}.")
        return row[1] if row else None

    def get(self, number: int) -> Stored | None:
        if not (row := self.database.row("SELECT * FROM parts JOIN records USING (id) WHERE id = ?", number)):
            return None
        told = {name: row[name] for name in ("part", "serial", "lot", "recipe_name", "rerun_of", "views")}
        ticket = Ticket(**told, maybe_incomplete=bool(row["maybe_incomplete"]))
        return Stored(parse_record(row["record"], self._inspections), ticket, json.loads(row["inputs"]), row["recipe"])

    def dropped_at(self, number: int) -> str | None:
        """When its input and its pictures were dropped, if they were."""
        row = self.database.row(f"SELECT dropped_at FROM folders WHERE id = {FIRST_RUN}", number)
        return row[0] if row else None

    def as_json(self, number: int) -> str | None:
        """The record as it was stored, with its id, what came with the part, what the PLC was told, and decisions."""
        columns = "id, serial, lot, recipe_name, rerun_of, record, trigger_id"
        if not (row := self.database.row(f"SELECT {columns} FROM parts JOIN records USING (id) WHERE id = ?", number)):
            return None
        decisions = [each.model_dump() for each in self.decisions.of(number)]
        added: dict[str, Any] = dict(row, decisions=decisions, dropped_at=self.dropped_at(number))
        record, told = added.pop("record"), told_of(self.database, added.pop("trigger_id"))
        return f"{json.dumps(added | {'plc': told and told.model_dump()})[:-1]}, {record[1:]}"

    def records(self) -> Iterator[Record]:
        rows = self.database.link.execute("SELECT record FROM parts JOIN records USING (id) WHERE rerun_of IS NULL")
        return (parse_record(record, self._inspections) for (record,) in rows)

    def search(self, search: Search) -> list[PartRow]:
        chosen, values, key = search.of_parts()
        query = f"SELECT {LISTED}, {DECISION} AS decision {chosen} ORDER BY {key} DESC LIMIT ?"
        return self._parts(query, *values, search.limit)

    def runs(self, number: int) -> list[PartRow]:
        """Every record of this one's part, the oldest first."""
        query = f"SELECT {LISTED} FROM parts WHERE id = {FIRST_RUN} OR rerun_of = {FIRST_RUN} ORDER BY id"
        return self._parts(query, number, number)

    def latest(self) -> PartRow | None:
        return next(
            iter(self._parts(f"SELECT {LISTED} FROM parts WHERE rerun_of IS NULL ORDER BY id DESC LIMIT 1")), None
        )

    def count_waiting(self) -> int:
        return int(self._rows("SELECT count(*) FROM waiting")[0][0])

    def begin_publishing(self, topic: str) -> None:
        """A new topic gets what comes from now on, and not the station's whole past."""
        self.database.write("INSERT OR IGNORE INTO published SELECT ?, coalesce(max(id), 0) FROM parts", topic)

    def unpublished(self, topic: str) -> list[PartRow]:
        later = "id > (SELECT id FROM published WHERE topic = ?)"
        return self._parts(f"SELECT {LISTED} FROM parts WHERE {later} AND rerun_of IS NULL ORDER BY id LIMIT 20", topic)

    def mark_published(self, topic: str, number: int) -> None:
        self.database.write("UPDATE published SET id = ? WHERE topic = ?", number, topic)
