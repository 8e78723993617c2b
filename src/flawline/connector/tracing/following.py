"""From the net's marks to each wire's course and evidence."""

import cmath
import math
from dataclasses import replace

import cv2
import numpy as np

from flawline.arrays import Array, longest_run
from flawline.connector.locating.circle import Circle, look_up
from flawline.connector.locating.pose import ELBOW, MIDDLE, RING_PX, SIDE
from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.tracing.beam_search import cross_sections, outline, trace
from flawline.connector.tracing.curves import SIDES, even_steps, length, smooth, tangents
from flawline.connector.tracing.frame import Frame, peaks_of
from flawline.connector.tracing.net import Look, fine
from flawline.connector.tracing.suspects import LEAST_EVIDENCE, find_suspects
from flawline.connector.tracing.trace import Bore, Suspect, Trace, Traced
from flawline.connector.tracing.visibility import in_least_contrasts, last_shown, shows_in

STEP_PX = 1.5
START = 0.96  # of the ring's radius in the view: seats are looked for here, where even a stub shows
SURE_SEAT, DOUBTFUL_SEAT = 0.5, 0.2
LONGEST_GAP = 9  # steps
BODY_SHARE = 0.25  # of a wire's support comes from its body, and the rest from there being no sign of a break
RARER = 0.45  # on the odds of a break, since the net was trained where one wire in five had one
PLAIN = 0.85  # evidence at which a wire is plainly there. Where a picture shows nothing, the net gives less
MIN_WIDTH_PX = 2.0  # in the picture. Of a thinner wire the net's marks are guesses
FOOT_ASIDE, FOOT_AHEAD = 0.04, 0.25  # radii by which a wire's foot may lie off its end
OUTLINE_PX = 100.0  # to a radius, for the kernel that draws an outline
SEAT_RAYS = np.exp(2j * np.pi * np.arange(360) / 360)
SEAT_PLACES = MIDDLE + RING_PX * np.outer(START + np.array([-0.06, -0.03, 0, 0.03]), SEAT_RAYS)
NEAR_RAYS = (np.arange(360) + np.arange(-4, 5)[:, None]) % 360


def _seats(axes: Array) -> list[tuple[complex, float]]:
    """The direction from the centre of each peak round the ring, and its height."""
    across = look_up(axes, SEAT_PLACES)
    level = across[1:].mean(axis=0)
    highest = level[NEAR_RAYS].argmax(axis=0) == 4
    best = across.max(axis=0)  # in a groove as dark as itself, a wire shows only as it leaves the ring
    return [(complex(SEAT_RAYS[i]), float(best[i])) for i in np.flatnonzero(highest & (level > DOUBTFUL_SEAT))]


def _support(body: Array, line: Array) -> Array:
    """The evidence along a line, which may run a pixel beside a thin wire."""
    return np.asarray(look_up(body, line + SIDES * tangents(line)).max(axis=0))


