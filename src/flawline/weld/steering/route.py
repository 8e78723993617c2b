"""What to do at each junction, and how far there is still to go in it."""

import cmath
import math
from collections import deque
from collections.abc import Iterable
from typing import Literal

from flawline.weld.steering.branches import Branches
from flawline.weld.steering.scene import Sighting
from flawline.weld.steering.stop import Stop
from flawline.weld.steering.trail import Line
from flawline.weld.travel.pose import Pose

Action = Literal["straight", "left", "right", "stop"]
MIN_TURN, MAX_TURN = math.radians(30), math.radians(150)
SIGHTINGS = 10  # of a weld under the other stripe, after which a junction must come
ASKEW = math.radians(10)  # of a branch from where its first stretch pointed


class Route:
    def __init__(self, actions: Iterable[Action]) -> None:
        self._actions = deque(actions)
        self.leave()

    def leave(self) -> None:
        """The junction has been taken, or the robot has been stopped in it."""
        self.action: Action | None = None
        self.junction: complex | None = None
        """On the map."""
        self.heading = 0.0
        """Of the branch to turn on to."""
        self._sightings = 0

    @property
    def leaves_weld(self) -> bool:
        return self.action in ("left", "right", "stop")

    def foresee(self, crossing: Sighting | None, weld: Sighting, then: Pose, line: Line) -> Stop | None:
        """The stripe along the weld shows a branch long before the other one. `line` is the weld at that one."""
        if self.action:
            return None
        ahead_mm = crossing.middle.real - weld.middle.real if crossing else 0.0
        beside_mm = line.offset_mm + line.heading * ahead_mm
        # That stripe also meets the followed weld, at a slant, when the robot is off it.
        if crossing and ahead_mm > 0 and abs(crossing.middle.imag - beside_mm) > weld.width_mm:
            self.junction, self._sightings = (
                then.to_world(complex(crossing.middle.real, beside_mm)),
                self._sightings + 1,
            )
        elif self.junction is not None and then.to_robot(self.junction).real < 0:
            was_sure = self._sightings >= SIGHTINGS
            self.leave()
            if was_sure:
                return Stop("junction_unclear", "Another weld crosses here, and the junction could not be made out.")
        return None

    def meet(self, found: Branches, then: Pose, line: Line, ahead_mm: float) -> Stop | None:
        branches = [each for each in (found.left, found.right) if each]
        if steep := next((each for each in branches if not each.is_a_weld()), None):
            return Stop(
                "obstacle", f"Something {steep.height_mm:.0f} mm high lies across the way, and is too steep for a weld."
            )
        if self.leaves_weld:
            return Stop("junction_unclear", "A second junction follows too closely.")
        if not self._actions:
            return Stop("junction_unplanned", "There is a junction, and the route does not say what to do.")
        action = self._actions.popleft()
        branch = {"left": found.left, "right": found.right}.get(action, branches[0])
        angle = math.remainder(branch.heading - then.heading - line.heading, math.tau) if branch else 0.0
        if not branch or (
            not found.goes_on if action == "straight" else not MIN_TURN < abs(angle) < MAX_TURN and action != "stop"
        ):
            return Stop("no_such_branch", f"The route says {action}, and no weld goes that way.")
        start, way = then.to_world(complex(ahead_mm, line.offset_mm)), cmath.rect(1, then.heading + line.heading)
        off = (branch.place - start) / way
        self.action, self.heading = action, then.heading + line.heading + angle
        self.junction = start + way * (off.real - off.imag * math.cos(angle) / (math.sin(angle) or 1.0))
        return None

    def aim(self, point: complex) -> None:
        """In the turn the branch sweeps into sight, further from the junction than it was mapped."""
        assert self.junction is not None
        if abs(miss := math.remainder(cmath.phase(point - self.junction) - self.heading, math.tau)) < ASKEW:
            self.heading += miss / 3
