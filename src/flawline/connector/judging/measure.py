"""Each wire's sizes."""

import cmath
import math

import numpy as np

from flawline.arrays import Array
from flawline.connector.locating.alignment import MOUTH, RING_PX, SIDE, bearing_deg, lens_offset
from flawline.connector.locating.ring import Circle, look_up
from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.record import Wire
from flawline.connector.tracing.curves import curvature, length, smooth, tangents
from flawline.connector.tracing.trace import Trace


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
        angle_deg=bearing_deg(trace.skeleton[0]),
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
