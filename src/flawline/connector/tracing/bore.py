"""The ring and the floor, measured from the net's marks."""

from statistics import median

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.connector.locating.circle import Circle, fit_circle, look_up
from flawline.connector.locating.pose import MIDDLE, RING_PX, to_radii
from flawline.connector.tracing.net import Look, fine
from flawline.connector.tracing.trace import Bore

RAYS = np.exp(2j * np.pi * np.arange(90) / 90)
ACROSS_RING = np.arange(0.68, 1.17, 0.5 / RING_PX) * RING_PX  # px of the view
RING_PLACES = (MIDDLE + np.outer(RAYS, ACROSS_RING)).astype(np.complex64)
MIN_SHARE = 0.75  # of the rays must meet the ring


def _ring(look: Look) -> tuple[Circle, float, float] | None:
    """Its mid-line in the radii of the look's pose, its inner edge, and how far it is out of round."""
    across = look_up(look.shapes.ring, RING_PLACES)
    across = across[is_met := across.max(axis=1) > 0.5]
    if is_met.mean() < MIN_SHARE:
        return None
    middle, half = across @ ACROSS_RING / across.sum(axis=1), across.sum(axis=1) / 4
    inner, outer = to_radii(MIDDLE + RAYS[is_met] * np.array([middle - half, middle + half]), look.pose.lens)
    line, off = (inner + outer) / 2, np.zeros(len(inner))
    for _ in range(3):  # a dent does not move the ring
        circle = fit_circle(line, 1 / (1 + (off / 0.015) ** 2) ** 2)
        off = np.abs(line - circle.centre) / circle.radius - 1
    steady = np.convolve(np.concatenate([off[-1:], off, off[:1]]), np.ones(3) / 3, "valid")
    return circle, median(np.abs(inner - circle.centre).tolist()) / circle.radius, float(np.ptp(steady))


def _floor(look: Look) -> Circle | None:
    marks = look.signs.floor
    moments = cv2.moments(np.where(marks > 0.1, marks, np.float32(0)))
    if marks.max() < 0.5 or moments["m00"] < 10:
        return None
    centre = complex(moments["m10"], moments["m01"]) / moments["m00"]
    reach: Array = look_up(marks, centre + np.outer(RAYS[::3], np.arange(0.25, 22, 0.5))).sum(axis=1) / 2
    return fit_circle(to_radii(fine(centre + RAYS[::3] * reach), look.pose.lens), np.ones(len(reach)))


def measure_bore(look: Look) -> Bore | None:
    found, floor = _ring(look), _floor(look)
    if found is None or floor is None:
        return None
    (circle, mouth, out_of_round), guess = found, look.pose.ring
    return Bore(
        Circle(guess.centre + guess.radius * circle.centre, guess.radius * circle.radius),
        Circle((floor.centre - circle.centre) / circle.radius, floor.radius / circle.radius),
        mouth,
        out_of_round,
    )
