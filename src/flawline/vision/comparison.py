"""Dense comparison of a picture with pictures of sound parts.

Each cell of 8×8 px is described by a pretrained net. It deviates as far as it is from the most like cell near the same
place in any sound picture, counted in that cell's own spread. A spread comes from leaving its picture out.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.vision.nets import forward

FEATURE_NET = Path(__file__).parent / "models" / "features.onnx"
CELL_PX = 8
STEADY_SHARE = 0.9  # of all cells get the same spread: a few examples cannot show that a place hardly varies
MIN_SPREAD = 3.0  # of the features; retakes of one picture differ by less, and two parts never do
USUAL_SHARE, MARGIN, MIN_LIMIT = 0.95, 1.15, 2.0


class Reference(NamedTuple):
    features: Array
    spread: Array
    """(rows, columns)"""


def describe(picture: Array) -> Array:
    """(rows, columns, features) of a grey picture from 0 to 1."""
    return forward(FEATURE_NET, np.asarray(picture, np.float32)[None], ["features"])[0]


def deviation(features: Array, references: Sequence[Reference], reach: tuple[int, int] = (2, 2)) -> Array:
    """(rows, columns). `reach` is how many rows and columns a place may be off."""
    from flawline.vision.nearest import lower_to_nearest  # Numba is slow to load, and an untaught part needs none

    nearest = np.full(features.shape[:2], np.inf, np.float32)
    for each in references:
        lower_to_nearest(nearest, features, each.features, each.spread, reach)
    return nearest


def spreads_of(left_out: Array) -> Array:
    """From (pictures, rows, columns): how far each sound picture is from the others, with all spreads at 1."""
    least = max(float(np.quantile(left_out, STEADY_SHARE)), MIN_SPREAD)
    return np.maximum([cv2.blur(each, (3, 3)) for each in left_out], least, dtype=np.float32)


def limit_of(peaks: Array, least: float = MIN_LIMIT) -> float:
    """From how far each sound picture deviates at the most, when it is left out. A stray picture does not set it."""
    return max(MARGIN * float(np.quantile(peaks, USUAL_SHARE)), least)
