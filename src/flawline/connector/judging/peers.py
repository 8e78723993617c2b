"""A socket repeats round its axis, so each wire is held against the others in the same picture."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import ArrayLike

from flawline.arrays import Array
from flawline.connector.judging.chords import Chord, Course
from flawline.connector.judging.places import Places
from flawline.connector.locating.circle import look_up
from flawline.connector.locating.pose import CROP_MIDDLE, CROP_RING_PX
from flawline.connector.tracing.trace import Trace, Traced
from flawline.core.finding import Finding, Outcome

MIN_PEERS = 3
# A few sound simulated sockets in a hundred are past one of these.
MOST_ASIDE = 0.07  # radii
MOST_WIDTH = 0.2  # a log ratio
MOST_NEARER = 0.33  # a log ratio of the widths near the floor
MOST_HUE = 0.18  # a log ratio of two colours
MOST_ODDNESS = 0.6
OFF_AXIS = 1.5  # the limits on width grow by this share for each radius that the lens is off it


def _hue(trace: Trace, course: Course, crop: Array) -> Array:
    """Red and blue over green, at each station."""
    light = look_up(crop, CROP_MIDDLE + CROP_RING_PX * trace.skeleton).astype(np.float32)
    red, green, blue = np.log(np.maximum(light, 0) + (0.3 * cv2.mean(light)[0] + 1e-12)).T
    return np.array([course.profile(red - green), course.profile(blue - green)])


def _from_the_rest(values: ArrayLike) -> Array:
    wires = np.asarray(values)
    return np.asarray(wires - np.median(wires, axis=0))


def differences(
    traces: list[Trace], chords: list[Chord], crop: Array, lens: complex
) -> list[tuple[str, Array, float, str]]:
    """For each trait: what is said of a wire that differs in it, by how much each does, the limit and its unit."""
    courses, leeway = list(map(Course, traces, chords, strict=True)), 1 + OFF_AXIS * abs(lens)
    aside = _from_the_rest([each.profile(each.aside) for each in courses])
    width = _from_the_rest(np.log([each.radius() for each in courses]))
    nearer = _from_the_rest(np.log(np.mean([each.profile(each.radii)[-3:] for each in courses], axis=1)))
    hue = _from_the_rest([_hue(trace, course, crop) for trace, course in zip(traces, courses, strict=True)])
    return [
        (
            "takes another course than the others: is it kinked or slack?",
            np.abs(aside).max(axis=1),
            MOST_ASIDE,
            "radii",
        ),
        ("is thinner or thicker than the others.", np.abs(width), leeway * MOST_WIDTH, "log ratio"),
        ("has another colour than the others: is it corroded?", np.hypot(*hue.mean(axis=2).T), MOST_HUE, "log ratio"),
        ("looks unlike the others.", np.array([trace.oddness for trace in traces]), MOST_ODDNESS, "evidence"),
        (
            "does not narrow down the bore as the others do: is it slack or bent?",
            nearer,
            leeway * MOST_NEARER,
            "log taper",
        ),
    ]


def judge_peers(traced: Traced, chords: list[Chord], crop: Array, places: Places) -> Iterator[Finding]:
    whole = [index for index, trace in enumerate(traced.wires) if trace.state == "intact"]
    if len(whole) < MIN_PEERS:
        return
    traits = differences(
        [traced.wires[each] for each in whole], [chords[each] for each in whole], crop, traced.bore.lens
    )
    for row, index in enumerate(whole):
        text, values, limit, unit = max(traits, key=lambda trait: trait[1][row] / trait[2])
        if values[row] > limit:
            place, message = places.around(traced.wires[index].contour), f"Wire {index + 1} {text}"
            odd = Finding(code="wire_odd", outcome=Outcome.REVIEW, message=message, place=place, ids=[index + 1])
            yield odd.measured(round(values[row], 3), round(limit, 3), unit)
