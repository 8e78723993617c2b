"""Places among the net's marks, and where they lie on the measured socket."""

from dataclasses import dataclass

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.connector.locating.circle import look_up
from flawline.connector.locating.pose import to_radii, to_view
from flawline.connector.tracing.net import Look
from flawline.connector.tracing.trace import Bore

NEIGHBOURS = (np.arange(-1, 2) + 1j * np.arange(-1, 2)[:, None]).ravel()


@dataclass(frozen=True)
class Frame:
    """Between pixels of the view and radii of the measured ring."""

    look: Look
    bore: Bore
    light: Array
    """The view in grey, counted in the least contrast that shows."""

    def radii(self, pixels: Array) -> Array:
        guess, ring = self.look.pose.ring, self.bore.ring
        return np.asarray(
            (guess.centre - ring.centre + guess.radius * to_radii(pixels, self.look.pose.lens)) / ring.radius
        )

    def pixels(self, points: Array) -> Array:
        guess, ring = self.look.pose.ring, self.bore.ring
        return to_view((ring.centre - guess.centre + ring.radius * points) / guess.radius, self.look.pose.lens)


def places_in(mask: Array) -> Array:
    rows, columns = np.divmod(np.flatnonzero(mask > 0), mask.shape[1])
    return np.asarray(columns + 1j * rows)


def peaks_of(marks: Array, least: float) -> tuple[Array, Array]:
    """Each one's place, to a fraction of a cell, and its height."""
    if marks.max() <= least:
        return np.zeros(0, complex), np.zeros(0)
    is_peak = (marks > least) & (marks == cv2.dilate(marks, np.ones((3, 3), np.uint8)))
    around = places_in(is_peak)[:, None] + NEIGHBOURS
    weights = look_up(marks, around)
    return (around * weights).sum(axis=1) / weights.sum(axis=1), marks[is_peak]
