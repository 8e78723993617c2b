"""What the tracker says of one frame."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from flawline.arrays import Array
from flawline.weld.record import Junction
from flawline.weld.stripes.profile import Profile
from flawline.weld.tracking.motion import Motion

State = Literal["measured", "predicted", "none"]


class Weld(NamedTuple):
    """The weld under one stripe. Toe A is the left or the upper one. The fields are the columns of frames.csv."""

    stripe: str
    state: State = "none"
    toe_a_x_px: float | None = None
    toe_a_y_px: float | None = None
    toe_b_x_px: float | None = None
    toe_b_y_px: float | None = None
    width_mm: float | None = None
    height_mm: float | None = None
    depth_mm: float | None = None
    offset_mm: float | None = None
    width_px: float | None = None
    bulge_px: float | None = None
    offset_px: float | None = None
    confidence: float | None = None
    leg_a_mm: float | None = None
    leg_b_mm: float | None = None
    throat_mm: float | None = None

    def toes_px(self) -> Array:
        """(2, 2): x and y of toe A, then of toe B. NaN where there is no weld."""
        return np.array([[self.toe_a_x_px, self.toe_a_y_px], [self.toe_b_x_px, self.toe_b_y_px]], float)


@dataclass(slots=True)
class Reading:
    frame: int
    time_s: float | None
    horizontal: Weld
    vertical: Weld
    profiles: list[Profile | None]
    """The horizontal and the vertical stripe, where they were seen."""
    motion: Motion = "moved"
    """Since the last frames, by the stripe's own look."""
    travel_mm: float = 0.0
    """Since the last frame. Without distances it is a guess, which tells spatter from a bead and measures nothing."""
    junction: Junction | None = None
    """Set once for each junction, on the frame at which it has been passed."""
    in_junction: bool = False
    """The plate beside the weld stands up, as it does while a junction passes."""
    distance_mm: float | None = None
    """How far the robot has gone, by odometry, a stated speed or the plate's texture."""
    has_leapt: bool = False
    """That texture is clear before this frame and after it, and does not lead from the one to the other."""

    @property
    def welds(self) -> tuple[Weld, Weld]:
        return self.horizontal, self.vertical
