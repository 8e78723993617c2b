"""The default tracing stage: a small net, trained on simulated sockets, marks the wires for the tracer."""

from pathlib import Path

import cv2
import numpy as np

from flawline.arrays import Array, longest_run
from flawline.connector.locating.ring import Circle, look_up
from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.record import State
from flawline.connector.tracing.beam_search import cross_sections, outline, trace
from flawline.connector.tracing.channels import (
    AXIS,
    BODY,
    DISPLACED_AXIS,
    DISPLACED_BODY,
    FLOOR,
    RING_PX,
    SIDE,
    net_input,
)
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
UNSURE = (0.02, 0.85)  # of a wire's support
THICK = 0.7
BENT_PX = 12  # that look like a displaced wire's
STRAY_PX = 25  # of wire that belongs to no traced one


def mark(crop: Array) -> Array:
    """(5, SIDE, SIDE), from 0 to 1."""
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


def _is_displaced(maps: Array, start: complex, ray: complex, floor: Circle) -> bool:
    """It is if most of it looks so: its start need not show it."""
    path, _ = trace(maps[AXIS] + maps[DISPLACED_AXIS], start, -STEP_PX * ray, 30, 0.25, 1.0, floor.centre, floor.radius)
    return bool(look_up(maps[DISPLACED_BODY] - maps[BODY], path[len(path) // 3 :]).mean() > 0)


def _follow(maps: Array, covered: Array | None, ray: complex, floor: Circle, recipe: ConnectorRecipe) -> Trace:
    """`covered` is where a displaced wire hides the others, if there is one."""
    start = MIDDLE + START * RING_PX * ray
    displaced = covered is not None and _is_displaced(maps, start, ray, floor)
    body, axis = maps[DISPLACED_BODY : DISPLACED_AXIS + 1] if displaced else maps[BODY : AXIS + 1]
    if displaced:
        near = np.abs(np.arange(SIDE) + 1j * np.arange(SIDE)[:, None] - start) < 0.35 * RING_PX
        body, axis = body + near * maps[BODY], axis + near * maps[AXIS]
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
    support = support[(from_floor > fading) & (np.arange(len(skeleton)) > 2)]
    short = 0.0 if arrived else max(from_floor[-1] - fading, 0.0)
    weakest = float(support.min(initial=1.0))
    if short or is_thick:
        rest = max(from_floor[-1], 0.0) if is_thick else short + STEP_PX
        onwards = np.exp(1j * np.angle(floor.centre - skeleton[-1])) * np.linspace(0, rest, 8)
        weakest = min(weakest, float(_support(shown, skeleton[-1] + onwards).min()) ** (1 if short else 0.5))
    unsupported = max(longest_run(support < 0.5) * STEP_PX, short) / RING_PX
    if short and not displaced:  # a broken end is round, and its middle is a half width back
        ends = np.abs(skeleton - skeleton[-1])
        halves = np.minimum(halves, np.maximum(ends + 0.6 * halves.max() * (ends < halves), halves * (ends >= halves)))
    state: State = "displaced" if displaced else "broken" if weakest < recipe.broken_support else "intact"
    contour = outline(skeleton, halves)
    skeleton, halves = even_steps(skeleton, STEP_PX, halves)
    evidence_of_wire = (0.0, None) if displaced else (unsupported, weakest)
    return Trace(
        (skeleton - MIDDLE) / RING_PX, halves / RING_PX, (contour - MIDDLE) / RING_PX, state, *evidence_of_wire
    )


def trace_by_net(image: Array, ring: Circle, recipe: ConnectorRecipe) -> Traced:
    """Where one look leaves doubt, the mean of four decides: a wire is the same in a mirror, and a quirk is not."""
    traced = _trace(maps := mark(crop := ring.crop(image, SIDE, RING_PX)), recipe)
    is_plain = not any(UNSURE[0] < (wire.support or 0) < UNSURE[1] for wire in traced.wires)
    if is_plain and not traced.doubts and not traced.unsure_starts:
        return traced
    mirrored = [mark(crop[::y, ::x])[:, ::y, ::x] for y, x in ((1, -1), (-1, 1), (-1, -1))]
    return _trace(np.mean([maps, *mirrored], axis=0), recipe)


def _trace(maps: Array, recipe: ConnectorRecipe) -> Traced:
    stages = {"wires": maps[BODY] + maps[DISPLACED_BODY], "their axes": maps[AXIS] + maps[DISPLACED_AXIS]}
    if (floor := _floor(maps[FLOOR])) is None:
        return Traced([], None, ["The floor of the bore cannot be seen. Is the whole ring in view?"], stages)
    endpoints = _endpoints(stages["their axes"])
    covered = cv2.dilate(maps[DISPLACED_BODY], np.ones((7, 7), np.uint8)) if maps[DISPLACED_BODY].max() > 0.2 else None
    wires = [_follow(maps, covered, ray, floor, recipe) for ray, level in endpoints if level >= SURE_START]
    doubts = []

    unexplained = (stages["wires"] > 0.5).astype(np.uint8)
    for wire in wires:
        points = np.round(np.column_stack([wire.contour.real, wire.contour.imag]) * RING_PX + MIDDLE.real).astype(
            np.int32
        )
        cv2.polylines(cv2.fillPoly(unexplained, [points], (0,)), [points], True, (0,), 5)
    inside = cv2.circle(np.zeros_like(unexplained), (SIDE // 2, SIDE // 2), int(0.85 * RING_PX), (1,), -1)
    bore = cv2.circle(np.zeros_like(unexplained), (SIDE // 2, SIDE // 2), int(0.7 * RING_PX), (1,), -1) > 0
    cv2.circle(inside, (round(floor.centre.real), round(floor.centre.imag)), int(floor.radius + FADING_PX), (0,), -1)
    if np.count_nonzero(unexplained & inside) > STRAY_PX:
        doubts.append("There is wire in the bore that does not belong to any wire from the ring.")
    bent_px = maps[DISPLACED_BODY].sum(where=(maps[DISPLACED_BODY] > 0.1) & bore)
    if bent_px > BENT_PX and not any(wire.state == "displaced" for wire in wires):
        doubts.append("A wire may be bent across the bore.")
    return Traced(
        wires,
        Circle((floor.centre - MIDDLE) / RING_PX, floor.radius / RING_PX),
        doubts,
        stages,
        len(endpoints) - len(wires),
    )
