"""A live run: the newest frame in, guidance out, until Ctrl-C."""

import signal
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from flawline.arrays import Array
from flawline.sources.live.stream import Shot, Stream
from flawline.weld.pipeline import Pipeline
from flawline.weld.steering.guidance import Guidance
from flawline.weld.steering.pilot import Pilot
from flawline.weld.tracking.reading import Reading

TICK_S = 0.02
REPEAT_S = 0.1  # between two stops while no frame comes
PATIENCE_FRAMES = 20  # of a run, in which a start that was piped in still waits for the weld
LAST_STOPS = 3  # a datagram may be lost


class Operator(Protocol):
    def orders(self) -> list[str]:
        """'start' and 'stop', as given since the last call."""

    def tell(self, text: str) -> None: ...


class Steering(NamedTuple):
    pilot: Pilot
    send: Callable[[Guidance], None]
    operator: Operator


@contextmanager
def interruption() -> Iterator[threading.Event]:
    """Ctrl-C and a shutdown set the event, and tear nothing."""
    event, is_main = threading.Event(), threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if is_main and hasattr(signal, name)]
    before = {number: signal.signal(number, lambda *_: event.set()) for number in numbers}
    try:
        yield event
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class Helm:
    """Between the operator, the pilot and the robot."""

    def __init__(self, steering: Steering) -> None:
        self._pilot, self._send, self._operator = steering
        self._is_asked = False
        self._sent_s, self._frame_s, self._told = 0.0, 0.0, ""

    def _obey(self, now_s: float, may_wait: bool = False) -> None:
        for order in self._operator.orders():
            self._is_asked = order == "start"
            if order == "stop":
                self._pilot.stop("The operator stopped it.")
        if self._is_asked and self._pilot.start(now_s):
            self._is_asked = False
        elif self._is_asked and not may_wait:
            self._is_asked = False
            self._operator.tell("Not started: no weld is in sight.")

    def _pass_on(self, guidance: Guidance, now_s: float) -> None:
        self._send(guidance)
        self._sent_s, text = now_s, f"{guidance.state.capitalize()}. {guidance.reason or ''}".strip()
        if text != self._told:
            self._told = text
            self._operator.tell(text)

    def frame(self, reading: Reading, shot: Shot) -> None:
        self._obey(now_s := time.monotonic(), reading.frame < PATIENCE_FRAMES)
        self._frame_s, guidance = now_s, self._pilot.update(reading, shot.image, now_s)
        self._pass_on(guidance._replace(work_ms=round(1000 * (time.monotonic() - shot.decoded_s), 1)), now_s)

    def no_frame(self, frames: int) -> None:
        now_s = time.monotonic()
        if frames >= PATIENCE_FRAMES or self._pilot.state != "stopped" or (frames and now_s - self._frame_s > 1):
            self._obey(now_s)
        is_due = self._pilot.state != "stopped" or now_s - self._sent_s >= REPEAT_S
        if is_due and (guidance := self._pilot.tick(now_s)):
            self._pass_on(guidance, now_s)

    def shut_down(self) -> None:
        self._pilot.stop("Flawline has shut down.")
        for _ in range(LAST_STOPS):
            if guidance := self._pilot.tick(time.monotonic()):
                self._pass_on(guidance, 0.0)


def live_readings(
    stream: Stream, pipeline: Pipeline, duration_s: float | None, steering: Steering | None
) -> Generator[tuple[Reading, Array]]:
    """Each is steered by before it is yielded. Times are by `time.monotonic`."""
    helm, until_s = Helm(steering) if steering else None, float("inf")
    with interruption() as interrupted:
        try:
            while not interrupted.is_set() and time.monotonic() < until_s:
                if (shot := stream.newest(TICK_S)) is None:
                    if helm:
                        helm.no_frame(pipeline.frames)
                    continue
                reading = pipeline.push(shot.image, shot.taken_s, name=stream.name)
                assert reading  # there is no lag
                if helm:
                    helm.frame(reading, shot)
                if duration_s and not reading.frame:
                    until_s = time.monotonic() + duration_s
                yield reading, shot.image
        finally:
            if helm:
                helm.shut_down()
