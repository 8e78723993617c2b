"""Random draws that the simulators share."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from flawline.arrays import Array


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def smooth_field(rng: Generator, size: int, wavelength_px: float) -> Array:
    """A smooth random (size, size) field with a spread of about 1."""
    cells = max(2, round(2 * size / wavelength_px))
    coarse = rng.standard_normal((cells, cells), np.float32)
    field = cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC)
    return cv2.GaussianBlur(field, (0, 0), min(wavelength_px / 8, 3.0))


def turned_grid(x: Array, y: Array, centre: tuple[float, float], angle: float) -> tuple[Array, Array]:
    """Coordinates along and across a direction, from a centre."""
    x, y = x - float(centre[0]), y - float(centre[1])
    cos, sin = math.cos(angle), math.sin(angle)
    return cos * x + sin * y, cos * y - sin * x
