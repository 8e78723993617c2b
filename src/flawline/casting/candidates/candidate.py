"""What every candidate stage yields: the hypothetical flaws of one view."""

from dataclasses import dataclass

import numpy as np

from flawline.arrays import Array
from flawline.casting.record import KINDS


@dataclass(frozen=True)
class Candidates:
    points: Array
    """(n, 2) centres, in px."""
    half_sizes: Array
    """(n, 2) half the width and half the height, in px."""
    features: Array
    """(n, features): the paper's region features, or the net's logit and then one for each kind."""
    levels: Array | None = None
    """(n,) at which of its sizes the net saw each."""

    @classmethod
    def none(cls) -> "Candidates":
        return cls(np.zeros((0, 2)), np.zeros((0, 2)), np.zeros((0, 1 + len(KINDS))))

    def __len__(self) -> int:
        return len(self.points)

    def take(self, which: Array) -> "Candidates":
        levels = None if self.levels is None else self.levels[which]
        return Candidates(self.points[which], self.half_sizes[which], self.features[which], levels)


def distances(first: Array, second: Array) -> Array:
    """(n, m) between (n, 2) and (m, 2) points."""
    return np.asarray(np.hypot(first[:, :1] - second[:, 0], first[:, 1:] - second[:, 1]))
