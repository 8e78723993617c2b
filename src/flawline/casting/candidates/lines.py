"""Cracks that run round a rim or a hub, which the net cannot tell from a groove that was turned there.

A groove goes all the way round, and so lies in the same place in every view. A crack comes and goes.
"""

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.casting.candidates.candidate import Candidates, Regions
from flawline.casting.candidates.masks import MaskMap
from flawline.casting.candidates.steady import MIN_VIEWS, is_steady
from flawline.casting.quality.exposure import AIR, Exposure
from flawline.casting.quality.noise import noise_level
from flawline.casting.record import KINDS

SAMPLED_VIEWS = 9
CRACK = 5 * np.eye(len(KINDS))[KINDS.index("crack")]  # logits of the kinds
THIN = np.ones((3, 3), np.uint8)  # a line is what this does not fit into, in a thumbnail
STEADY, LEAST_CONTRAST = 0.04, 0.015  # of the grey range
OUTLINE = 5.0  # times the noise
# In a thumbnail's pixels. No sound wheel among 27 real sequences has a line of the first length.
MIN_LENGTH, EVEN_LENGTH, PER_LOG = 12, 8.0, 3.0


def _metal_and_lines(thumbnail: Array) -> tuple[Array, Array]:
    metal = cv2.morphologyEx(thumbnail, cv2.MORPH_OPEN, THIN)
    return metal, thumbnail - metal


def find_passing_lines(exposure: Exposure) -> list[Candidates]:
    """For each view, the thin bright lines in steady metal that the other views lack."""
    found = [Candidates.none()] * len(exposure.faults)
    views = [view for view, fault in enumerate(exposure.faults) if not fault]
    if len(views) < MIN_VIEWS:
        return found
    some = [exposure.thumbnails[each[0]] for each in np.array_split(views, min(SAMPLED_VIEWS, len(views)))]
    metals, lines = np.swapaxes([_metal_and_lines(each) for each in some], 0, 1)
    usual_metal, grooves = np.median(metals, axis=0), cv2.dilate(np.median(lines, axis=0), THIN)
    steady = exposure.live & (usual_metal < AIR) & is_steady(metals, usual_metal, STEADY)
    least = max(OUTLINE * noise_level(some[0]), LEAST_CONTRAST)
    for view in views:
        metal, line = _metal_and_lines(exposure.thumbnails[view])
        excess = (line - grooves) * (steady & (np.abs(metal - usual_metal) < STEADY)) / np.float32(least)
        regions = Regions.of(excess > 1)
        if (is_long := (lengths := 2 * np.hypot(*regions.half_sizes.T)) >= MIN_LENGTH).any():
            on, scores = MaskMap(8 * (excess - 1), exposure.zoom), PER_LOG * np.log(lengths / EVEN_LENGTH)
            kinds = np.tile(CRACK, (len(lengths), 1))
            found[view] = Candidates.on_map(on, regions.centres, regions.half_sizes, scores, kinds).take(is_long)
    return found
