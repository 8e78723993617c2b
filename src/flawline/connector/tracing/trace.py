"""What every tracing stage yields. Points are complex, in ring radii from the ring's centre."""

from dataclasses import dataclass, field

from flawline.arrays import Array
from flawline.connector.locating.ring import Circle
from flawline.connector.record import State


@dataclass(frozen=True)
class Trace:
    skeleton: Array
    """From the outer ring inwards, at even steps."""
    half_widths: Array
    contour: Array
    state: State
    unsupported: float = 0.0
    """The longest stretch without evidence, in ring radii."""
    support: float | None = None
    """The least evidence anywhere along it, 0..1."""


@dataclass(frozen=True)
class Traced:
    wires: list[Trace]
    floor: Circle | None
    doubts: list[str] = field(default_factory=list)
    stages: dict[str, Array] = field(default_factory=dict)
    """A grey picture of each stage's result, 0..1, on a crop round the ring."""
    unsure_starts: int = 0
    """Marks on the ring that may or may not be wires."""
