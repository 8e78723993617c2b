"""Where to go: along the weld's trail, and through each junction as the route says."""

import cmath
import math

import numpy as np

from flawline.weld.recipe import WeldRecipe
from flawline.weld.steering.branches import BranchFinder
from flawline.weld.steering.controller import Controller
from flawline.weld.steering.monitors.weld import WeldMonitor
from flawline.weld.steering.route import Route
from flawline.weld.steering.scene import Scene
from flawline.weld.steering.stop import Stop, to_the_side
from flawline.weld.steering.trail import Line, Trail
from flawline.weld.travel.pose import Pose

JUNCTION_WIDTHS = 2.5  # of the bead: how far a junction may hide it
BRANCH_MM = 15.0  # of a branch that may be driven before it is measured, for that much of it has been mapped
CORNER_OFFSET_MM = 20.0  # to start further from a fillet may be to steer into a wall
ARRIVED_MM, ARRIVED_TURN = 0.1, math.radians(2)
NO_WELD = Stop("weld_lost", "No weld is in sight.")


class Navigator:
    """Of its poses, `then` is that of the newest frame, and `now` has the commands since."""

    def __init__(self, recipe: WeldRecipe, speed_mm_s: float, px_mm: float) -> None:
        self._recipe, self._speed, self._controller = recipe, speed_mm_s, Controller(recipe, speed_mm_s)
        self._trail, self._route = Trail(), Route(recipe.route)
        self.weld, self.branches = WeldMonitor(recipe.joint), BranchFinder(px_mm)
        self.is_turning, self._turned_at_mm = False, -math.inf

    def _begin_weld(self, trail: list[complex]) -> None:
        self._trail.restart(trail)
        self._controller.reset()
        self.weld.forget()
        self.branches.reset()
        self.leave_junction()

    def leave_junction(self) -> None:
        self._route.leave()
        self.is_turning, self._turned_at_mm = False, -math.inf

    def wait(self, scene: Scene, then: Pose) -> Stop | None:
        """While stopped. The robot may be moved by hand meanwhile, so nothing is kept of the weld before."""
        self._begin_weld([])
        if not (self.weld.see(scene.weld, None, 0.0, False) and scene.weld):
            return self.weld.doubt() if scene.weld else NO_WELD
        self._trail.add(then.to_world(scene.weld.middle), then)
        beside_mm = scene.weld.middle.imag
        if self._recipe.joint == "fillet" and abs(beside_mm - self._recipe.weld_offset_mm) > CORNER_OFFSET_MM:
            return Stop("off_weld", f"The fillet lies {to_the_side(beside_mm)}. Move the robot, or set weld_offset_mm.")
        return None

    def watch(self, scene: Scene, then: Pose, ahead_mm: float, sweep_mm: float, lift_mm: float | None) -> Stop | None:
        """Add to the weld's trail, and look out for a junction. The stripe lies `ahead_mm` before the robot."""
        if not (line := self._trail.line(then, ahead_mm)) or not (weld := self.weld.usual):
            return NO_WELD
        found, route = None, self._route
        if self._recipe.joint == "butt":
            expected = weld._replace(middle=complex(ahead_mm, line.offset_mm))
            found = self.branches.update(scene, expected, then, sweep_mm, lift_mm)
        in_junction = self.branches.is_open
        if self.weld.see(scene.weld, line.offset_mm, sweep_mm, in_junction) and scene.weld and not route.leaves_weld:
            # A junction distorts the weld; but misaligned plates look like one, with the weld still in sight.
            if not in_junction or self.branches.is_long(then):
                self._trail.add(then.to_world(scene.weld.middle), then)
            if route.action and not in_junction:
                route.leave()
        return route.meet(found, then, line, ahead_mm) if found else route.foresee(scene.crossing, weld, then, line)

    def go_on(self, now: Pose) -> Stop | None:
        """Along the weld; or as far as the junction, up to which it has been seen."""
        if not (line := self._trail.line(now)) or not (weld := self.weld.usual):
            return NO_WELD
        if self._route.leaves_weld:
            has_arrived = self.to_junction_mm(now) <= ARRIVED_MM
            if has_arrived and self._route.action == "stop":
                return Stop("route_end", "The route ends here.")
            self.is_turning = has_arrived
            return None
        has_turned = now.gone_mm - self._turned_at_mm < 2 * BRANCH_MM
        is_hidden = self.branches.is_open or self._route.action
        hidden_mm = JUNCTION_WIDTHS * weld.width_mm if is_hidden else BRANCH_MM * has_turned
        offset_mm = line.offset_mm - self._recipe.weld_offset_mm if self._trail.reaches(now) else None
        stop = self.weld.check(hidden_mm, offset_mm)
        if stop and stop.code == "weld_lost" and has_turned:
            return Stop("turn_failed", "The turn failed: no weld came into sight.")
        return stop

    def turn(self, scene: Scene, then: Pose, ahead_mm: float) -> None:
        """On the spot, until the branch lies straight ahead."""
        route = self._route
        if scene.weld:
            route.aim(then.to_world(scene.weld.middle))
        if abs(self._still_to_turn(then)) < ARRIVED_TURN and route.junction is not None:
            self._begin_weld((route.junction + np.arange(-20, ahead_mm, 1.5) * cmath.rect(1, route.heading)).tolist())
            self._turned_at_mm = then.gone_mm

    def _still_to_turn(self, pose: Pose) -> float:
        """A robot wanders as it turns, so it ends aimed back at the branch."""
        route = self._route
        off_mm = 0.0 if route.junction is None else ((route.junction - pose.place) / cmath.rect(1, route.heading)).imag
        return route.heading + self._controller.approach(off_mm) - pose.heading

    def to_junction_mm(self, now: Pose) -> float:
        return math.inf if self._route.junction is None else now.to_robot(self._route.junction).real

    def line(self, now: Pose) -> Line | None:
        return None if self.is_turning else self._trail.line(now)

    def command(self, now: Pose, line: Line | None, drift: float, frame_s: float) -> tuple[float, float]:
        """The speed, and the turn rate in radians. It slows for a junction, so that no frame's step goes past it."""
        if self.is_turning:
            return 0.0, self._controller.turn_on_spot(self._still_to_turn(now), frame_s)
        if not line:
            return 0.0, 0.0
        room_mm = max(self.to_junction_mm(now), ARRIVED_MM) if self._route.leaves_weld else math.inf
        speed = min(self._speed, room_mm / frame_s)
        return speed, speed * self._controller.bend(line, drift, now.gone_mm)
