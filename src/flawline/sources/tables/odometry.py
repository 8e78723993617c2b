"""Where the robot was at each time: from a table, from its own messages, or from a stated speed."""

import cmath
import json
import math
import socket
import threading
import time
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from flawline.core.errors import InputError
from flawline.sources.live.address import host_and_port
from flawline.sources.tables.rows import read_rows

PLACE = ("x_mm", "y_mm", "heading_deg")
LONGEST_GAP_S, LONGEST_GUESS_S = 2.0, 0.25  # between two samples, and beyond the last
COURSE_MM = 5.0  # over which a heading is taken from places, so that their jitter does not turn it
KEPT_SAMPLES = 2000  # of a live robot's


class Pose(NamedTuple):
    distance_mm: float
    x_mm: float
    y_mm: float
    heading: float
    """In radians from x towards y."""
    has_heading: bool = False
    """The robot gave that itself."""


class _Course:
    """The heading of a robot that gives only its place: the way that it has come, or gone if it is reversing."""

    def __init__(self) -> None:
        self._anchor: complex | None = None
        self._way, self.is_new = 0j, False

    def heading_at(self, place: complex) -> float:
        self._anchor, self.is_new = place if self._anchor is None else self._anchor, False
        if abs(way := place - self._anchor) > COURSE_MM:
            self.is_new, self._anchor = not self._way, place
            self._way = -way if (way * self._way.conjugate()).real < -0.7 * abs(way * self._way) else way
        return cmath.phase(self._way)


class Odometry:
    def __init__(self, speed_mm_s: float | None = None) -> None:
        self._speed_mm_s, self._lock = speed_mm_s, threading.Lock()
        self._times: list[float] = []
        self._poses: list[Pose] = []
        self._course = _Course()

    def _set_off(self, heading: float, with_distances: bool) -> None:
        with self._lock:
            for index, pose in enumerate(self._poses):
                gone = complex(pose.x_mm - self._poses[0].x_mm, pose.y_mm - self._poses[0].y_mm)
                distance = (gone / cmath.rect(1, heading)).real if with_distances else pose.distance_mm
                self._poses[index] = pose._replace(distance_mm=distance, heading=heading)

    def add(self, time_s: float, values: Mapping[str, float | None]) -> None:
        """`values` has distance_mm, or x_mm and y_mm, and maybe heading_deg. A distance alone is a straight path."""
        distance, (x, y, degrees) = values.get("distance_mm"), (values.get(name) for name in PLACE)
        has_heading = degrees is not None and x is not None and y is not None
        if x is None or y is None:
            if distance is None:
                raise ValueError("it needs distance_mm, or x_mm and y_mm")
            x, y, degrees = distance, 0.0, 0.0
        if not math.isfinite((distance or 0) + x + y + (degrees or 0)) or (self._times and time_s <= self._times[-1]):
            raise ValueError("time_s must rise from row to row")
        heading = self._course.heading_at(complex(x, y)) if degrees is None else math.radians(degrees)
        if degrees is None and self._course.is_new:  # the way that it set off holds for the poses before, too
            self._set_off(heading, distance is None)
        if last := self._poses[-1] if self._poses else None:
            heading = last.heading + math.remainder(heading - last.heading, math.tau)
        if distance is None:  # along its own heading, so that jitter cancels and reversing counts back
            ahead = (x - last.x_mm) * math.cos(heading) + (y - last.y_mm) * math.sin(heading) if last else 0.0
            distance = ahead + (last.distance_mm if last else 0.0)
        with self._lock:
            self._times.append(time_s)
            self._poses.append(Pose(distance, x, y, heading, has_heading))

    def at(self, time_s: float | None) -> Pose | None:
        """None where the samples do not cover the time."""
        if time_s is not None and self._speed_mm_s:
            return Pose(self._speed_mm_s * time_s, self._speed_mm_s * time_s, 0.0, 0.0)
        with self._lock:
            if time_s is None or len(self._times) < 2:
                return None
            after = min(max(bisect_left(self._times, time_s), 1), len(self._times) - 1)
            (start, end), (first, last) = self._times[after - 1 : after + 1], self._poses[after - 1 : after + 1]
        if end - start > LONGEST_GAP_S or not start - LONGEST_GUESS_S <= time_s <= end + LONGEST_GUESS_S:
            return None
        share = min(max((time_s - start) / (end - start), -1), 3)  # two messages may come almost together
        distance, x, y, heading = (a + share * (b - a) for a, b in zip(first[:4], last[:4], strict=True))
        return Pose(distance, x, y, heading, first.has_heading and last.has_heading)

    def forget_old(self) -> None:
        with self._lock:
            del self._times[:-KEPT_SAMPLES], self._poses[:-KEPT_SAMPLES]


def read_odometry(path: Path) -> Odometry:
    odometry, count = Odometry(), 0
    for count, row in enumerate(read_rows(path, ["time_s"]), 1):  # noqa: B007
        time_s, values = row.number("time_s"), {name: row.optional(name) for name in ("distance_mm", *PLACE)}
        try:
            odometry.add(time_s, values)
        except ValueError as error:
            raise row.error(str(error)) from error
    if count < 2:
        raise InputError(f"{path} needs two rows or more.")
    return odometry


@contextmanager
def listen_for_odometry(address: str) -> Iterator[Odometry]:
    """JSON datagrams with the table's keys, each timed by `time.monotonic` as it arrives."""
    odometry, closing = Odometry(), threading.Event()

    def listen() -> None:
        while not closing.is_set():
            with suppress(OSError, ValueError, TypeError, AttributeError, RecursionError):  # a stray datagram
                values = json.loads(listener.recv(2048))
                odometry.add(time.monotonic(), values)
                odometry.forget_old()

    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        try:
            listener.bind(host_and_port(address))
        except OSError as error:
            raise InputError(f"Odometry cannot be received at {address}: {error.strerror}.") from error
        listener.settimeout(0.1)
        (thread := threading.Thread(target=listen, daemon=True)).start()
        try:
            yield odometry
        finally:
            closing.set()
            thread.join()
