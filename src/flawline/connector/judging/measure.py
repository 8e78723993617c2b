"""Each wire's sizes."""

import cmath
import math
from itertools import batched
from statistics import fmean

import numpy as np

from flawline.arrays import Array
from flawline.connector.judging.chords import Chord
from flawline.connector.locating.alignment import bearing_deg
from flawline.connector.locating.circle import look_up
from flawline.connector.locating.pose import CROP_MIDDLE, CROP_RING_PX
from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.record import Wire
from flawline.connector.tracing.curves import SIDES, curvature, length, smooth, tangents
from flawline.connector.tracing.trace import Bore, Trace, Traced


def _shape(trace: Trace, bore: Bore, crop: Array) -> dict[str, float]:
    """As a lens on the axis would see it: each point is moved back by the offset of the wall at its depth."""
    lens = bore.lens
    ray = trace.skeleton - lens
    a, b = np.abs(ray) ** 2 + 1e-9, (ray * lens.conjugate()).real
    wall = bore.mouth - fmean(trace.half_widths[:3].tolist())
    depth = (np.sqrt(b * b + a * max(wall**2 - abs(lens) ** 2, 0.01)) - b) / a
    centred = trace.skeleton - lens * (1 - 1 / np.clip(depth, 1, bore.depth_ratio))
    steps = np.abs(centred[1:] - centred[:-1])
    side = tangents(trace.skeleton) * (trace.half_widths + 0.04)
    places = (trace.skeleton + SIDES * side)[:, len(side) // 3 :] * CROP_RING_PX + CROP_MIDDLE
    on, left, right = np.maximum(look_up(crop, places).mean(axis=(1, 2)), 1e-9)
    shape = {
        "length": float(steps.sum()),
        "width": 2 * float(trace.half_widths[1:] @ steps / (steps.sum() + 1e-9)),
        "twist_deg": math.degrees(cmath.phase(centred[-1] * centred[0].conjugate())),
        "contrast": math.log(2 * on / (left + right)),
    }
    return {name: round(value, 3) for name, value in shape.items()}


def _measure(trace: Trace, chord: Chord, bore: Bore, crop: Array, recipe: ConnectorRecipe, hand: int) -> Wire:
    """`hand` is -1 where the socket is twisted the other way than the recipe's range, as it is in a mirror."""
    ring = bore.ring

    def in_px(points: Array) -> list[tuple[float, float]]:
        placed = np.asarray(ring.centre + ring.radius * points, complex).view(float).round(1)
        return list(batched(placed.tolist(), 2, strict=True))

    shape, bends = _shape(trace, bore, crop), np.abs(curvature(smooth(trace.skeleton, 300.0)))
    held = shape | {"twist_deg": hand * shape["twist_deg"]}
    margins = {name: min(held[name] - low, high - held[name]) for name, (low, high) in recipe.ranges().items()}
    if trace.support is not None:
        margins |= {name: trace.support - getattr(recipe, name) for name in ("broken_support", "review_support")}
    return Wire.model_construct(  # thousands of points, which need no checking
        state=trace.state,
        angle_deg=bearing_deg(cmath.rect(1, trace.seat)),
        length_px=round(length(trace.skeleton) * ring.radius, 1),
        width_px=round(2 * float(trace.half_widths.mean()) * ring.radius, 1),
        curvature_deg_per_px=round(math.degrees(bends.mean() / ring.radius), 3) if len(bends) else 0.0,
        unsupported_px=round(trace.unsupported * ring.radius, 1),
        support=None if trace.support is None else round(trace.support, 3),
        coverage=round(chord.depth_share(trace.followed_to), 2),
        reaches_floor=None if trace.support is None else trace.foot is not None,
        shape=shape,
        margins={name: round(margin, 3) for name, margin in margins.items()},
        skeleton_px=in_px(trace.skeleton),
        contour_px=in_px(trace.contour),
    )


def measure_wires(traced: Traced, chords: list[Chord], crop: Array, recipe: ConnectorRecipe) -> list[Wire]:
    turn = sum(cmath.phase((chord.foot - traced.bore.floor.centre) / chord.elbow) for chord in chords)
    hand = -1 if recipe.twist_deg and turn * sum(recipe.twist_deg) < 0 else 1
    return [
        _measure(trace, chord, traced.bore, crop, recipe, hand)
        for trace, chord in zip(traced.wires, chords, strict=True)
    ]
