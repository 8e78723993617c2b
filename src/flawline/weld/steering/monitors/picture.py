"""Is the picture live?"""

import math
import zlib
from collections import deque

import numpy as np

from flawline.arrays import Array
from flawline.weld.steering.stop import Stop

STALE_S = 0.2  # a frame this old, or this long without a new one, stops the robot
KEPT = 200  # frames: a link that hangs may repeat its last few in a loop
NO_FRAME = Stop("no_frame", "No new frame has come.")


class PictureMonitor:
    def __init__(self) -> None:
        self.taken_s = self._new_s = -math.inf
        self._known: deque[int] = deque(maxlen=KEPT)

    def expect_change_from(self, time_s: float) -> None:
        """A codec may repeat the very same picture while the robot stands."""
        self._new_s = time_s

    def is_stale(self, now_s: float) -> bool:
        return now_s - self.taken_s >= STALE_S

    def check(self, frame: Array, taken_s: float, now_s: float, is_driving: bool) -> Stop | None:
        last_s, self.taken_s = self.taken_s, taken_s
        checksum = zlib.crc32(np.ascontiguousarray(frame[:: len(frame) // 40 + 1]).data)
        is_replayed = checksum in self._known and checksum != self._known[-1] and now_s > self._new_s
        if checksum not in self._known:
            self._known.append(checksum)
            self._new_s = max(self._new_s, taken_s)
        if taken_s - last_s > 1.5 * STALE_S:
            return NO_FRAME
        if self.is_stale(now_s):
            return Stop("late_frames", "The frames come late.")
        if is_driving and (is_replayed or now_s - self._new_s >= STALE_S - 1e-6):
            return Stop("frozen", "The picture is frozen, or repeats itself.")
        return None
