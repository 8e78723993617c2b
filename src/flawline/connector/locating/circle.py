"""Circles in a picture, and its values at points. Points are complex numbers, x + jy."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from flawline.arrays import Array

RIDGE = 1e-9 * np.eye(3)


class Halves:
    """A picture at half its size, a quarter and so on. Each is made once, when a crop first needs it."""

    def __init__(self, image: Array) -> None:
        self._made = [image]

    def __getitem__(self, times: int) -> Array:
        while len(self._made) <= times:
            self._made.append(cv2.resize(self._made[-1], None, fx=0.5, fy=0.5))
        return self._made[times]


@dataclass(frozen=True)
class Circle:
    centre: complex
    radius: float

    def holds(self, other: Circle) -> bool:
        return other.radius < self.radius and abs(other.centre - self.centre) < self.radius

    def is_like(self, other: Circle) -> bool:
        smaller, larger = sorted((self.radius, other.radius))
        return abs(other.centre - self.centre) < smaller and larger < 1.8 * smaller

    def crop(self, picture: Array | Halves, side: int, radius_px: float) -> Array:
        """A square picture with the circle in its middle, at a given radius."""
        halves, scale, times = picture if isinstance(picture, Halves) else Halves(picture), self.radius / radius_px, 0
        while scale >= 2 ** (times + 1) and min(halves[times].shape[:2]) >= 4:  # or fine detail would alias
            times += 1
        image, shrink = halves[times], 2**times
        corner = (self.centre - scale * (side - 1) / 2 * (1 + 1j) + (0.5 + 0.5j)) / shrink - (0.5 + 0.5j)
        place = np.array([[scale / shrink, 0, corner.real], [0, scale / shrink, corner.imag]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, place, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)

    def from_crop(self, points: Array, side: int, radius_px: float) -> Array:
        return np.asarray(self.centre + self.radius * (points - (side - 1) / 2 * (1 + 1j)) / radius_px)


def look_up(image: Array, points: Array) -> Array:
    """An image's values at a 1-D or 2-D array of points, interpolated."""
    pairs = np.ascontiguousarray(points, np.complex64).view(np.float32).reshape(-1, points.shape[-1], 2)
    values: Array = cv2.remap(image, pairs, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload,unused-ignore]
    return values.reshape(*points.shape, *image.shape[2:])


def fit_circle(points: Array, weight: Array) -> Circle:
    """Least squares on |p|² = 2 p·c + k."""
    terms = np.array([2 * points.real, 2 * points.imag, np.ones(len(points)), np.abs(points) ** 2], float)
    sums = (terms[:3] * weight) @ terms.T
    x, y, k = cv2.solve(sums[:, :3] + RIDGE, sums[:, 3:])[1].ravel().tolist()
    return Circle(complex(x, y), math.sqrt(max(k + x * x + y * y, 1e-9)))
