"""Captions that a rig burns into its views: thin marks at the very end of the range of values."""

import cv2
import numpy as np

from flawline.arrays import Array

THICKEST = 1 / 60  # of a view's longer side: a letter's stroke
MIN_LETTERS, LEAST_HEIGHT_PX = 3, 7
SAMPLED_VIEWS = 6
_HALO = np.ones((5, 5), np.uint8)  # a letter's smoothed edge


def _thin(mask: Array) -> Array:
    side = max(round(THICKEST * max(mask.shape)), 3) | 1
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_TOPHAT, np.ones((side, side), np.uint8))


def _sample(views: list[Array]) -> list[Array]:
    return views[:: -(-len(views) // SAMPLED_VIEWS)]


def detector_range(views: list[Array]) -> tuple[float, float]:
    """The least and the greatest value that is not a caption's."""
    ranges = []
    for view in _sample(views):
        low, high, _, _ = cv2.minMaxLoc(view)
        marks = cv2.dilate(cv2.max(_thin(view == low), _thin(view == high)), _HALO)
        ranges.append((low, high) if marks.all() else cv2.minMaxLoc(view, 1 - marks)[:2])
    return float(np.min(ranges)), float(np.max(ranges))


def find_caption(views: list[Array]) -> Array | None:
    """The mask of the letters that are the same in all of a moving part's views, if there are any."""
    some, caption = _sample(views), np.zeros(views[0].shape, np.uint8)
    if all(np.array_equal(some[0], each) for each in some[1:]):
        return None
    for level in cv2.minMaxLoc(some[0])[:2]:
        at_level = np.array([each == level for each in some])
        ever, always = np.asarray(at_level.any(axis=0)), at_level.all(axis=0)
        count, labels, stats, _ = cv2.connectedComponentsWithStats(ever.astype(np.uint8))
        # A letter has the very same pixels in each view, which the frayed edge of a clipped area has not.
        is_mark = np.bincount(labels[always & (_thin(ever) > 0)], minlength=count) == stats[:, cv2.CC_STAT_AREA]
        if np.count_nonzero(is_mark & (stats[:, cv2.CC_STAT_HEIGHT] >= LEAST_HEIGHT_PX)) >= MIN_LETTERS:
            caption |= is_mark[labels]
    return cv2.dilate(caption, _HALO) if caption.any() else None


def painted_over(view: Array, caption: Array) -> Array:
    x, y, width, height = cv2.boundingRect(cv2.dilate(caption, _HALO))
    near, painted = np.s_[y : y + height, x : x + width], view.copy()
    painted[near] = cv2.inpaint(view[near].astype(np.float32), caption[near], 2, cv2.INPAINT_NS)
    return painted
