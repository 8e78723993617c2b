"""Points of a socket as places in its picture."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from flawline.connector.locating.circle import Circle
from flawline.core.finding import Place

SPOT, MARGIN = 0.16, 0.04  # radii to each side of a point, and beyond an outline


@dataclass(frozen=True)
class Places:
    ring: Circle
    size_px: tuple[int, int]

    def around(self, points: Iterable[complex], margin: float = MARGIN) -> Place:
        """The points are in ring radii."""
        pixels = self.ring.centre + self.ring.radius * np.array(list(points))
        return Place.around(0, zip(pixels.real, pixels.imag, strict=True), margin * self.ring.radius, self.size_px)

    def spot(self, *points: complex) -> Place:
        return self.around(points, SPOT)

    def whole(self) -> Place:
        return self.around([0j], 1 + SPOT)


def overlap(first: Place | None, second: Place | None) -> bool:
    if first is None or second is None:
        return False
    a, b = first.box_px, second.box_px
    return a[0] <= b[2] and b[0] <= a[2] and a[1] <= b[3] and b[1] <= a[3]
