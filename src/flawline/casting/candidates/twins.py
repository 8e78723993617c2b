"""Metal that is missing from one of a wheel's like spokes, which are each other's examples.

A spoke that is cut through has clean edges, as a designed one has. But the same pose comes again with each spoke.
"""

from functools import cache

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.casting.candidates.candidate import Candidates, Regions
from flawline.casting.candidates.masks import MaskMap
from flawline.casting.motion.flow import STILL, Texture, refine, textures_of
from flawline.casting.motion.poses import descriptors
from flawline.casting.quality.exposure import AIR, Exposure
from flawline.casting.record import KINDS

LIKE, DIP = 0.75, 0.15  # likeness of a twin, and by how much it falls on the way there
MIN_TWINS, MOST_TWINS = 2, 3
MIN_MATCH = 0.7
METAL = 0.7  # of the grey range: what is darker is surely not air
# In a thumbnail's pixels:
OFF_BY, THINNEST = 7, 5  # the sides of squares: by which two spokes may differ, and that fits into a gap
EVEN_AREA, PER_LOG = 5.0, 1.3  # of a gap with even odds, and how its logit grows


def _square(side: int) -> Array:
    return np.ones((side, side), np.uint8)


def _twins(likeness: Array, view: int) -> list[int]:
    """The views in which its pose comes again, the most like first."""
    twins: list[int] = []
    least = max(LIKE, likeness.min() + DIP)
    for other in np.argsort(-likeness, kind="stable")[: np.count_nonzero(likeness > least)].tolist():
        ways = (likeness[min(other, each) : max(other, each) + 1] for each in (view, *twins))
        if all(way.min() < likeness[other] - DIP for way in ways):
            twins.append(other)
            if len(twins) == MOST_TWINS:
                break
    return twins


def _gaps(air: Array, metal: list[Array]) -> Array:
    """Air where every twin has metal."""
    surely = cv2.erode(np.min(metal, axis=0), _square(OFF_BY), borderValue=(0,))
    return cv2.morphologyEx(air & surely, cv2.MORPH_OPEN, _square(THINNEST))


def find_missing_metal(exposure: Exposure) -> list[Candidates]:
    """For each view."""
    thumbnails = exposure.thumbnails
    inside: Array = cv2.erode(exposure.live.astype(np.uint8), _square(OFF_BY))
    rows, size = descriptors(thumbnails), inside.shape[::-1]
    likeness = rows @ rows.T * [not fault for fault in exposure.faults]
    notch = np.eye(len(KINDS))[KINDS.index("notch")]

    @cache
    def texture(view: int) -> Texture:
        return textures_of([thumbnails[view]], exposure.live)[0]

    def find(view: int) -> Candidates:
        twins, air = _twins(likeness[view], view), np.where(thumbnails[view] > AIR, inside, 0)
        metal = [np.where(thumbnails[twin] < METAL, inside, 0) for twin in twins]
        if len(twins) < MIN_TWINS or not _gaps(air, metal).any():  # before the twins are aligned, which takes time
            return Candidates.none()
        moved = []
        for twin, own in zip(twins, metal, strict=True):
            alignment = refine(texture(view), texture(twin), STILL)
            if alignment.match >= MIN_MATCH:
                moved.append(cv2.warpPerspective(own, alignment.homography, size, flags=cv2.WARP_INVERSE_MAP))
            if len(moved) >= MIN_TWINS and not _gaps(air, moved).any():
                break
        if len(moved) < MIN_TWINS:
            return Candidates.none()
        gaps, spaces = _gaps(air, moved), Regions.of(air)
        # A hole that is closed all round is one spoke's own, such as the valve's.
        is_open = np.r_[False, spaces.sums(1 - np.max(moved, axis=0)) > 0.25 * spaces.areas]
        gaps = cv2.dilate(gaps * is_open[spaces.labels], _square(OFF_BY)) * air
        regions, on = Regions.of(gaps), MaskMap(np.where(gaps, 4, -4), exposure.zoom)
        scores, kinds = PER_LOG * np.log(regions.areas / EVEN_AREA), np.tile(notch, (len(regions.areas), 1))
        return Candidates.on_map(on, regions.centres, regions.half_sizes, scores, kinds)

    return [Candidates.none() if fault else find(view) for view, fault in enumerate(exposure.faults)]
