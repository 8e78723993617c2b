"""What is sent to the robot. Its frame has x forward, y to the left and z up, from the point that it turns about."""

from typing import Literal, NamedTuple

from flawline.weld.steering.stop import StopCode

VALID_MS = 250


class Guidance(NamedTuple):
    seq: int
    command: Literal["drive", "stop"]
    speed_mm_s: float
    turn_deg_s: float
    """Positive to the left."""
    state: Literal["stopped", "following", "turning"]
    reason: str | None
    """Why it is stopped."""
    age_ms: float | None
    """Of the newest frame."""
    offset_mm: float | None
    """The weld lies this far to the left of the robot's origin."""
    heading_deg: float | None
    """It runs this much to the left of straight ahead."""
    stand_off_mm: float | None
    """Of the camera above the plate."""
    junction_mm: float | None
    """The next junction lies this far ahead of the origin."""
    work_ms: float | None = None
    """Since that frame was decoded, in a live run."""
    valid_ms: int = VALID_MS
    """Without a newer message by then, the robot must stop."""
    format: int = 1
    code: StopCode | None = None
    """Of the reason."""
