"""Places and moves on the plate. Points are complex: x + iy, in mm. The robot's x is forward, and its y to the left."""

import cmath
from typing import NamedTuple

from flawline.sources.tables import odometry


class Move(NamedTuple):
    """In the robot's frame before it."""

    shift: complex = 0j
    turn: float = 0.0
    lift_mm: float = 0.0
    """Of the head, over the stripe."""

    @classmethod
    def on_arc(cls, distance_mm: float, turn: float) -> Move:
        return cls(cmath.rect(distance_mm, turn / 2), turn)

    def sweep_mm(self, ahead_mm: float) -> float:
        """How far it carries a point that lies so far ahead."""
        return abs(self.shift + 1j * self.turn * ahead_mm)

    def to(self, later: Move) -> Move:
        """From the end of this one to the end of a later one from the same start."""
        shift = (later.shift - self.shift) * cmath.exp(-1j * self.turn)
        return Move(shift, later.turn - self.turn, later.lift_mm - self.lift_mm)


class Travel(NamedTuple):
    """What the plate's texture says of one frame."""

    move: Move | None
    """Since the frame before; None if too little texture could be followed."""
    is_doubted: bool = False
    """The texture stands still, and the stripe looks as if on new metal."""


class Pose(NamedTuple):
    place: complex = 0j
    heading: float = 0.0
    gone_mm: float = 0.0
    """Forwards, less any way back."""

    def to_world(self, point: complex) -> complex:
        return self.place + point * cmath.exp(1j * self.heading)

    def to_robot(self, point: complex) -> complex:
        return (point - self.place) * cmath.exp(-1j * self.heading)

    def after(self, move: Move) -> Pose:
        return Pose(self.to_world(move.shift), self.heading + move.turn, self.gone_mm + move.shift.real)

    def as_odometry(self) -> odometry.Pose:
        return odometry.Pose(self.gone_mm, self.place.real, self.place.imag, self.heading)

    def move_to(self, later: Pose) -> Move:
        return Move(self.to_robot(later.place), later.heading - self.heading)
