"""A socket unwrapped round its axis, so that every sector of every part looks alike.

Rows go round the ring, and columns run from the floor to beyond the ring.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.connector.locating.circle import look_up
from flawline.connector.locating.pose import CROP_MIDDLE, CROP_RING_PX, MIDDLE, RING_PX, to_radii
from flawline.vision.comparison import CELL_PX, describe

CELLS_ROUND, COLUMNS = 40, 64
INNERMOST, OUTERMOST = 0.18, 1.15  # of the ring's radius in the view. Nearer the axis, a slight shift changes all
WRAP_PX = 2 * CELL_PX  # so that the net sees no seam
HUE_SCALE = 40.0  # makes a just visible tint as far from none as the net's features of two like parts are
MIN_HUE = 0.01  # spread of a picture's hue, below which it is grey


class Turn(NamedTuple):
    """How an unwrapped socket was brought to lie like the taught ones."""

    is_mirrored: bool
    rows: int

    def applied(self, unwrapped: Array) -> Array:
        return np.roll(unwrapped[::-1] if self.is_mirrored else unwrapped, -self.rows, axis=0)


def points_of(sectors: int, lens: complex) -> Array:
    """(rows, COLUMNS), in ring radii. A sector is a whole number of cells."""
    rows = CELL_PX * sectors * max(round(CELLS_ROUND / sectors), 2)
    rays = np.exp(1j * math.tau * np.arange(rows) / rows).astype(np.complex64)
    return to_radii(
        MIDDLE + np.outer(rays, RING_PX * np.linspace(INNERMOST, OUTERMOST, COLUMNS, dtype=np.float32)), lens
    )


def unwrap(crop: Array, points: Array) -> Array:
    """(rows, COLUMNS, 3): the light from 0 to 1 whatever the exposure, and two hues whatever the white balance."""
    rgb = np.maximum(look_up(crop, CROP_MIDDLE + CROP_RING_PX * points), 0, dtype=np.float32)
    rgb /= float(cv2.mean(grey := cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))[0]) + 1e-12
    red, green, blue = cv2.split(cv2.log(rgb + np.float32(0.3)))
    light = 0.45 * cv2.sqrt(grey / np.float32(grey.mean() + 1e-12))
    return cv2.merge([light, *(hue - hue.mean() for hue in (red - green, blue - green))])


def spectrum_of(unwrapped: Array) -> Array:
    """Of the light round each ring of the socket, less that ring's mean."""
    spectrum = np.fft.rfft(unwrapped[:, ::4, 0], axis=0)
    spectrum[0] = 0
    return spectrum


def best_turn(unwrapped: Array, usual: Array) -> Turn:
    """`usual` is the spectrum to match."""
    spectrum = spectrum_of(unwrapped)
    mirrored = spectrum.conj() * np.exp(1j * math.tau * np.arange(len(spectrum)) / len(unwrapped))[:, None]
    likeness = np.fft.irfft([(each * usual.conj()).sum(axis=1) for each in (spectrum, mirrored)], axis=1)
    is_mirrored, rows = divmod(int(likeness.argmax()), len(unwrapped))
    return Turn(bool(is_mirrored), rows)


def features_of(unwrapped: Array) -> list[Array]:
    """Each cell's shape, by the net; and its hue, unless the picture is grey."""
    rows, wrap = len(unwrapped) // CELL_PX, WRAP_PX // CELL_PX
    wrapped = np.pad(unwrapped[..., 0], ((WRAP_PX, WRAP_PX), (0, 0)), "wrap")
    shape, hues = describe(wrapped)[wrap : wrap + rows], np.ascontiguousarray(unwrapped[..., 1:])
    if hues.std() < MIN_HUE:
        return [shape]
    return [shape, HUE_SCALE * cv2.resize(hues, (COLUMNS // CELL_PX, rows), interpolation=cv2.INTER_AREA)]
