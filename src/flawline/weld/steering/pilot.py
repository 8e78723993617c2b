"""`flawline.weld.Pilot`: follow the weld, take the route's turns, and stop at any doubt."""

import cmath
import math
from collections import deque
from typing import Literal

import numpy as np

from flawline.arrays import Array
from flawline.core.errors import InputError
from flawline.core.recipe import RecipeLike
from flawline.weld.candidates.triangulation import Optics, toes_in_space
from flawline.weld.record import Junction
from flawline.weld.steering.guidance import Guidance
from flawline.weld.steering.pid import Pid
from flawline.weld.steering.stillness import Stillness
from flawline.weld.steering.trail import DeadReckoning, Line, Pose, Trail
from flawline.weld.stripes.profile import STRIPES
from flawline.weld.tracker import RigLike, load_rig_and_recipe
from flawline.weld.tracking.reading import Reading

FASTEST_MM_S = 500.0
STALE_S = 0.2  # a frame this old, or this long unchanged, stops the robot
STILL_MM, RUN_UP_S = 3.0, 0.1  # of travel that must show in the picture, and for the motors to start
BLIND_MM = 5.0
JUNCTION_WIDTHS = 2.5  # of the bead: how far a junction may hide it
JUMP_MM = 6.0  # of the weld from its trail: further is something else
STEEPEST = math.radians(20)  # approach to the weld
MIN_TURN, MAX_TURN = math.radians(40), math.radians(135)
LOCK_FRAMES = 5
SETTLED_MM = 2.0  # within this the offset is summed


