"""The PLC's handshake, as vision sensors have it. Only `accept` sets pass, and only for its own trigger."""

import threading
import time
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from flawline.core.verdict import Verdict

VERDICTS = {Verdict.ACCEPT: 1, Verdict.REJECT: 2, Verdict.REVIEW: 3, Verdict.ERROR: 4, Verdict.MEASURED: 5}


class Error(IntEnum):
    NONE = 0
    NOT_READY = 1
    OVERRUN = 2
    TIMEOUT = 3
    NOT_INSPECTED = 4
    NO_SERIAL = 5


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


class Handshake:
    def __init__(
        self, is_ready: Callable[[], bool], timeout_s: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._is_ready, self._timeout_s, self._clock, self._lock = is_ready, timeout_s, clock, threading.RLock()
        self._trigger = self._ack = self._trigger_ack = False
        self._number, self._deadline_s = 0, 0.0
        self._busy = False
        self._result: tuple[Verdict, Error, int] | None = None

    def write(self, trigger: bool, ack: bool) -> int | None:
        """The PLC's two signals. Gives the inspection's number if one is to start."""
        with self._lock:
            self._expire()
            if ack and not self._ack:
                self._result = None
            rises, self._trigger, self._ack = trigger and not self._trigger, trigger, ack
            self._trigger_ack &= trigger
            if not rises:
                return None
            is_overrun = self._busy or self._result is not None
            self._number, self._trigger_ack, self._busy, self._result = self._number + 1, True, True, None
            self._deadline_s = self._clock() + self._timeout_s
            if is_overrun or not self._is_ready():
                self.finish(self._number, Verdict.ERROR, Error.OVERRUN if is_overrun else Error.NOT_READY)
            return self._number if self._busy else None

    def finish(self, number: int, verdict: Verdict, error: Error = Error.NONE, record_id: int = 0) -> None:
        """A result that comes after its time-out, or after a later trigger, is dropped."""
        with self._lock:
            self._expire()
            if self._busy and number == self._number:
                error = error or (Error.NOT_INSPECTED if verdict == Verdict.ERROR else Error.NONE)
                self._busy, self._result = False, (verdict, error, record_id)

    def _expire(self) -> None:
        if self._busy and self._clock() > self._deadline_s:
            self._busy, self._result = False, (Verdict.ERROR, Error.TIMEOUT, 0)

    def status(self) -> Status:
        with self._lock:
            self._expire()
            verdict, error, record_id = self._result or (None, Error.NONE, 0)
            ready = not (self._busy or self._result or self._trigger or self._ack) and self._is_ready()
            flags = map(int, (ready, self._trigger_ack, self._busy, verdict is not None, verdict == Verdict.ACCEPT))
            counts = (self._number, int(2 * self._clock()), record_id >> 16, record_id)
            return Status._make((*flags, VERDICTS[verdict] if verdict else 0, int(error), *(n % 2**16 for n in counts)))
