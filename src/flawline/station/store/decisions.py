"""Operators' decisions. They stand beside the machine's verdict, in one history for all the runs of a part."""

from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field, StringConstraints

from flawline.core.recipe import SettingsFile
from flawline.core.record import Decided
from flawline.station.store.connection import Database, timestamp

FIRST_RUN = "(SELECT coalesce(rerun_of, id) FROM parts WHERE id = ?)"
Reason = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class Reasons(SettingsFile):
    """What an operator picks from."""

    accept: list[Reason] = Field(
        ["No defect is there", "It is within the limits", "It passed another test", "A concession covers it"],
        min_length=1,
        max_length=50,
    )
    reject: list[Reason] = Field(
        ["The finding is a defect", "It has another defect", "It failed another test", "It cannot be judged"],
        min_length=1,
        max_length=50,
    )


class Decision(BaseModel, str_strip_whitespace=True):
    verdict: Literal["accept", "reject"]
    operator: str = Field("", max_length=100, description="Needed, unless the station has users.")
    reason: str = Field(min_length=1, max_length=2000)
    note: str = Field("", max_length=2000)
    after: int | None = Field(None, ge=0, description="How many decisions its maker saw. With more now, it gets 409.")


class Overtaken(Exception):
    """Somebody else decided first."""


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
    note: str


class Decisions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, run_id: int, decision: Decision) -> None:
        """One that is sent again, as after a double tap or a lost answer, adds nothing."""
        told = decision.model_dump(exclude={"after"}) | {"run_id": run_id}
        with self._database.link as db:
            db.execute("BEGIN IMMEDIATE")
            history = self.of(run_id)
            unseen = [] if decision.after is None else history[decision.after :]
            if any(each.model_dump(exclude={"at"}) == told for each in unseen + history[-1:]):
                return
            if unseen:
                raise Overtaken(
                    f"Meanwhile, {unseen[-1].operator} has decided to {unseen[-1].verdict} it. "
                    "Yours is not saved. To overrule that, cancel and decide again."
                )
            db.execute(
                f"INSERT INTO decisions (id, at, {', '.join(told)}) VALUES ({FIRST_RUN}{', ?' * (len(told) + 1)})",
                (run_id, timestamp(), *told.values()),
            )

    def of(self, run_id: int) -> list[Decided]:
        """The whole part's, the oldest first."""
        rows = self._database.rows(f"SELECT * FROM decisions WHERE id = {FIRST_RUN} ORDER BY rowid", run_id)
        return [Decided(**row) for row in rows]

    def count(self) -> int:
        return int(self._database.rows("SELECT coalesce(max(rowid), 0) FROM decisions")[0][0])

    def labels(self) -> list[Label]:
        rows = self._database.rows(
            """SELECT part, json_extract(record, '$.source'), d.verdict, operator, d.reason, d.at, serial, lot, note
            FROM decisions d JOIN parts USING (id) JOIN records USING (id)
            WHERE d.rowid IN (SELECT max(rowid) FROM decisions GROUP BY id)"""
        )
        return list(map(Label._make, rows))
