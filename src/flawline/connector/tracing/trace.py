"""What every tracing stage yields. Points are complex, in ring radii from the ring's centre."""

from collections.abc import Sequence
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
    weakest_at: complex | None = None
    """Where that is."""
    judged_share: float = 1.0
    """Of its length. A stretch that is faint, or fades into the floor, proves nothing."""


@dataclass(frozen=True)
class Traced:
    wires: list[Trace]
    floor: Circle | None
    stages: dict[str, Array] = field(default_factory=dict)
    """A grey picture of each stage's result, 0..1, on a crop round the ring."""
    unsure_starts: Sequence[complex] = ()
    """Marks on the ring that may or may not be wires."""
    stray: Sequence[complex] = ()
    """Wire in the bore that belongs to no traced one."""
    maybe_displaced: Sequence[complex] = ()
    """What looks like a displaced wire, where none was traced."""

    @property
    def leaves_doubt(self) -> bool:
        return self.floor is None or bool(self.unsure_starts or self.stray or self.maybe_displaced)
