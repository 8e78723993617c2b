"""Is the profile ahead the weld that was being followed, within what a weld can change?"""

import math

from flawline.weld.grading.limits import Joint
from flawline.weld.steering.scene import Sighting
from flawline.weld.steering.stop import Stop

BLIND_MM = 5.0  # that may be driven without that weld in sight
SWELL, SLACK_MM = 1.5, 0.8  # a weld's width and height stay within this factor of their usual, and this much more
FULLEST, STEEPEST = 0.3, 0.45  # of a bead's height to its width: a bad one's, and none's. A hose has about 1
MEMORY_MM = 80.0
JUMP_MM = 6.0  # of the weld from its trail: further is something else
ASTRAY_MM = 10.0  # further off the weld than the robot has already been near it


def highest_mm(usual: Sighting) -> float:
    """That a weld may grow to. Excess metal is a fault to be found, and no reason to stop."""
    return max(SWELL * abs(usual.height_mm), FULLEST * usual.width_mm) + SLACK_MM


class WeldMonitor:
    def __init__(self, joint: Joint) -> None:
        self._joint = joint
        self.usual: Sighting | None = None
        """At its last place, with its sizes over the last stretch."""
        self.blind_mm = 0.0
        self._learnt, self._nearest_mm = 0, math.inf
        self._stranger: Stop | None = None

    def forget(self) -> None:
        """Another weld begins."""
        self.blind_mm, self._learnt, self._nearest_mm, self._stranger = 0.0, 0, math.inf, None

    def _unlike(self, seen: Sighting, beside_mm: float | None) -> str | None:
        sizes = (
            f"{seen.width_mm:.0f} mm wide and {abs(seen.height_mm):.1f} mm {'deep' if seen.height_mm < 0 else 'high'}"
        )
        if self._joint == "butt" and seen.height_mm > STEEPEST * seen.width_mm:
            return f"It is {sizes}, like a hose or a cable."
        if self._learnt and (usual := self.usual):
            narrow, wide = sorted((seen.width_mm, usual.width_mm))
            if wide > SWELL * narrow + SLACK_MM or seen.height_mm > highest_mm(usual):
                return f"It is {sizes}, where the weld was {usual.width_mm:.0f} and {abs(usual.height_mm):.1f}."
        if beside_mm is not None and (jump_mm := abs(seen.middle.imag - beside_mm)) > JUMP_MM:
            return f"It lies {jump_mm:.0f} mm beside the weld's line."
        return None

    def see(self, seen: Sighting | None, beside_mm: float | None, sweep_mm: float, in_junction: bool) -> bool:
        """Whether this is the weld. `beside_mm` is where its trail leads. In a junction no size is learnt."""
        unlike = self._unlike(seen, beside_mm) if seen else None
        if not seen or unlike:
            self.blind_mm += sweep_mm
            if seen:
                self._stranger = Stop("not_the_weld", f"What lies ahead is not the weld. {unlike}", seen.place_px)
            return False
        self.blind_mm, self._stranger = 0.0, None
        if not in_junction:
            usual, self._learnt = self.usual or seen, self._learnt + 1
            rate = max(1 / self._learnt, min(sweep_mm / MEMORY_MM, 1.0))
            self.usual = seen._replace(
                width_mm=usual.width_mm + rate * (seen.width_mm - usual.width_mm),
                height_mm=usual.height_mm + rate * (seen.height_mm - usual.height_mm),
            )
        return True

    def doubt(self) -> Stop:
        """Why the weld is not in sight."""
        return self._stranger or Stop("weld_lost", "The weld is lost.")

    def check(self, hidden_mm: float, offset_mm: float | None) -> Stop | None:
        """`hidden_mm` is how far a junction is known to hide the weld. `offset_mm` is the robot's, if known."""
        if self.blind_mm > BLIND_MM + hidden_mm:
            return self.doubt()
        if offset_mm is None:
            return None
        self._nearest_mm = min(self._nearest_mm, abs(offset_mm))
        if abs(offset_mm) > self._nearest_mm + ASTRAY_MM:
            return Stop("off_weld", f"The robot has strayed {abs(offset_mm):.0f} mm from the weld.")
        return None
