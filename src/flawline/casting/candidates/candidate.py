"""What every candidate stage yields: the hypothetical flaws of one view."""

from dataclasses import dataclass

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.casting.candidates.masks import Mask, MaskMap
from flawline.casting.record import KINDS

MAX_CANDIDATES = 200  # a view; linking is quadratic in them
FIRM_REGION = 0.0  # logit from which a region takes in the spots that lie in it


@dataclass(frozen=True)
class Candidates:
    points: Array
    """(n, 2) centres, in px."""
    half_sizes: Array
    """(n, 2) half the width and half the height, in px."""
    scores: Array
    """(n,) the logit that each is a flaw. The paper's regions are ranked by their area."""
    kind_logits: Array
    """(n, KINDS)"""
    maps: Array
    """(n,) the MaskMap that outlines each; None for the paper's regions."""
    features: Array
    """(n, features) of the paper's regions, and else (n, 0)."""

    @classmethod
    def of_regions(cls, points: Array, half_sizes: Array, areas: Array, features: Array) -> Candidates:
        return cls(points, half_sizes, areas, np.zeros((len(points), len(KINDS))), np.full(len(points), None), features)

    @classmethod
    def on_map(cls, on: MaskMap, cells: Array, half_cells: Array, scores: Array, kind_logits: Array) -> Candidates:
        """From centres and half sizes that are counted in a map's cells."""
        points, maps = (cells + 0.5) * on.zoom - 0.5, np.full(len(cells), on)
        return cls(points, half_cells * on.zoom, scores, kind_logits, maps, np.zeros((len(cells), 0)))

    @classmethod
    def none(cls) -> Candidates:
        return cls.of_regions(np.zeros((0, 2)), np.zeros((0, 2)), np.zeros(0), np.zeros((0, 0)))

    @classmethod
    def joined(cls, groups: list[Candidates]) -> Candidates:
        return cls(**{name: np.concatenate([vars(each)[name] for each in groups]) for name in vars(groups[0])})

    def __len__(self) -> int:
        return len(self.points)

    def take(self, which: Array) -> Candidates:
        return Candidates(**{name: values[which] for name, values in vars(self).items()})

    def mask(self, index: int) -> Mask:
        place, on = (self.points[index], self.half_sizes[index]), self.maps[index]
        return on.mask_at(*place) if isinstance(on, MaskMap) else Mask.ellipse(*place)


@dataclass(frozen=True)
class Regions:
    """The connected pieces of a map that are inside."""

    labels: Array
    """0 outside, and from 1 up in each region."""
    centres: Array
    half_sizes: Array
    areas: Array

    @classmethod
    def of(cls, inside: Array) -> Regions:
        if not inside.any():  # as in most views
            return cls(np.zeros(inside.shape, np.int32), np.zeros((0, 2)), np.zeros((0, 2)), np.zeros(0, np.int32))
        _, labels, stats, _ = cv2.connectedComponentsWithStats(inside.astype(np.uint8))
        corners, sizes = stats[1:, :2], stats[1:, 2:4]
        return cls(labels, corners + (sizes - 1) / 2, sizes / 2, stats[1:, cv2.CC_STAT_AREA])

    def sums(self, values: Array) -> Array:
        inside = self.labels > 0
        return np.bincount(self.labels[inside] - 1, values[inside], len(self.areas))

    def peaks(self, values: Array) -> Array:
        inside, peaks = self.labels > 0, np.full(len(self.areas), -np.inf)
        np.maximum.at(peaks, self.labels[inside] - 1, values[inside])
        return peaks


def distances(first: Array, second: Array) -> Array:
    """(n, m) between (n, 2) and (m, 2) points."""
    return np.asarray(np.sqrt((first[:, :1] - second[:, 0]) ** 2 + (first[:, 1:] - second[:, 1]) ** 2))


def _within(points: Array, found: Candidates) -> Array:
    """(candidates, points): whether the point lies in the candidate's ellipse."""
    x, y = ((points[:, axis] - found.points[:, axis, None]) / found.half_sizes[:, axis, None] for axis in (0, 1))
    return np.asarray(x * x + y * y <= 1)


def strongest_apart(spots: Candidates, regions: Candidates) -> Candidates:
    """Drop each candidate whose centre lies inside a stronger one. A firm region has the summed odds of its spots."""
    held = _within(spots.points, regions) & (regions.scores > FIRM_REGION)[:, None]
    scores = np.maximum(regions.scores, np.logaddexp.reduce(np.where(held, spots.scores, -np.inf), axis=1))
    found = Candidates.joined([Candidates(**vars(regions) | {"scores": scores}), spots])
    found = found.take(np.argsort(-found.scores, kind="stable")[: 10 * MAX_CANDIDATES])
    keep, covers = np.ones(len(found), bool), np.triu(_within(found.points, found), 1)
    for index in np.flatnonzero(covers.any(axis=1)).tolist():
        if keep[index]:
            keep &= ~covers[index]
    return found.take(np.flatnonzero(keep)[:MAX_CANDIDATES])
