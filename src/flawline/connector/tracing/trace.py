"""What every tracing stage yields. Points are complex, in ring radii from the ring's centre."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from flawline.arrays import Array
from flawline.connector.locating.circle import Circle
from flawline.connector.locating.pose import Pose
from flawline.connector.record import State


@dataclass(frozen=True)
class Bore:
    ring: Circle
    """In px. The rest is in its radii."""
    floor: Circle
    mouth: float = 0.9
    """The ring's inner edge."""
    out_of_round: float | None = None
    """The ring's greatest radius less its least."""

    @property
    def depth_ratio(self) -> float:
        """The floor's distance from the lens, over the ring's."""
        return max(self.mouth / self.floor.radius, 1.25)

    @property
    def lens(self) -> complex:
        return self.floor.centre / (1 - 1 / self.depth_ratio)

    @property
    def pose(self) -> Pose:
        return Pose(self.ring, self.lens)


@dataclass(frozen=True)
class Trace:
    skeleton: Array
    """From the outer ring inwards, at even steps."""
    half_widths: Array
    contour: Array
    state: State
    seat: float
    """The angle at which it crosses the ring."""
    followed_to: complex
    """How far it is plainly there."""
    foot: complex | None = None
    """Where it ends on the floor, if that shows."""
    unsupported: float = 0.0
    """The longest stretch without evidence, in ring radii."""
    support: float | None = None
    """The least evidence anywhere along it, 0..1."""
    weakest_at: complex | None = None
    """Where that is."""
    oddness: float = 0.0
    """The evidence that it is unlike the other wires, 0..1."""

    @property
    def seat_half_width(self) -> float:
        return fmean(self.half_widths[:5].tolist())


class Suspect(NamedTuple):
    """Something that is no sound part of a socket."""

    code: str
    evidence: float
    points: Array


@dataclass(frozen=True)
class Traced:
    bore: Bore
    wires: list[Trace]
    """In order of angle."""
    suspects: Sequence[Suspect] = ()
    stages: dict[str, Array] = field(default_factory=dict)
    """A grey picture of each stage's result, 0..1, on a crop round the ring."""