class Pilot:
    """Turns a Tracker's readings into guidance. It is stopped until `start`, and again after any stop.

    Args:
        rig: A rig with a [mount].
        max_speed_mm_s: The speed along the weld, which no message exceeds.
        recipe: A TOML file, a dictionary or a WeldRecipe.
        settings: Any key of the recipe, such as route=["left", "stop"].
    """

    def __init__(
        self, rig: RigLike = None, *, max_speed_mm_s: float, recipe: RecipeLike = None, **settings: object
    ) -> None:
        rig, self._recipe = load_rig_and_recipe(rig, recipe, **settings)
        if rig is None or rig.mount is None:
            raise InputError("Steering needs a rig with a [mount]. `flawline calibrate --drive` adds one.")
        if not 0 < max_speed_mm_s <= FASTEST_MM_S:
            raise InputError(
                f"The speed limit is {max_speed_mm_s:g} mm/s, and must be above 0 and within {FASTEST_MM_S:g}."
            )
        self._mount, self._speed = rig.mount, max_speed_mm_s
        self._optics = {STRIPES.index(name): Optics.of(rig, name) for name in rig.laser.planes}
        self._across = rig.stripe_across_travel()
        # Gains are per mm of travel, so that they hold at any speed. Both poles lie at -pace.
        pace, self._max_turn = 1.7 / self._recipe.settle_mm, math.radians(self._recipe.max_turn_deg_s)
        self._pid = Pid(pace**2, pace**3 / 8, 2 * pace, self._max_turn / max_speed_mm_s, pace**2)
        self._route, self._reckoning, self._trail = deque(self._recipe.route), DeadReckoning(), Trail()
        self._seen: deque[tuple[int, complex]] = deque(maxlen=1000)  # where the stripe lay in each frame
        self._junction: complex | None = None
        self._action: str | None = None
        self._turn_from, self._branch, self._seen_at_mm, self._before = 0.0, Trail(), 0.0, Pose()
        self._ahead_mm = self._width_mm = 0.0
        self._stand_off_mm: float | None = None
        self._taken_s, self._stillness = -math.inf, Stillness()
        self._locked = self._seq = self._crossings = 0
        self.state: Literal["stopped", "following", "turning"] = "stopped"
        self.reason: str | None = "Waiting for the operator."
        self.stops: list[str] = []

    def start(self, now_s: float) -> bool:
        """The operator's word. It is refused, and not remembered, unless the weld is in sight now."""
        if self.state == "stopped" and self._locked >= LOCK_FRAMES and now_s - self._taken_s < STALE_S:
            self.state, self.reason = "following", None
            self._stillness.expect_from(now_s + self._recipe.delay_s + RUN_UP_S)
            self._pid.reset()
        return self.state != "stopped"

    def stop(self, reason: str) -> None:
        if self.state != "stopped":
            self.state, self.reason = "stopped", reason
            self.stops = [*self.stops[-999:], reason]
            self._junction = self._action = None

    def tick(self, now_s: float) -> Guidance | None:
        """Call it while no frame comes. It gives *stop* once the last one is too old, and else nothing."""
        if now_s - self._taken_s >= STALE_S:
            self.stop("No new frame has come.")
        return self._message(now_s, None) if self.state == "stopped" else None

    def update(self, reading: Reading, frame: Array, now_s: float) -> Guidance:
        """`reading.time_s` is when the frame came, on the same clock as `now_s`."""
        if reading.time_s is None:
            raise InputError("Steering needs each frame's time_s.")
        if reading.time_s - self._taken_s > 1.5 * STALE_S:
            self.stop("No new frame has come.")
            self._locked = 0
        self._taken_s = reading.time_s
        self._stillness.see(frame, reading.time_s)
        if now_s - self._taken_s >= STALE_S:
            self.stop("The frames come late.")
        if now_s - self._stillness.same_since_s >= STALE_S - 1e-6:
            self.stop("The picture is frozen.")
        if now_s - self._stillness.alike_since_s >= max(STALE_S, STILL_MM / self._speed) - 1e-6:
            self.stop("The picture is frozen, or the robot has stalled.")

        then, now = self._reckoning.at(self._taken_s - self._recipe.delay_s), self._reckoning.at(now_s)
        middle = self._middle(reading, self._across)
        self._locked = 0 if middle is None else self._locked + 1
        if self.state == "turning":
            self._turn(middle, then, now)
        else:
            self._watch(reading, middle, then, now)
        return self._message(now_s, self._trail.line(now) if self.state != "turning" else None)

    def _middle(self, reading: Reading, axis: int) -> complex | None:
        if (weld := reading.welds[axis]).state != "measured" or axis not in self._optics:
            return None
        x, y, z = self._mount.to_robot(toes_in_space(self._optics[axis], weld)).mean(axis=0).tolist()
        if axis == self._across:
            self._ahead_mm, self._stand_off_mm = x, self._mount.camera_mm[2] - z
            self._width_mm = weld.width_mm or 0.0
        return complex(x, y)

    def _watch(self, reading: Reading, middle: complex | None, then: Pose, now: Pose) -> None:
        if self.state == "stopped":  # it may be moved by hand
            self._trail.points.clear()
        self._trail.forget_behind(then)
        expected = self._trail.line(then, self._ahead_mm)
        # A junction distorts the weld; but misaligned plates look like one, with the weld still in sight.
        jump_mm = JUMP_MM / 3 if reading.in_junction else JUMP_MM
        if middle is not None and (expected is None or abs(middle.imag - expected.offset_mm) < jump_mm):
            self._trail.add(then.to_world(middle))
            self._seen_at_mm = then.gone_mm
        beside = expected.offset_mm if expected else 0.0
        self._seen.append((reading.frame, then.to_world(complex(self._ahead_mm, beside))))
        crossing = self._middle(reading, 1 - self._across)
        if (
            crossing is not None
            and crossing.real > self._ahead_mm
            and self._action is None
            and self._is_apart(then, crossing)
        ):
            self._junction, self._crossings = then.to_world(complex(crossing.real, beside)), self._crossings + 1
        if self.state == "stopped":
            return
        if reading.junction and reading.junction.stripe == STRIPES[self._across]:
            self._meet(reading.junction)

        to_junction = math.inf if self._junction is None else now.to_robot(self._junction).real
        under_stripe = reading.in_junction or abs(to_junction - self._ahead_mm) < self._width_mm
        blind_mm = then.gone_mm - self._seen_at_mm
        if self._action is None and to_junction < 0:
            if self._crossings >= 2 * LOCK_FRAMES:
                self.stop("Another weld crosses here, and the junction could not be made out.")
            self._junction = None
        if self._junction is None:
            self._crossings = 0
        if self._action in ("left", "right", "stop"):  # the weld as far as the junction has been seen
            if to_junction <= 0 and self._action == "stop":
                self.stop("The route ends here.")
            elif to_junction <= 0:
                self.state, self._turn_from, self._branch = "turning", now.heading, Trail()
        elif blind_mm > BLIND_MM and under_stripe and not self._route:
            self.stop("There is a junction, and the route does not say what to do.")
        elif blind_mm > (JUNCTION_WIDTHS * self._width_mm if under_stripe or self._action else BLIND_MM) or (
            reading.welds[self._across].state == "none" and not (under_stripe or self._action)
        ):
            self.stop("The weld is lost.")
        elif self._action == "straight" and not blind_mm:
            self._junction = self._action = None

    def _is_apart(self, then: Pose, point: complex) -> bool:
        """The stripe along the weld also meets the followed one, at a slant, when the robot is off it."""
        line = self._trail.line(then, self._ahead_mm)
        beside = line.offset_mm + line.heading * (point.real - self._ahead_mm) if line else point.imag
        return abs(point.imag - beside) > self._width_mm

    def _meet(self, junction: Junction) -> None:
        if self._action in ("left", "right", "stop"):
            return self.stop("A second junction follows too closely.")
        if not self._route:
            return self.stop("There is a junction, and the route does not say what to do.")
        passed = [place for frame, place in self._seen if junction.first_frame <= frame <= junction.last_frame]
        self._junction, self._action = (passed[0] + passed[-1]) / 2, self._route.popleft()
        is_mirrored = self._mount.rotation[1][self._across] > 0  # the picture's x (or y) runs to the robot's left
        sides = {"right" if (each in ("right", "down")) != is_mirrored else "left" for each in junction.branches}
        if self._action not in {"stop", *sides, *["straight"] * bool(junction.goes_on)}:
            self.stop(f"The route says {self._action}, and no weld goes that way.")
        return None

    def _turn(self, middle: complex | None, then: Pose, now: Pose) -> None:
        """On the spot, until the branch has swept round to lie straight ahead."""
        way = 1 if self._action == "left" else -1
        if middle is not None and self._locked >= 3 and abs(middle.imag) < 0.6 * middle.real:
            point = then.to_world(middle)
            if way * math.remainder(cmath.phase(point - now.place) - self._turn_from, math.tau) > MIN_TURN:
                self._branch.points.append(point)
                if way * now.to_robot(point).imag <= 0.5 and len(self._branch.points) >= 3:
                    self._trail.points.clear()
                    self._trail.points.extend(np.linspace(now.place, point, 30).tolist())
                    self.state, self._junction, self._action, self._seen_at_mm = "following", None, None, now.gone_mm
                    self._pid.reset()
                    return
        if way * (now.heading - self._turn_from) > MAX_TURN:
            self.stop("The turn failed: no weld came into sight.")

    def _message(self, now_s: float, line: Line | None) -> Guidance:
        now, speed, turn = self._reckoning.at(now_s), 0.0, 0.0
        if self.state == "turning":
            turn = self._max_turn * (1 if self._action == "left" else -1)
        elif self.state == "following" and line:
            # Far from the weld the error is capped, or the robot would head at it and lose it from view.
            reach = STEEPEST * self._pid.derivative / self._pid.proportional
            summed_mm = (now.gone_mm - self._before.gone_mm) * (abs(line.offset_mm) < SETTLED_MM)
            bend = self._pid.update(min(max(line.offset_mm, -reach), reach), line.heading, summed_mm, line.bend)
            speed, turn = self._speed, bend * self._speed
        self._reckoning.command(now_s, speed, turn)
        self._before, self._seq = now, self._seq + 1
        return Guidance(
            self._seq,
            "stop" if self.state == "stopped" else "drive",
            speed,
            round(math.degrees(turn), 3),
            self.state,
            self.reason,
            round(1000 * (now_s - self._taken_s), 1) if math.isfinite(self._taken_s) else None,
            round(line.offset_mm, 2) if line else None,
            round(math.degrees(line.heading), 2) if line else None,
            round(self._stand_off_mm, 1) if line and self._stand_off_mm else None,
            None if self._junction is None else round(now.to_robot(self._junction).real, 1),
        )
