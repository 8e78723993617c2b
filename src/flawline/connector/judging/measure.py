"""How the endoscope is placed, and each wire's sizes."""

import cmath
import math

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.connector.locating.ring import Circle, look_up
from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.record import Alignment, Wire
from flawline.connector.tracing.curves import curvature, length, smooth, tangents
from flawline.connector.tracing.trace import Trace

MOUTH = 0.9  # the ring's inner edge, in radii of its mid-line
SIDE, RING_PX = 128, 56.0
TRIAL_BLUR_PX = 1.5


def overview(image: Array, ring: Circle | None) -> Array:
    """A small picture of the ring, or of the whole if there is none."""
    height, width = image.shape[:2]
    return (ring or Circle(complex(width - 1, height - 1) / 2, 0.4 * min(height, width))).crop(image, SIDE, RING_PX)


def _steepest(grey: Array) -> Array:
    """The slope of the strong edges, in each of four directions."""
    x, y = (cv2.Sobel(grey, cv2.CV_32F, *order).ravel() for order in ((1, 0), (0, 1)))
    return np.asarray(np.partition(np.abs(np.array([x, y, x + y, x - y])), -120, axis=1)[:, -120:].mean(axis=1))


def picture_quality(crop: Array, white: float) -> Alignment:
    """A sharp edge's slope falls by more under a further blur than a soft one's does, which gives its own blur."""
    grey = cv2.cvtColor(crop.astype(np.float32), cv2.COLOR_RGB2GRAY)
    sharp, soft = (_steepest(each) for each in (grey, cv2.GaussianBlur(grey, (0, 0), TRIAL_BLUR_PX)))
    ratio = float((sharp / np.maximum(soft, 1e-30)).min()) ** 2  # the worst direction, for a moving part smears in one
    blur_px = math.sqrt(max(TRIAL_BLUR_PX**2 / max(ratio - 1, 0.01) - 0.8, 0.0))  # less the crop's and Sobel's own
    bore = grey[SIDE // 5 : -SIDE // 5, SIDE // 5 : -SIDE // 5]
    return Alignment(blur=round(blur_px / RING_PX, 4), glare=round(float(np.mean(bore >= 0.97 * white)), 3))


def lens_offset(floor: Circle) -> complex:
    """Circles down the bore shrink towards the point straight ahead of the lens."""
    return floor.centre / (1 - min(floor.radius / MOUTH, 0.8))


def _degrees(direction: complex) -> float:
    return round(math.degrees(cmath.phase(direction)), 1) % 360


def alignment(quality: Alignment, ring: Circle, floor: Circle, shape: tuple[int, ...], field_deg: float) -> Alignment:
    offset = lens_offset(floor)
    ahead = ring.centre + ring.radius * offset - complex(shape[1] - 1, shape[0] - 1) / 2
    focal_px = min(shape[:2]) / 2 / math.tan(math.radians(field_deg) / 2)
    placed = {
        "centring": round(abs(offset), 3),
        "centring_towards_deg": _degrees(offset),
        "tilt_deg": round(math.degrees(math.atan(abs(ahead) / focal_px)), 1),
        "tilt_towards_deg": _degrees(ahead),
    }
    return quality.model_copy(update=placed)


def _shape(trace: Trace, floor: Circle, crop: Array) -> dict[str, float]:
    """As a lens on the axis would see it: each point is moved back by the offset of the wall at its depth."""
    lens = lens_offset(floor)
    ray = trace.skeleton - lens
    a, b = np.abs(ray) ** 2 + 1e-9, (ray * lens.conjugate()).real
    wall = MOUTH - trace.half_widths[:3].mean()
    depth = (np.sqrt(b * b + a * max(wall**2 - abs(lens) ** 2, 0.01)) - b) / a
    centred = trace.skeleton - lens * (1 - 1 / np.clip(depth, 1, MOUTH / floor.radius))
    steps = np.abs(centred[1:] - centred[:-1])
    side = 1j * tangents(trace.skeleton) * (trace.half_widths + 0.04)
    places = (trace.skeleton + np.outer([0, -1, 1], side))[:, len(side) // 3 :] * RING_PX + (SIDE - 1) / 2 * (1 + 1j)
    on, left, right = np.maximum(look_up(crop, places).mean(axis=(1, 2)), 1e-9)
    shape = {
        "length": float(steps.sum()),
        "width": 2 * float(trace.half_widths[1:] @ steps / (steps.sum() + 1e-9)),
        "twist_deg": math.degrees(cmath.phase(centred[-1] * centred[0].conjugate())),
        "contrast": math.log(2 * on / (left + right)),
    }
    return {name: round(value, 3) for name, value in shape.items()}


def measure(trace: Trace, ring: Circle, floor: Circle, crop: Array, recipe: ConnectorRecipe) -> Wire:
    def in_px(points: Array) -> list[tuple[float, float]]:
        placed = np.round(ring.centre + ring.radius * points, 1)
        return list(zip(placed.real.tolist(), placed.imag.tolist(), strict=True))

    shape, bends = _shape(trace, floor, crop), np.abs(curvature(smooth(trace.skeleton, 300.0)))
    margins = {name: min(shape[name] - low, high - shape[name]) for name, (low, high) in recipe.ranges().items()}
    if trace.support is not None:
        margins |= {name: trace.support - getattr(recipe, name) for name in ("broken_support", "review_support")}
    return Wire.model_construct(  # thousands of points, which need no checking
        state=trace.state,
        angle_deg=_degrees(trace.skeleton[0]),
        length_px=round(length(trace.skeleton) * ring.radius, 1),
        width_px=round(2 * float(trace.half_widths.mean()) * ring.radius, 1),
        curvature_deg_per_px=round(math.degrees(bends.mean() / ring.radius), 3) if len(bends) else 0.0,
        unsupported_px=round(trace.unsupported * ring.radius, 1),
        support=None if trace.support is None else round(trace.support, 3),
        shape=shape,
        margins={name: round(margin, 3) for name, margin in margins.items()},
        skeleton_px=in_px(trace.skeleton),
        contour_px=in_px(trace.contour),
    )
