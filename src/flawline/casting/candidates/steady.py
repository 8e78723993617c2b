"""Wide, faint flaws in a rim, which is its own example.

A surface of revolution looks the same in every view as it turns, so the median of the views is its sound picture.
"""

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.casting.candidates.candidate import Candidates, Regions
from flawline.casting.candidates.masks import MaskMap
from flawline.casting.quality.exposure import AIR, Exposure
from flawline.casting.quality.noise import CLIPPED, blur
from flawline.casting.record import KINDS

MIN_VIEWS = 8  # so that a flaw is in under half of them
STEADY = 0.025  # of the grey range: by how much steady metal changes
MIN_STEADY_SHARE = 0.3  # of the metal
# In cells, which are two of a thumbnail's pixels:
FINEST, WIDEST = 1.2, 10.0
WOBBLE = 0.15  # by which an edge moves from view to view
MIN_AREA = 30  # the net finds what is smaller
# In spreads:
OUTLINE, EVEN_ODDS, PER_LOGIT = 5.0, 6.0, 1.3


def _spread(residuals: Array) -> Array:
    return np.asarray(1.4826 * np.median(np.abs(residuals), axis=0))


def is_steady(greys: Array, median: Array, within: float) -> Array:
    """Where three views in four are that near to the median."""
    return np.asarray(np.mean(np.abs(greys - median) < within, axis=0) >= 0.75)


def _standing_out(greys: Array, median: Array, steady: Array) -> Array:
    """How much lighter each place is than the median, in its own spread over the views, and beyond the beam's drift."""
    weight = steady.astype(np.float32)

    def around(values: Array, sigma: float) -> Array:
        return np.asarray(blur(values * weight, sigma) / (blur(weight, sigma) + 1e-3))

    lighter = greys - median
    rough = np.array([each - around(each, WIDEST) for each in lighter])
    usual = 2 * _spread(rough)  # what is past this must not lift or sink its own surroundings
    lighter -= np.array([around(each, WIDEST) for each in lighter - rough + np.clip(rough, -usual, usual)])
    spread = _spread(lighter)
    slope = cv2.magnitude(*(cv2.Sobel(median, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1))))
    spread = np.sqrt(np.maximum(spread, around(spread, 2.0)) ** 2 + (WOBBLE * slope) ** 2 + 0.001**2)
    return np.asarray(lighter / spread * cv2.erode(weight, np.ones((5, 5), np.uint8)))


def find_in_steady_metal(exposure: Exposure) -> list[Candidates]:
    """For each view."""
    found = [Candidates.none()] * len(exposure.faults)
    views = [view for view, fault in enumerate(exposure.faults) if not fault]
    if len(views) < MIN_VIEWS:
        return found
    size = [-(-side // 2) for side in exposure.live.shape[::-1]]
    greys = np.array(
        [blur(cv2.resize(exposure.thumbnails[v], size, interpolation=cv2.INTER_AREA), FINEST) for v in views]
    )
    median = np.median(greys, axis=0)
    metal = (median > 1.5 * CLIPPED) & (median < AIR)
    steady = metal & is_steady(greys, median, STEADY)
    if steady.sum() <= MIN_STEADY_SHARE * metal.sum():
        return found
    shrinkage = np.eye(len(KINDS))[KINDS.index("shrinkage")]
    for view, grey, excess in zip(views, greys, _standing_out(greys, median, steady), strict=True):
        regions, on = Regions.of(excess > OUTLINE), MaskMap(excess - OUTLINE, np.divide(exposure.size, size))
        scores = (regions.peaks(excess) - EVEN_ODDS) / PER_LOGIT + np.log(regions.areas / MIN_AREA)
        kinds = np.tile(shrinkage, (len(regions.areas), 1))
        is_void = (regions.areas >= MIN_AREA) & (regions.peaks(grey) < AIR)  # what is as light as air is a hole
        found[view] = Candidates.on_map(on, regions.centres, regions.half_sizes, scores, kinds).take(is_void)
    return found
