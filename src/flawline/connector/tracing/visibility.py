"""Whether the picture itself shows a wire where the net has marked one. In a black bore, the net guesses."""

import math

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.connector.locating.circle import look_up
from flawline.connector.locating.pose import SIDE
from flawline.connector.tracing.curves import tangents

ACROSS = np.array([-1.6, -0.6, 0, 0.6, 1.6])  # half widths from its axis
WINDOW = 7  # steps along it that are averaged
MIN_CONTRAST = 0.025  # of the socket's bright level
MIN_TO_NOISE = 2.5
MISSED = 2.0  # steps that must show, for each on the way that does not


def in_least_contrasts(view: Array) -> Array:
    """The view in grey, scaled so that a wire shows if it stands out by 1."""
    grey = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY).astype(np.float32)
    coarse = grey[SIDE // 4 : -SIDE // 4 : 3, SIDE // 4 : -SIDE // 4 : 3]
    bends, levels = np.sort(np.abs(np.diff(coarse, 2)), axis=None), np.sort(grey[::8, ::8], axis=None)
    noise = bends[len(bends) // 4] / 0.78 / math.sqrt(WINDOW / 2)  # the lower quarter are not on edges
    return np.asarray(grey / (max(MIN_CONTRAST * levels[-len(levels) // 10], MIN_TO_NOISE * noise) + 1e-12), np.float32)


def shows_in(light: Array, line: Array, halves: Array) -> Array:
    """For each step of a line in the view: whether the light across it has a ridge or a trough."""
    across = look_up(light, line[:, None] + (1j * tangents(line) * np.maximum(halves, 1.5))[:, None] * ACROSS)
    steady = cv2.blur(across, (1, WINDOW))
    level = steady - (steady[:, -1:] - steady[:, :1]) * ACROSS / (2 * ACROSS[-1])
    return np.asarray(level.max(axis=1) - level.min(axis=1) > 1)


def last_shown(is_shown: Array) -> int:
    """The step to which a wire is followed. It is followed through a short dull stretch, such as a shadow."""
    return int(np.cumsum(np.where(is_shown, 1, -MISSED)).argmax())
