"""Each wire as the straight chord that it should be, from its elbow under the ring to its foot on the floor.

A straight line stays one in the picture, and the nearness of its points falls evenly along it. That gives every
point's depth, and lets wires be compared whatever the lens's offset.
"""

import cmath
from dataclasses import dataclass
from statistics import median

import numpy as np

from flawline.arrays import Array
from flawline.connector.tracing.trace import Bore, Trace, Traced

STATIONS = np.linspace(0.15, 0.7, 8)  # shares of a chord's length in the picture, at which wires are compared


@dataclass(frozen=True)
class Chord:
    elbow: complex
    foot: complex
    depth_ratio: float

    def along(self, points: Array) -> Array:
        """The share of its length in the picture, and as the imaginary part the distance to its side, in radii."""
        way = self.foot - self.elbow
        placed = (points - self.elbow) * (abs(way) / way)
        return np.asarray(placed.real / abs(way) + 1j * placed.imag)

    def nearness(self, shares: Array) -> Array:
        """The ring's distance from the lens, over that of the points at those shares of its length."""
        return np.asarray(1 - np.clip(shares, 0, 1) * (1 - 1 / self.depth_ratio))

    def depth_share(self, point: complex) -> float:
        return float(1 / self.nearness(self.along(np.array(point)).real) - 1) / (self.depth_ratio - 1)


class Course:
    """A traced wire beside its chord."""

    def __init__(self, trace: Trace, chord: Chord) -> None:
        placed = chord.along(trace.skeleton)
        self._shares, self._nearness = np.maximum.accumulate(placed.real), chord.nearness(placed.real)
        self.aside, self.radii = placed.imag, trace.half_widths / self._nearness

    def profile(self, values: Array) -> Array:
        """Values that go with the wire's points, at the STATIONS."""
        return np.asarray(np.interp(STATIONS, self._shares, values))

    def radius(self) -> float:
        """The wire's own, from where it is widest in the picture."""
        return float(median(self.radii[self._nearness >= min(self._nearness.max(), 0.65)].tolist()))


def wall_radius(traced: Traced) -> float:
    """From the bore's axis to that of a wire against its wall."""
    return traced.bore.mouth - median(trace.seat_half_width for trace in traced.wires)


def _turn(trace: Trace, end: complex, bore: Bore) -> complex:
    return cmath.rect(1, cmath.phase(end - bore.floor.centre) - trace.seat)


def twist_of(traced: Traced) -> float | None:
    """In radians, from the wires whose feet show."""
    turns = [_turn(trace, trace.foot, traced.bore) for trace in traced.wires if trace.foot is not None]
    if not turns:
        return None
    mean = sum(turns)
    return cmath.phase(mean) + median(cmath.phase(turn * mean.conjugate()) for turn in turns)


def chords_of(traced: Traced) -> list[Chord]:
    if not traced.wires:
        return []
    bore, wall, twist = traced.bore, wall_radius(traced), twist_of(traced)
    if twist is None:
        twist = cmath.phase(sum(_turn(trace, trace.skeleton[-1], bore) for trace in traced.wires))
    return [
        Chord(
            cmath.rect(wall, trace.seat),
            bore.floor.centre + cmath.rect(wall / bore.depth_ratio, trace.seat + twist),
            bore.depth_ratio,
        )
        for trace in traced.wires
    ]
