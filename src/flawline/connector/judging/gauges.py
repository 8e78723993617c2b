"""A socket's sizes in mm and degrees, and their limits."""

import cmath
import math
from collections.abc import Iterator
from statistics import median

import numpy as np

from flawline.connector.judging.chords import Chord, Course, twist_of, wall_radius
from flawline.connector.judging.places import Places
from flawline.connector.judging.seats import ON_RING, gaps_of
from flawline.connector.recipe import ConnectorRecipe, Range
from flawline.connector.record import Gauges
from flawline.connector.tracing.trace import Traced
from flawline.core.finding import Finding, Outcome, Place, doubt
from flawline.core.wording import quantity


def gauge(traced: Traced, chords: list[Chord], ring_mm: float | None) -> Gauges:
    def in_mm(radii: float | None) -> float | None:
        return None if ring_mm is None or radii is None else round(radii * ring_mm / 2, 4)

    if not chords:
        return Gauges()
    radii = [Course(trace, chord).radius() for trace, chord in zip(traced.wires, chords, strict=True)]
    twist, clear = twist_of(traced), None
    if twist is not None and all(trace.state == "intact" for trace in traced.wires):
        clear = max(2 * (wall_radius(traced) * math.cos(twist / 2) - median(radii)), 0)  # half way down
    return Gauges(
        wire_diameters_mm=[in_mm(2 * radius) or 0 for radius in radii] if ring_mm else None,
        spacings_deg=np.degrees(gaps_of(traced.wires)).round(1).tolist(),
        twist_deg=None if twist is None else round(math.degrees(twist), 1),
        roundness_mm=in_mm(traced.bore.out_of_round),
        clear_bore_mm=in_mm(clear),
    )


def _held(name: str, value: float | None, limits: Range | None, unit: str, place: Place) -> Iterator[Finding]:
    if limits and value is None:
        yield doubt("gauge", f"{name} has limits, and could not be measured.", place)
    elif limits and value is not None and not limits[0] <= value <= limits[1]:
        side, limit = ("under", limits[0]) if value < limits[0] else ("past", limits[1])
        message = f"{name} is {quantity(value, unit)}, {side} the limit of {quantity(limit, unit)}."
        yield Finding(code="gauge", outcome=Outcome.REJECT, message=message, place=place).measured(value, limit, unit)


def judge_gauges(gauges: Gauges, traced: Traced, places: Places, recipe: ConnectorRecipe) -> Iterator[Finding]:
    for number, (trace, diameter) in enumerate(zip(traced.wires, gauges.wire_diameters_mm or (), strict=False), 1):
        if recipe.wire_diameter_limits_mm:
            yield from _held(
                f"The diameter of wire {number}",
                diameter,
                recipe.wire_diameter_limits_mm,
                "mm",
                places.around(trace.contour),
            )
    for number, (trace, spacing) in enumerate(zip(traced.wires, gauges.spacings_deg, strict=True), 1):
        if recipe.spacing_limits_deg:
            place = places.spot(*(cmath.rect(ON_RING, trace.seat + math.radians(turn)) for turn in (0, spacing)))
            yield from _held(f"The spacing after wire {number}", spacing, recipe.spacing_limits_deg, "deg", place)
    floor, roundness = traced.bore.floor, recipe.roundness_limit_mm
    twist, middle = (
        None if gauges.twist_deg is None else abs(gauges.twist_deg),
        places.around([floor.centre], 2 * floor.radius),
    )
    yield from _held("The twist", twist, recipe.twist_limits_deg, "deg", middle)
    yield from _held("The clear bore", gauges.clear_bore_mm, recipe.clear_bore_limits_mm, "mm", middle)
    yield from _held(
        "The ring's departure from round",
        gauges.roundness_mm,
        (0, roundness) if roundness else None,
        "mm",
        places.whole(),
    )
