"""Whether the picture stands still while the robot is told to move: a frozen link, or stalled wheels."""

import math

import cv2
import numpy as np

from flawline.arrays import Array

CHANGE, MIN_CELLS = 0.02, 4  # of the brightest, which sensor noise and a codec's flicker stay under


class Stillness:
    def __init__(self) -> None:
        self._last: Array = np.zeros(0)
        self._moved: Array = np.zeros(0)
        self.same_since_s = self.alike_since_s = -math.inf
        """Since when the frames have been the very same, and the same but for noise."""

    def expect_from(self, time_s: float) -> None:
        self.same_since_s = self.alike_since_s = time_s

    def see(self, frame: Array, time_s: float) -> None:
        cells = frame if frame.itemsize < 8 else frame.astype(np.float32)
        for _ in range(2 if min(frame.shape[:2]) > 8 else 0):  # means of 4×4 pixels, against noise
            cells = cv2.resize(cells, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_LINEAR)
        if not np.array_equal(cells, self._last):
            self.same_since_s = max(self.same_since_s, time_s)
        is_new = cells.shape != self._moved.shape or cells.dtype != self._moved.dtype
        if is_new or np.count_nonzero(cv2.absdiff(cells, self._moved) > CHANGE * float(cells.max())) >= MIN_CELLS:
            self._moved, self.alike_since_s = cells, max(self.alike_since_s, time_s)
        self._last = cells
