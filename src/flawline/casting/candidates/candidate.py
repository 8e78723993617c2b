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
    scores: Array
    """(n,) the net's logit that each is a flaw. The paper's regions are ranked by their area."""
    kind_logits: Array
    """(n, KINDS), from the net."""
    levels: Array
    """(n,) at which of its sizes the net saw each."""
    features: Array
    """(n, features) of the paper's regions; (n, 0) from the net."""

    @classmethod
    def of_regions(cls, points: Array, half_sizes: Array, areas: Array, features: Array) -> "Candidates":
        return cls(points, half_sizes, areas, np.zeros((len(points), len(KINDS))), np.zeros(len(points), int), features)

    @classmethod
    def none(cls) -> "Candidates":
        return cls.of_regions(np.zeros((0, 2)), np.zeros((0, 2)), np.zeros(0), np.zeros((0, 0)))

    @classmethod
    def joined(cls, groups: "list[Candidates]") -> "Candidates":
        return cls(**{name: np.concatenate([vars(each)[name] for each in groups]) for name in vars(groups[0])})

    def __len__(self) -> int:
        return len(self.points)

    def take(self, which: Array) -> "Candidates":
        return Candidates(**{name: values[which] for name, values in vars(self).items()})


def distances(first: Array, second: Array) -> Array:
    """(n, m) between (n, 2) and (m, 2) points."""
    return np.asarray(np.hypot(first[:, :1] - second[:, 0], first[:, 1:] - second[:, 1]))
