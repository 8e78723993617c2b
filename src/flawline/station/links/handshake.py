"""The PLC's handshake, as vision sensors have it. Only `accept` sets pass, and only for its own trigger."""

import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from enum import IntEnum
from typing import NamedTuple

from flawline.core.verdict import Verdict
from flawline.station.store.database import Ticket
from flawline.station.store.triggers import TriggerLog

VERDICTS = {Verdict.ACCEPT: 1, Verdict.REJECT: 2, Verdict.REVIEW: 3, Verdict.ERROR: 4, Verdict.MEASURED: 5}


class Error(IntEnum):
    NONE = 0
    NOT_READY = 1
    OVERRUN = 2
    TIMEOUT = 3
    NOT_INSPECTED = 4
    NO_SERIAL = 5
    NO_RECIPE = 6


class Status(NamedTuple):
    """The station's registers, in order."""

    ready: int
    trigger_ack: int
    busy: int
    result_valid: int
    passed: int
    verdict: int
    error: int
    number: int
    heartbeat: int
    id_high: int
    id_low: int


class Trigger(NamedTuple):
    """What the PLC asks for. It holds for one part, and only until its result or its time-out."""

    id: int
    number: int
    serial: str | None
    lot: str | None
    recipe_name: str
    at_s: float

    def bound(self, ticket: Ticket) -> Ticket:
        """The part takes the trigger's recipe and lot."""
        return ticket._replace(
            recipe_name=ticket.recipe_name or self.recipe_name, lot=ticket.lot or self.lot, trigger_id=self.id
        )

    def conflict(self, ticket: Ticket) -> str | None:
        for name, own, told in (("recipe", ticket.recipe_name, self.recipe_name), ("lot", ticket.lot, self.lot)):
            if own and told and own != told:
                return f"The part came with the {name} {own!r}, and the PLC says {told!r}."
        return None


class _Result(NamedTuple):
    trigger_id: int | None
    verdict: Verdict
    error: Error
    record_id: int = 0


class Handshake:
    def __init__(
        self,
        log: TriggerLog,
        is_ready: Callable[[], bool],
        timeout_s: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._log, self._is_ready, self._timeout_s, self._clock = log, is_ready, timeout_s, clock
        self._lock, self._number = threading.RLock(), 0
        self._trigger_bit = self._ack_bit = self._trigger_ack = False
        self._open: Trigger | None = None
        self._result: _Result | None = None
        self._unclaimed = self._cut_off()

    def _cut_off(self) -> Trigger | None:
        """One that a restart left open. The PLC gets no result for it, but its part still takes its recipe."""
        for last in self._log.newest(1):
            age_s = time.time() - datetime.fromisoformat(last.at).timestamp()
            if last.verdict is None:
                return Trigger(
                    last.id, last.number, last.serial, last.lot, last.recipe_name, self._clock() - max(age_s, 0)
                )
        return None

    def write(self, trigger: bool, ack: bool, serial: str | None, lot: str | None, recipe_name: str) -> Trigger | None:
        """The PLC's registers, after each of its writes. Gives a trigger if one has begun."""
        with self._lock:
            self._expire()
            if ack and not self._ack_bit and (result := self._result):
                self._result = None
                with suppress(sqlite3.OperationalError):
                    self._log.acknowledge(result.trigger_id or 0)
            rises, self._trigger_bit, self._ack_bit = trigger and not self._trigger_bit, trigger, ack
            self._trigger_ack &= trigger
            if not rises:
                return None
            is_overrun = bool(self._open or self._result)
            self._close(Verdict.ERROR, Error.OVERRUN)
            self._number, self._trigger_ack, self._unclaimed, self._result = self._number + 1, True, None, None
            try:
                trigger_id = self._log.begin(self._number, serial, lot, recipe_name)
            except sqlite3.OperationalError:
                self._result = _Result(None, Verdict.ERROR, Error.NOT_READY)
                return None
            self._open = self._unclaimed = Trigger(trigger_id, self._number, serial, lot, recipe_name, self._clock())
            if is_overrun or not self._is_ready():
                self._close(Verdict.ERROR, Error.OVERRUN if is_overrun else Error.NOT_READY)
            return self._open

    @property
    def awaited(self) -> Trigger | None:
        trigger = self._unclaimed
        return trigger if trigger and self._clock() <= trigger.at_s + self._timeout_s else None

    def claim(self, serial: str | None, began_s: float) -> Trigger | None:
        """For the first part that has the trigger's serial number, and all of which came after it."""
        with self._lock:
            if not (trigger := self.awaited) or trigger.serial != serial or began_s < trigger.at_s:
                return None
            self._unclaimed = None
            return trigger

    def finish(self, trigger_id: int, verdict: Verdict, error: Error = Error.NONE, record_id: int = 0) -> None:
        """A result that comes after its time-out, or after a later trigger, is dropped."""
        with self._lock:
            self._expire()
            if self._open and trigger_id == self._open.id:
                self._close(
                    verdict, error or (Error.NOT_INSPECTED if verdict == Verdict.ERROR else Error.NONE), record_id
                )

    def _close(self, verdict: Verdict, error: Error, record_id: int = 0) -> None:
        """The PLC is told no pass that has not been stored."""
        if trigger := self._open:
            self._open = self._unclaimed = None
            try:
                self._log.tell(trigger.id, verdict.value, error.name.lower() if error else None)
            except sqlite3.OperationalError:
                verdict, error = Verdict.ERROR, Error.NOT_READY
            self._result = _Result(trigger.id, verdict, error, record_id)

    def _expire(self) -> None:
        if self._open and self._clock() > self._open.at_s + self._timeout_s:
            self._close(Verdict.ERROR, Error.TIMEOUT)

    def status(self, heartbeat: int) -> Status:
        with self._lock:
            self._expire()
            verdict, error, record_id = self._result[1:] if self._result else (None, Error.NONE, 0)
            ready = not (self._open or self._result or self._trigger_bit or self._ack_bit) and self._is_ready()
            flags = map(
                int, (ready, self._trigger_ack, bool(self._open), verdict is not None, verdict == Verdict.ACCEPT)
            )
            counts = (self._number, heartbeat, record_id >> 16, record_id)
            return Status._make((*flags, VERDICTS[verdict] if verdict else 0, int(error), *(n % 2**16 for n in counts)))
