"""The stretches in which the picture did not move, and weld may have gone by unseen."""

from dataclasses import replace

from flawline.weld.record import MAX_LISTED
from flawline.weld.tracking.reading import Reading

LONGEST_FRAMES, LONGEST_S = 4, 0.2  # a change of frame rate repeats frames for less
UNSEEN_MM = 6.0


class Standstills:
    def __init__(self, has_odometry: bool) -> None:
        self._has_odometry = has_odometry  # distances from the picture freeze with it
        self.frozen: list[tuple[Reading, Reading]] = []
        """The last frame that moved and the last that did not, of each stretch that is in doubt."""
        self._first: Reading | None = None
        self._last: Reading | None = None
        self._repeats = 0

    def add(self, reading: Reading) -> None:
        if reading.motion == "moved":
            self.end(is_last=False)
            self._first, self._repeats = reading, 0
        self._last, self._repeats = reading, self._repeats + (reading.motion == "frozen")

    def end(self, is_last: bool) -> None:
        """A robot that pauses misses nothing, and its camera's noise tells it from a picture that froze."""
        first, last = self._first, self._last
        if not first or not last or not (frames := last.frame - first.frame):
            return
        if is_last and first.frame <= last.frame // 10:  # it never moved
            is_doubtful = True
        elif self._has_odometry and first.distance_mm is not None and last.distance_mm is not None:
            is_doubtful = abs(last.distance_mm - first.distance_mm) > UNSEEN_MM
        else:
            is_brief = first.time_s is not None and last.time_s is not None and last.time_s - first.time_s <= LONGEST_S
            is_doubtful = frames > LONGEST_FRAMES and not is_brief and 2 * self._repeats > frames
        if is_doubtful and len(self.frozen) < MAX_LISTED:
            self.frozen.append((replace(first, profiles=[]), replace(last, profiles=[])))
