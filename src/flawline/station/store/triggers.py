"""Each trigger of the PLC, with what the PLC was told."""

from collections.abc import Mapping
from datetime import datetime

from pydantic import BaseModel

from flawline.station.store.connection import Database, timestamp


class Told(BaseModel):
    id: int
    at: str
    number: int
    serial: str | None
    lot: str | None
    recipe_name: str
    passed: bool | None
    """This and the next two are null until there is a result, and for good if the station died first."""
    verdict: str | None
    error: str | None
    acknowledged_at: str | None


def told_of(database: Database, trigger_id: int | None) -> Told | None:
    row = database.row("SELECT * FROM triggers WHERE id = ?", trigger_id)
    return Told(**row) if row else None


class TriggerLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, number: int, serial: str | None, lot: str | None, recipe_name: str) -> int:
        insert = "INSERT INTO triggers (at, number, serial, lot, recipe_name) VALUES (?, ?, ?, ?, ?) RETURNING id"
        return int(self._database.write(insert, timestamp(), number, serial, lot, recipe_name)[0][0])

    def tell(self, trigger_id: int, verdict: str, error: str | None) -> None:
        update = "UPDATE triggers SET passed = ?, verdict = ?, error = ? WHERE id = ?"
        self._database.write(update, verdict == "accept", verdict, error, trigger_id)

    def acknowledge(self, trigger_id: int) -> None:
        self._database.write("UPDATE triggers SET acknowledged_at = ? WHERE id = ?", timestamp(), trigger_id)

    def newest(self, limit: int, before_id: int | None = None) -> list[Told]:
        query = "SELECT * FROM triggers WHERE id < ? ORDER BY id DESC LIMIT ?"
        return [Told(**row) for row in self._database.rows(query, before_id or 2**63 - 1, limit)]

    def unanswered(self, serial: str) -> Told | None:
        """The last trigger for this serial number, if no part with it has come since."""
        trigger = self._database.row("SELECT * FROM triggers WHERE serial = ? ORDER BY id DESC LIMIT 1", serial)
        query = "SELECT at, trigger_id FROM parts JOIN records USING (id) WHERE serial = ? ORDER BY id DESC LIMIT 1"
        if trigger and (part := self._database.row(query, serial)):
            is_since = datetime.fromisoformat(part["at"]) > datetime.fromisoformat(trigger["at"])
            trigger = None if is_since or part["trigger_id"] == trigger["id"] else trigger
        return Told(**trigger) if trigger else None

    def registers(self) -> dict[int, int]:
        return dict(map(tuple, self._database.rows("SELECT address, value FROM registers")))

    def keep_registers(self, values: Mapping[int, int]) -> None:
        with self._database.link as link:
            link.executemany("INSERT OR REPLACE INTO registers VALUES (?, ?)", values.items())
