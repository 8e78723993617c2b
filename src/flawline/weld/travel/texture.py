"""Patches of the plate, followed from one picture to another."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.sources.files.images import to_grey
from flawline.vision.kernels import kernel
from flawline.weld.stripes.profile import Profile

WIDEST_PX = 440  # a picture is halved until it is no wider
SURROUND_PX, WINDOW_PX = 9, 16  # of that smaller picture: light that is even over the first is taken out
PATCHES = 110  # over the whole picture
LEVELS, LEAST_CONTRAST = 8000, 8  # of grey: in the picture, and that counts as any texture
FLAT, CONTRAST = 128, 40.0  # the grey of no texture, and the usual distance from it
STRIPE_WIDTHS = 2.0  # to each side of a stripe, which stands still as the plate slides
PERIOD_PX, REPEATING = 24, 0.55  # the longest that is looked for, and the correlation of a pattern with its next period
COHERENCE = 0.38  # of two patches' slopes in their worst direction. Noise, or one straight edge, gives about 0.1


class Texture(NamedTuple):
    """A picture's fine detail, at one contrast everywhere, so that sun, shadow and exposure drop out."""

    detail: Array
    is_clear: Array
    """Of the stripes."""
    zoom: int
    """The frame's pixels to one of these."""

    @classmethod
    def of(cls, frame: Array, profiles: list[Profile | None]) -> Texture:
        grey, zoom = to_grey(frame), 1
        grey = grey if grey.itemsize <= 2 else grey.astype(np.float32)
        while max(grey.shape) > WIDEST_PX:
            grey, zoom = cv2.pyrDown(grey), 2 * zoom
        grey = cv2.normalize(
            grey, np.empty(grey.shape, np.int16), 0, LEVELS, cv2.NORM_MINMAX, cv2.CV_16S
        )  # twice as fast as floats
        grey = cv2.GaussianBlur(grey, (3, 3), 0)
        detail = grey - cv2.blur(grey, (SURROUND_PX, SURROUND_PX))
        contrast = cv2.blur(np.abs(detail), (SURROUND_PX, SURROUND_PX)) + LEAST_CONTRAST
        is_clear = np.ones(grey.shape, np.uint8)
        for axis, profile in enumerate(profiles):
            if profile:
                line = np.column_stack([profile.places(), profile.curve])[::6, :: 1 - 2 * axis] / zoom
                thickness = int(2 * STRIPE_WIDTHS * profile.width_px / zoom) + SURROUND_PX
                cv2.polylines(is_clear, [line.astype(np.int32)], False, (0,), thickness)
        even = cv2.divide(detail * is_clear, contrast, scale=CONTRAST)
        return cls(cv2.convertScaleAbs(np.maximum(even + FLAT, 0)), is_clear, zoom)

    def repeats_itself(self) -> bool:
        """As tread plate or a machined face does. A step of one period more or less would look the same."""
        likenesses, (height, width) = [], self.detail.shape
        if min(height, width) < 2 * (reach := PERIOD_PX + WINDOW_PX):
            return False
        for y, x in np.linspace((reach, reach), (height - reach, width - reach), 4).astype(int):
            around = self.detail[y - reach : y + reach, x - reach : x + reach]
            scores = cv2.matchTemplate(around, around[PERIOD_PX:-PERIOD_PX, PERIOD_PX:-PERIOD_PX], cv2.TM_CCOEFF_NORMED)
            # One straight edge is like itself all along, so only a likeness that stands apart counts.
            likenesses.append(cv2.connectedComponents((scores > REPEATING).astype(np.uint8))[0] > 4)
        return sum(likenesses) >= 2

    def patches(self) -> Array:
        """(n, 2): their middles, in the frame's pixels."""
        height, width = self.detail.shape
        pitch, reach = int(math.sqrt(height * width / PATCHES)) + 1, WINDOW_PX // 3
        y, x = np.mgrid[WINDOW_PX : height - WINDOW_PX : pitch, WINDOW_PX : width - WINDOW_PX : pitch].reshape(2, -1)
        corners = [self.is_clear[y + down, x + right] for down in (-reach, reach) for right in (-reach, reach)]
        return np.asarray(self.zoom * np.column_stack([x, y])[np.all(corners, axis=0)], np.float32)


@kernel
def _coherence(before: Array, after: Array, here: Array, there: Array) -> Array:
    """For each pair of patches, how alike their slopes are in the direction in which they are least so."""
    reach, found = WINDOW_PX // 2, np.zeros(len(here))
    for i in range(len(here)):
        x, y, u, v = int(here[i, 0] + 0.5), int(here[i, 1] + 0.5), int(there[i, 0] + 0.5), int(there[i, 1] + 0.5)
        if not (reach < u < after.shape[1] - reach - 1 and reach < v < after.shape[0] - reach - 1):
            continue
        xx = xy = yy = energy = np.int64(0)
        for down in range(-reach, reach + 1):
            for right in range(-reach, reach + 1):
                ax = np.int64(before[y + down, x + right + 1]) - np.int64(before[y + down, x + right - 1])
                ay = np.int64(before[y + down + 1, x + right]) - np.int64(before[y + down - 1, x + right])
                bx = np.int64(after[v + down, u + right + 1]) - np.int64(after[v + down, u + right - 1])
                by = np.int64(after[v + down + 1, u + right]) - np.int64(after[v + down - 1, u + right])
                xx, xy, yy = xx + ax * bx, xy + ax * by + ay * bx, yy + ay * by
                energy += ax * ax + ay * ay + bx * bx + by * by
        found[i] = 2 * (xx + yy - math.hypot(xx - yy, xy)) / (energy + 1)
    return found


def follow(before: Texture, after: Texture, patches: Array, guesses: Array, is_rough: bool) -> tuple[Array, Array]:
    """Where each patch has gone, in the frame's pixels, and whether that is sure. Rough guesses cost twice as much."""
    here, start = patches / np.float32(before.zoom), np.asarray(guesses / after.zoom, np.float32)
    there, is_found, _ = cv2.calcOpticalFlowPyrLK(
        before.detail,
        after.detail,
        here,
        start,
        winSize=(WINDOW_PX, WINDOW_PX),
        maxLevel=int(is_rough),
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    is_alike = _coherence(before.detail, after.detail, here, there) > COHERENCE
    return there * after.zoom, is_alike & (is_found.ravel() > 0)


def rough_shift(before: Texture, after: Texture) -> Array:
    """Of the whole picture, in the frame's pixels, with no guess to start from."""
    small = [cv2.pyrDown(each.detail).astype(np.float32) - FLAT for each in (before, after)]
    down, right = (side // 4 for side in small[0].shape)
    scores = cv2.matchTemplate(small[1], small[0][down:-down, right:-right], cv2.TM_CCORR)
    return np.asarray(2 * before.zoom * np.subtract(cv2.minMaxLoc(scores)[3], (right, down)))