def _is_displaced(look: Look, ray: complex, floor: Circle) -> bool:
    """It is if most of it looks so: its start need not show it."""
    shapes, start = look.shapes, MIDDLE + START * RING_PX * ray
    path, _ = trace(
        shapes.axis + shapes.displaced_axis, start, -STEP_PX * ray, 22, 0.25, 1.0, floor.centre, floor.radius
    )
    return bool(look_up(shapes.displaced_body - shapes.body, path[len(path) // 3 :]).mean() > 0)


def _foot(skeleton: Array, feet: Array) -> complex | None:
    """The mark on the floor that the wire runs on to."""
    way = skeleton[-1] - skeleton[max(len(skeleton) - 10, 0)]
    off = (feet - skeleton[-1]) * way.conjugate() / (abs(way) + 1e-9)
    misfit = np.abs(off.imag) + 0.1 * np.abs(off.real)
    fits = (np.abs(off.imag) < FOOT_ASIDE) & (off.real > -FOOT_ASIDE) & (off.real < FOOT_AHEAD)
    return complex(feet[fits][misfit[fits].argmin()]) if fits.any() else None


def _path(body: Array, axis: Array, ray: complex, floor: Circle, may_cross: bool) -> tuple[Array, bool]:
    """In the view, from the ring's middle inwards; and whether it comes to the floor."""
    start, evidence = MIDDLE + START * RING_PX * ray, cv2.addWeighted(axis, 0.75, body, 0.25, 0)
    reach = 0.0 if may_cross else floor.radius + 1.0
    path, has_arrived = trace(evidence, start, -STEP_PX * ray, 130, 0.2, 1.0, floor.centre, reach)
    empty = np.convolve(look_up(body, path) < 0.2, np.ones(LONGEST_GAP), "valid") == LONGEST_GAP
    if empty.any() and len(path) > LONGEST_GAP:  # what lies beyond so long a gap may be another wire
        path, has_arrived = path[: max(int(empty.argmax()), 1)], False
    return np.append(start + STEP_PX * ray * np.arange(2, 0, -1), path), has_arrived


def _ribbon(frame: Frame, body: Array, path: Array) -> tuple[Array, Array, Array]:
    """The skeleton and the half widths in radii, and the half widths in the view."""
    middles, halves = cross_sections(body, smooth(path, 3.0), 0.22 * RING_PX)
    line, seen = smooth(middles, 3.0), np.flatnonzero(halves)
    halves = np.interp(np.arange(len(halves)), seen, halves[seen]) if len(seen) else halves + 1
    skeleton, left, right = frame.radii(line + SIDES * (tangents(line) * halves))
    return skeleton, np.abs(((left - right) / tangents(skeleton)).imag) / 2, halves


def _displaced_marks(look: Look, ray: complex) -> tuple[Array, Array]:
    """Its body and its axis. Near the ring it may be marked as a wire in its place."""
    shapes, pixels = look.shapes, np.arange(SIDE) + 1j * np.arange(SIDE)[:, None]
    near = np.abs(pixels - MIDDLE - START * RING_PX * ray) < 0.3 * RING_PX
    return shapes.displaced_body + near * shapes.body, shapes.displaced_axis + near * shapes.axis


def _follow(frame: Frame, ray: complex, floor: Circle, feet: Array, is_displaced: bool) -> Trace:
    """`floor` is in pixels of the view. The wire's support is that of its body alone, so far."""
    look, bore = frame.look, frame.bore
    body, axis = _displaced_marks(look, ray) if is_displaced else (look.shapes.body, look.shapes.axis)
    path, has_arrived = _path(body, axis, ray, floor, is_displaced)
    skeleton, half_widths, halves_px = _ribbon(frame, body, path)
    if not has_arrived and not is_displaced:  # a broken end is round, and its middle is a half width back
        ends = np.abs(skeleton - skeleton[-1])
        half_widths = np.where(ends < half_widths, np.minimum(half_widths, ends + 0.6 * half_widths.max()), half_widths)

    foot = _foot(skeleton, feet) if has_arrived else None
    course = np.append(skeleton, [] if foot is None else skeleton[-1] + (foot - skeleton[-1]) / 7 * np.arange(1, 8))
    in_view, own = frame.pixels(course), np.minimum(np.arange(len(course)), len(skeleton) - 1)
    support, is_wide = _support(body, in_view), 2 * half_widths[own] * bore.ring.radius >= MIN_WIDTH_PX
    is_shown = (support >= PLAIN) & is_wide & shows_in(frame.light, in_view, halves_px[own])
    last = last_shown(is_shown | (np.abs(course) > ELBOW))  # on the ring, it may be as bright as that

    contour = outline(skeleton * OUTLINE_PX, half_widths * OUTLINE_PX) / OUTLINE_PX
    even, even_halves = even_steps(skeleton, 0.02, half_widths)
    outlined = Trace(
        even, even_halves, contour, "intact", cmath.phase(skeleton[1:4].mean()), complex(course[last]), foot
    )
    if is_displaced:
        return replace(outlined, state="displaced")
    on_wall = support[2 : len(skeleton)]
    short = 0.0 if has_arrived else abs(skeleton[-1] - bore.floor.centre) - bore.floor.radius
    return replace(
        outlined,
        unsupported=max(longest_run(on_wall < 0.5) * length(skeleton) / (len(skeleton) - 1), short),
        support=float(on_wall.min()) * has_arrived,
        weakest_at=complex(course[2 + on_wall.argmin()] if has_arrived else skeleton[-1]),
    )


def _strongest(frame: Frame, wires: list[Trace], marks: Array) -> list[tuple[float, complex]]:
    """For each wire, the highest of the marks that lie nearer to it than to any other, and its place."""
    strongest, (cells, heights) = [(0.0, 0j)] * len(wires), peaks_of(marks, LEAST_EVIDENCE)
    if not len(cells):
        return strongest
    places = frame.radii(fine(cells))
    floor = frame.bore.floor.centre  # a wire that stops short owns the way on from its end
    courses = [
        np.append(each.skeleton, np.linspace(each.skeleton[-1], floor, 12)[:9]) if each.support == 0 else each.skeleton
        for each in wires
    ]
    apart = [np.abs(course[:, None] - places).min(axis=0) for course in courses]
    for height, place, nearest in zip(heights.tolist(), places.tolist(), np.argmin(apart, axis=0), strict=True):
        if height > strongest[nearest][0]:
            strongest[nearest] = height, place
    return strongest


def _weighed(frame: Frame, wires: list[Trace], recipe: ConnectorRecipe) -> list[Trace]:
    signs, weighed = frame.look.signs, []
    for wire, (broken, place), (odd, _) in zip(
        wires, _strongest(frame, wires, signs.broken), _strongest(frame, wires, signs.odd), strict=True
    ):
        if wire.support is not None:
            broken = RARER * broken / (1 - broken + RARER * broken)
            support = BODY_SHARE * wire.support + (1 - BODY_SHARE) * (1 - broken)
            wire = replace(wire, oddness=odd, support=support, weakest_at=place if broken > 0.1 else wire.weakest_at)
            wire = replace(wire, state="broken") if support < recipe.broken_support else wire
        weighed.append(wire)
    return weighed


def follow_wires(look: Look, bore: Bore, recipe: ConnectorRecipe) -> Traced:
    frame, shapes, signs = Frame(look, bore, in_least_contrasts(look.view)), look.shapes, look.signs
    rim = frame.pixels(bore.floor.centre + bore.floor.radius * SEAT_RAYS[::30])
    floor = Circle(complex(rim.mean()), float(np.abs(rim - rim.mean()).mean()))
    seats, feet = _seats(shapes.axis + shapes.displaced_axis), frame.radii(fine(peaks_of(signs.foot, 0.3)[0]))
    has_displaced = bool(shapes.displaced_body.max() > 0.3)
    sure = [ray for ray, level in seats if level >= SURE_SEAT]
    wires = [_follow(frame, ray, floor, feet, has_displaced and _is_displaced(look, ray, floor)) for ray in sure]
    wires = sorted(_weighed(frame, wires, recipe) if wires else [], key=lambda wire: wire.seat % math.tau)
    suspects = [
        *(Suspect("wire_uncertain", level, np.array([0.95 * ray])) for ray, level in seats if level < SURE_SEAT),
        *find_suspects(frame, wires, floor),
    ]
    stages = {"wires": shapes.body + shapes.displaced_body, "their axes": shapes.axis + shapes.displaced_axis}
    return Traced(bore, wires, suspects, stages)
