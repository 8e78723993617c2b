"""Why the robot may not drive."""

from typing import Literal, NamedTuple

StopCode = Literal[
    "waiting",
    "operator",
    "shut_down",
    # The picture is live.
    "no_frame",
    "late_frames",
    "frozen",
    # The plate is where the mount says.
    "stripe_lost",
    "stand_off",
    # Nothing stands in the way.
    "obstacle",
    "plate_missing",
    # The profile ahead is the weld that was followed.
    "weld_lost",
    "not_the_weld",
    "off_weld",
    # The motion seen is the motion commanded.
    "motion_unseen",
    "motion_differs",
    # The route says what to do.
    "route_end",
    "junction_unplanned",
    "junction_unclear",
    "no_such_branch",
    "turn_failed",
]


class Stop(NamedTuple):
    code: StopCode
    reason: str
    place_px: tuple[float, float] | None = None
    """What in the frame it is about."""


def to_the_side(left_mm: float) -> str:
    return f"{abs(left_mm):.0f} mm to the {'right' if left_mm < 0 else 'left'}"
