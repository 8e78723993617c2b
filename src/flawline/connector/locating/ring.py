"""The outer ring: a bright circle, darker on both sides. Points are complex numbers, x + jy."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.vision.kernels import kernel

SEARCH_PX, FIT_PX = 56, 224  # the picture's shorter side, for the search and for the fit
SMALLEST, LARGEST = 0.16, 0.6  # radii, as shares of that side
BESIDE = 0.2  # radii from the ring's mid-line to where it has faded
RAYS = 120
MIN_CONTRAST = 0.07  # as a log ratio
MIN_SUPPORT = 0.3  # of the rays; wires and their grooves hide the rest


@dataclass(frozen=True)
class Circle:
    centre: complex
    radius: float

    def crop(self, image: Array, side: int, radius_px: float) -> Array:
        """A square picture with the circle in its middle, at a given radius."""
        scale = self.radius / radius_px
        shrink = 1
        while scale >= 2 * shrink and min(image.shape[:2]) >= 4:  # halve first, or fine detail would alias
            image, shrink = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_LINEAR), 2 * shrink
        corner = (self.from_crop(np.zeros(1), side, radius_px)[0] + (0.5 + 0.5j)) / shrink - (0.5 + 0.5j)
        place = np.array([[scale / shrink, 0, corner.real], [0, scale / shrink, corner.imag]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, place, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE)

    def from_crop(self, points: Array, side: int, radius_px: float) -> Array:
        return np.asarray(self.centre + self.radius * (points - (side - 1) / 2 * (1 + 1j)) / radius_px)


def look_up(image: Array, points: Array) -> Array:
    """An image's values at a 1-D or 2-D array of points, interpolated."""
    x, y = (np.atleast_2d(each).astype(np.float32) for each in (points.real, points.imag))
    values = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return values.reshape(*points.shape, *image.shape[2:])


@kernel
def search_rings(image: Array, radii: Array, beside: float, most: float) -> tuple[float, float, float]:
    """x, y and radius of the circle that stands above both its sides along most of its length."""
    height, width = image.shape
    reach = int(radii[-1] * (1 + beside)) + 2
    padded = np.full((height + 2 * reach, width + 2 * reach), np.float32(-9))
    padded[reach:-reach, reach:-reach] = image
    best, best_x, best_y, best_radius = -1.0, 0.0, 0.0, radii[0]
    for radius in radii:
        score = np.zeros((height, width), np.float32)
        for ray in range(24):
            cos, sin = radius * math.cos(ray * math.pi / 12), radius * math.sin(ray * math.pi / 12)
            x0, x1, x2 = reach + round(cos * (1 - beside)), reach + round(cos), reach + round(cos * (1 + beside))
            y0, y1, y2 = reach + round(sin * (1 - beside)), reach + round(sin), reach + round(sin * (1 + beside))
            for y in range(height):
                inner, on, outer, total = padded[y + y0, x0:], padded[y + y1, x1:], padded[y + y2, x2:], score[y]
                for x in range(width):
                    total[x] += min(max(on[x] - max(inner[x], outer[x]), np.float32(0)), np.float32(most))
        top = score.argmax()
        if score[top // width, top % width] > best:
            best, best_x, best_y, best_radius = score[top // width, top % width], top % width, top // width, radius
    return best_x, best_y, best_radius


def fit_circle(points: Array, weight: Array) -> Circle:
    """Least squares on |p|² = 2 p·c + k."""
    rows = np.column_stack([2 * points.real, 2 * points.imag, np.ones(len(points))])
    x, y, k = np.linalg.solve((rows.T * weight) @ rows + 1e-9 * np.eye(3), (rows.T * weight) @ np.abs(points) ** 2)
    return Circle(complex(x, y), math.sqrt(max(k + x * x + y * y, 1e-9)))


def _refine(image: Array, circle: Circle, reach: float) -> tuple[Circle, float]:
    """Through the middle of the ring's two edges on each ray, and the share of the rays that agree."""
    rays, shares = np.exp(2j * np.pi * np.arange(RAYS) / RAYS), np.linspace(1 - reach, 1 + reach, 57)
    slope = cv2.Sobel(look_up(image, circle.centre + circle.radius * np.outer(rays, shares)), cv2.CV_32F, 1, 0, ksize=5)
    rising, falling = slope[:, :34].argmax(axis=1), 23 + slope[:, 23:].argmin(axis=1)
    strength = np.minimum(slope[:, :34].max(axis=1), -slope[:, 23:].min(axis=1)) / 128 * 56 / (2 * reach)
    points = circle.centre + circle.radius * rays * (shares[rising] + shares[falling]) / 2
    usable = (falling > rising) & (strength > max(0.4 * np.median(strength), 1.2))
    off = np.zeros(RAYS)
    for tolerance in (0.2, 0.07, 0.03):
        weight = usable * np.maximum(1 - (off / tolerance) ** 2, 0) ** 2
        if weight.sum() < 6:
            return circle, 0.0
        circle = fit_circle(points, weight)
        off = np.abs(points - circle.centre) / circle.radius - 1
    return circle, float(np.mean(usable & (np.abs(off) < 0.025)))


def find_ring(image: Array) -> Circle | None:
    """In a (height, width, channels) picture."""
    zoom = min(FIT_PX / min(image.shape[:2]), 1.0)
    if min(image.shape[:2]) < SEARCH_PX or max(image.shape[:2]) > 4 * min(image.shape[:2]):
        return None
    grey = image[..., 0] if image.shape[2] == 1 else cv2.cvtColor(image[..., :3], cv2.COLOR_RGB2GRAY)
    while zoom <= 0.5:  # halving is quick, and each step of it averages
        grey, zoom = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_LINEAR), 2 * zoom
    scale = min(image.shape[:2]) / min(grey.shape)
    grey = grey.astype(np.float32)
    light = np.log(np.maximum(grey, 0) / (float(grey.mean()) + 1e-12) + np.float32(0.3))
    coarse = min(light.shape) / SEARCH_PX
    small = cv2.resize(cv2.blur(light, (int(coarse) | 1,) * 2), None, fx=1 / coarse, fy=1 / coarse)
    x, y, radius = search_rings(small, SEARCH_PX * np.geomspace(SMALLEST, LARGEST, 22), BESIDE, 0.25)
    circle, support = Circle(complex(x + 0.5, y + 0.5) * coarse - (0.5 + 0.5j), radius * coarse), 0.0
    for reach in (0.28, 0.22):
        circle, support = _refine(light, circle, reach)
    rings = look_up(
        light, circle.centre + circle.radius * np.outer([1 - BESIDE, 1, 1 + BESIDE], np.exp(1j * np.arange(RAYS)))
    )
    inner, on, outer = np.quantile(rings, 0.65, axis=1)
    if on - max(inner, outer) < MIN_CONTRAST:  # noise has edges on every ray too
        return None
    if support < MIN_SUPPORT or not 0.8 * SMALLEST < circle.radius / min(light.shape) < 1.2 * LARGEST:
        return None
    return Circle((circle.centre + (0.5 + 0.5j)) * scale - (0.5 + 0.5j), circle.radius * scale)
