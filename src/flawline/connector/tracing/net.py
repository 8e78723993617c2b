"""The default tracing stage: a small net, trained on simulated sockets, marks the wires for the tracer."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from flawline.arrays import Array, longest_run
from flawline.connector.locating.ring import Circle, look_up
from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.record import State
from flawline.connector.tracing.beam_search import cross_sections, outline, trace
from flawline.connector.tracing.channels import RING_PX, SIDE, Maps, net_input
from flawline.connector.tracing.curves import even_steps, smooth, tangents
from flawline.connector.tracing.trace import Trace, Traced
from flawline.vision.nets import forward

SHIPPED_NET = Path(__file__).parents[1] / "models" / "wires.onnx"
MIDDLE = (SIDE - 1) / 2 * (1 + 1j)
STEP_PX = 1.5
START = 0.93  # radii: endpoints are looked for here, where even a stub shows
SURE_START, DOUBTFUL_START = 0.5, 0.2
LONGEST_GAP = 9  # steps
FADING_PX = 6.0
UNSURE = (0.02, 0.97)  # of a wire's support. One look has given a stub beside the floor 0.94
THICK = 0.7
BENT_PX = 12  # that look like a displaced wire's
STRAY_PX = 25  # of wire that belongs to no traced one
INSIDE_RING = cv2.circle(np.zeros((SIDE, SIDE), np.uint8), (SIDE // 2, SIDE // 2), int(0.85 * RING_PX), (1,), -1) > 0
INSIDE_BORE = cv2.circle(np.zeros((SIDE, SIDE), np.uint8), (SIDE // 2, SIDE // 2), int(0.7 * RING_PX), (1,), -1) > 0


def _run_net(crop: Array) -> Array:
    """The Maps, as one array."""
    (cells,) = forward(SHIPPED_NET, net_input(crop), ["maps"])
    marks, maps = 0.5 + 0.5 * np.tanh(cells / 2), np.empty((len(cells) // 4, SIDE, SIDE), np.float32)
    for corner in range(4):  # a cell holds four pixels
        maps[:, corner // 2 :: 2, corner % 2 :: 2] = marks[corner::4]
    return maps


def _floor(marks: Array) -> Circle | None:
    moments = cv2.moments(np.where(marks > 0.1, marks, np.float32(0)))
    if marks.max() < 0.5 or moments["m00"] < 20:
        return None
    return Circle(complex(moments["m10"], moments["m01"]) / moments["m00"], float(np.sqrt(moments["m00"] / np.pi)))


def _endpoints(axes: Array) -> list[tuple[complex, float]]:
    """The direction from the centre of each peak round the ring, and its height."""
    rays = np.exp(2j * np.pi * np.arange(360) / 360)
    level = look_up(axes, MIDDLE + RING_PX * np.outer([START - 0.04, START, START + 0.04], rays)).mean(axis=0)
    highest = np.lib.stride_tricks.sliding_window_view(np.pad(level, 6, "wrap"), 13).argmax(axis=1) == 6
    return [(complex(rays[i]), float(level[i])) for i in np.flatnonzero(highest & (level > DOUBTFUL_START))]


def _support(body: Array, line: Array) -> Array:
    """The evidence along a line, which may run a pixel beside a thin wire."""
    beside = 1j * tangents(line)
    return np.asarray(look_up(body, line + np.outer([-1, 0, 1], beside)).max(axis=0))


def _is_displaced(maps: Maps, start: complex, ray: complex, floor: Circle) -> bool:
    """It is if most of it looks so: its start need not show it."""
    path, _ = trace(maps.axis + maps.displaced_axis, start, -STEP_PX * ray, 30, 0.25, 1.0, floor.centre, floor.radius)
    return bool(look_up(maps.displaced_body - maps.body, path[len(path) // 3 :]).mean() > 0)


def _follow(maps: Maps, covered: Array | None, ray: complex, floor: Circle, recipe: ConnectorRecipe) -> Trace:
    """`covered` is where a displaced wire hides the others, if there is one."""
    start = MIDDLE + START * RING_PX * ray
    displaced = covered is not None and _is_displaced(maps, start, ray, floor)
    body, axis = (maps.displaced_body, maps.displaced_axis) if displaced else (maps.body, maps.axis)
    if displaced:
        near = np.abs(np.arange(SIDE) + 1j * np.arange(SIDE)[:, None] - start) < 0.35 * RING_PX
        body, axis = body + near * maps.body, axis + near * maps.axis
    evidence = cv2.addWeighted(axis, 0.75, body, 0.25, 0)
    path, arrived = trace(
        evidence, start, -STEP_PX * ray, 110, 0.25, 1.0, floor.centre, (floor.radius + 1.5) * (not displaced)
    )
    hidden = None if displaced else covered
    shown = body if hidden is None else np.maximum(body, hidden)
    empty = np.convolve(look_up(shown, path) < 0.2, np.ones(LONGEST_GAP), "valid") == LONGEST_GAP
    if empty.any() and len(path) > LONGEST_GAP:  # what lies beyond so long a gap is another wire
        path, arrived = path[: max(int(empty.argmax()), 1)], False
    path = np.append(start + STEP_PX * ray * np.arange(3, 0, -1), path)
    middles, halves = cross_sections(body, smooth(path, 3.0), 0.2 * RING_PX)
    skeleton, seen = smooth(middles, 3.0), (halves > 0) & (hidden is None or look_up(hidden, path) < 0.5)
    halves = np.interp(np.arange(len(halves)), np.flatnonzero(seen), halves[seen]) if seen.any() else halves + 1

    # Near the floor a wire that has thinned to a few pixels fades into it, and its last steps prove nothing.
    from_floor = np.abs(skeleton - floor.centre) - floor.radius
    is_thin = halves[(from_floor > FADING_PX) & (from_floor < 2 * FADING_PX)].max(initial=0) < 0.5 * halves[:8].mean()
    # One that is still nearly as thick there as at the ring has not gone down the bore: it is a stub in front of it.
    is_thick = halves[from_floor < 1.5 * FADING_PX].max(initial=0) > THICK * halves[:8].mean()
    fading = FADING_PX if is_thin else 0.0 if is_thick else FADING_PX / 2
    support = _support(shown, skeleton) ** np.where(
        from_floor < FADING_PX * (2.5 if is_thin else 0.5 if is_thick else 1.5), 0.5, 1
    )
    counts = (from_floor > fading) & (np.arange(len(skeleton)) > 2)
    support, places = support[counts], skeleton[counts]
    short = 0.0 if arrived else max(from_floor[-1] - fading, 0.0)
    weakest, weakest_at = float(support.min(initial=1.0)), places[support.argmin()] if len(places) else skeleton[-1]
    if short or is_thick:
        rest = max(from_floor[-1], 0.0) if is_thick else short + STEP_PX
        onwards = np.exp(1j * np.angle(floor.centre - skeleton[-1])) * np.linspace(0, rest, 8)
        beyond = float(_support(shown, skeleton[-1] + onwards).min()) ** (1 if short else 0.5)
        weakest, weakest_at = (beyond, skeleton[-1]) if beyond < weakest else (weakest, weakest_at)
    unproven = int(np.sum(support < recipe.review_support) + np.sum(from_floor <= fading))
    judged_share = max(len(skeleton) - unproven, 0) / (len(skeleton) + short / STEP_PX)
    unsupported = max(longest_run(support < 0.5) * STEP_PX, short) / RING_PX
    if short and not displaced:  # a broken end is round, and its middle is a half width back
        ends = np.abs(skeleton - skeleton[-1])
        halves = np.minimum(halves, np.maximum(ends + 0.6 * halves.max() * (ends < halves), halves * (ends >= halves)))
    state: State = "displaced" if displaced else "broken" if weakest < recipe.broken_support else "intact"
    contour = outline(skeleton, halves)
    skeleton, halves = even_steps(skeleton, STEP_PX, halves)
    outlined = Trace(_in_radii(skeleton), halves / RING_PX, _in_radii(contour), state)
    if displaced:
        return outlined
    return replace(
        outlined,
        unsupported=unsupported,
        support=weakest,
        weakest_at=complex(_in_radii(weakest_at)),
        judged_share=judged_share if state == "intact" else 1.0,
    )


def _in_radii(points: Array | complex) -> Array:
    return np.asarray((points - MIDDLE) / RING_PX)


def _pixels_of(mask: Array) -> list[complex]:
    rows, columns = np.nonzero(mask)
    return list(_in_radii(columns + 1j * rows))


def _stray(marks: Array, wires: list[Trace], floor: Circle) -> list[complex]:
    unexplained = ((marks > 0.5) & INSIDE_RING).astype(np.uint8)
    for wire in wires:
        points = np.round(np.column_stack([wire.contour.real, wire.contour.imag]) * RING_PX + MIDDLE.real)
        polygons = [points.astype(np.int32)]
        cv2.polylines(cv2.fillPoly(unexplained, polygons, (0,)), polygons, True, (0,), 5)
    cv2.circle(
        unexplained, (round(floor.centre.real), round(floor.centre.imag)), int(floor.radius + FADING_PX), (0,), -1
    )
    return _pixels_of(unexplained) if np.count_nonzero(unexplained) > STRAY_PX else []


def _maybe_displaced(marks: Array, wires: list[Trace]) -> list[complex]:
    bent = (marks > 0.1) & INSIDE_BORE
    is_unexplained = marks.sum(where=bent) > BENT_PX and not any(wire.state == "displaced" for wire in wires)
    return _pixels_of(bent) if is_unexplained else []


def _trace(maps: Maps, recipe: ConnectorRecipe) -> Traced:
    bodies, axes = maps.body + maps.displaced_body, maps.axis + maps.displaced_axis
    if (floor := _floor(maps.floor)) is None:
        return Traced([], None)
    endpoints = _endpoints(axes)
    covered = cv2.dilate(maps.displaced_body, np.ones((7, 7), np.uint8)) if maps.displaced_body.max() > 0.2 else None
    wires = [_follow(maps, covered, ray, floor, recipe) for ray, level in endpoints if level >= SURE_START]
    return Traced(
        wires,
        Circle((floor.centre - MIDDLE) / RING_PX, floor.radius / RING_PX),
        stages={"wires": bodies, "their axes": axes},
        unsure_starts=[START * ray for ray, level in endpoints if level < SURE_START],
        stray=_stray(bodies, wires, floor),
        maybe_displaced=_maybe_displaced(maps.displaced_body, wires),
    )


def trace_by_net(image: Array, ring: Circle, recipe: ConnectorRecipe) -> Traced:
    """Where one look leaves doubt, the mean of four decides: a wire is the same in a mirror, and a quirk is not."""
    plain = _run_net(crop := ring.crop(image, SIDE, RING_PX))
    traced = _trace(Maps(*plain), recipe)
    if not traced.leaves_doubt and not any(UNSURE[0] < (wire.support or 0) < UNSURE[1] for wire in traced.wires):
        return traced
    mirrored = [_run_net(crop[::y, ::x])[:, ::y, ::x] for y, x in ((1, -1), (-1, 1), (-1, -1))]
    return _trace(Maps(*np.mean([plain, *mirrored], axis=0)), recipe)
