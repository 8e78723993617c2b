"""Steering a live run: each reading in, guidance out, and a stop whenever no frame comes."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Protocol

from flawline.weld.inputs.source import Capture
from flawline.weld.steering.guidance import Guidance
from flawline.weld.steering.log import SteeringLog
from flawline.weld.steering.pilot import Pilot
from flawline.weld.steering.reckoning import Wheels
from flawline.weld.tracking.reading import Reading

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


class SteeringLoop:
    """Between the operator, the pilot and the robot."""

    def __init__(self, steering: Steering, log: SteeringLog) -> None:
        (self._pilot, self._send, self._operator), self._log = steering, log
        self._is_asked, self._frames = False, 0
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
            self._operator.tell(f"Not started. {self._pilot.objection.reason}")

    def _pass_on(self, guidance: Guidance, now_s: float) -> None:
        self._send(guidance)
        self._note(guidance, now_s)

    def _note(self, guidance: Guidance, now_s: float) -> None:
        self._log.add(guidance, self._pilot)
        self._sent_s, text = now_s, f"{guidance.state.capitalize()}. {guidance.reason or ''}".strip()
        if text != self._told:
            self._told = text
            self._operator.tell(text)

    def add(self, reading: Reading, capture: Capture, places: bool) -> Capture:
        """With `places`, the reading and the capture that is given back are placed as the pilot has it."""
        assert capture.shot  # only a live source steers
        shot, pilot, self._frames = capture.shot, self._pilot, reading.frame + 1
        self._log.show(reading, shot.image)
        wheels = None
        if pose := capture.pose:
            wheels = Wheels(pose.distance_mm, math.degrees(pose.heading) if pose.has_heading else None)
        self._obey(now_s := time.monotonic(), reading.frame < PATIENCE_FRAMES)
        # The pilot goes by this machine's clock.
        self._frame_s, guidance = now_s, pilot.answer(replace(reading, time_s=shot.taken_s), shot.image, now_s, wheels)
        self._send(guidance := guidance._replace(work_ms=round(1000 * (time.monotonic() - shot.decoded_s), 1)))
        step = pilot.study()
        self._note(guidance, now_s)
        if guidance.command == "drive" and pilot.state == "stopped" and (stop := pilot.tick(now_s := time.monotonic())):
            self._pass_on(stop._replace(work_ms=round(1000 * (now_s - shot.decoded_s), 1)), now_s)
        if not (places and step and (step.seen or not step.commanded.shift)):
            return capture
        reading.distance_mm, reading.travel_mm = pilot.pose.gone_mm, abs((step.seen or step.commanded).shift.real)
        return capture._replace(pose=pilot.pose.as_odometry())

    def no_frame(self) -> None:
        now_s, frames = time.monotonic(), self._frames
        if frames >= PATIENCE_FRAMES or self._pilot.state != "stopped" or (frames and now_s - self._frame_s > 1):
            self._obey(now_s)
        is_due = self._pilot.state != "stopped" or now_s - self._sent_s >= REPEAT_S
        if is_due and (guidance := self._pilot.tick(now_s)):
            self._pass_on(guidance, now_s)

    def shut_down(self) -> None:
        self._pilot.stop("Flawline has shut down.", "shut_down")
        for _ in range(LAST_STOPS):
            if guidance := self._pilot.tick(time.monotonic()):
                self._pass_on(guidance, 0.0)
