"""`flawline.weld.Pilot`: follow the weld, take the route's turns, and stop unless every monitor lets it drive."""

import cmath
import math
from typing import Literal, NamedTuple

import numpy as np

from flawline.arrays import Array
from flawline.core.errors import InputError
from flawline.core.recipe import RecipeLike
from flawline.sources.files.images import checked, demosaic
from flawline.weld.steering.branches import BranchFinder
from flawline.weld.steering.controller import Controller
from flawline.weld.steering.guidance import Guidance
from flawline.weld.steering.monitors.motion import RESPONSE_S, MotionMonitor
from flawline.weld.steering.monitors.picture import NO_FRAME, STALE_S, PictureMonitor
from flawline.weld.steering.monitors.plate import PlateMonitor
from flawline.weld.steering.monitors.way import WayMonitor
from flawline.weld.steering.monitors.weld import WeldMonitor
from flawline.weld.steering.reckoning import Reckoning, Step, Wheels
from flawline.weld.steering.route import Route
from flawline.weld.steering.scene import Scene, SceneReader
from flawline.weld.steering.speckle import Speckle
from flawline.weld.steering.stop import Stop, StopCode, to_the_side
from flawline.weld.steering.trail import Trail
from flawline.weld.tracker import RigLike, load_rig_and_recipe
from flawline.weld.tracking.reading import Reading
from flawline.weld.travel.odometer import Odometer
from flawline.weld.travel.pose import Pose

FASTEST_MM_S = 500.0
LOCK_FRAMES = 5  # without an objection, before it may start
JUNCTION_WIDTHS = 2.5  # of the bead: how far a junction may hide it
BRANCH_MM = 15.0  # of a branch that may be driven before it is measured, for that much of it has been mapped
CORNER_OFFSET_MM = 20.0  # to start further from a fillet may be to steer into a wall
ARRIVED_MM, ARRIVED_TURN = 0.1, math.radians(2)
NO_WELD = Stop("weld_lost", "No weld is in sight.")


class _Frame(NamedTuple):
    reading: Reading
    image: Array
    scene: Scene
    wheels: Wheels | None
    taken_s: float
    now_s: float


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
        rig, recipe = load_rig_and_recipe(rig, recipe, **settings)
        if rig is None or rig.mount is None:
            raise InputError("Steering needs a rig with a [mount]. `flawline calibrate --drive` adds one.")
        if not 0 < max_speed_mm_s <= FASTEST_MM_S:
            raise InputError(
                f"The speed limit is {max_speed_mm_s:g} mm/s, and must be above 0 and within {FASTEST_MM_S:g}."
            )
        if recipe.route and (recipe.joint != "butt" or recipe.weld_offset_mm):
            raise InputError("A route needs a butt weld under the turning point, for only there are junctions taken.")
        self._recipe, self._speed, self._camera_mm = recipe, max_speed_mm_s, rig.mount.camera_mm[2]
        self._scenes, self._odometer = SceneReader(rig, recipe.joint), Odometer(rig)
        self._reckoning, self._controller = Reckoning(recipe.delay_s), Controller(recipe, max_speed_mm_s)
        self._trail, self._branches, self._route = Trail(), BranchFinder(self._scenes.px_mm), Route(recipe.route)
        self._picture, self._plate = PictureMonitor(), PlateMonitor(recipe.max_lift_mm)
        self._way, self._weld = WayMonitor(recipe.clearance_mm, recipe.robot_width_mm), WeldMonitor(recipe.joint)
        self._motion, self._speckle = MotionMonitor(max_speed_mm_s), Speckle()
        self._level_mm: float | None = None
        self._unstudied: _Frame | None = None
        self._frame_s, self._turned_at_mm = 0.05, -math.inf
        self._clear_frames = self._seq = 0
        self.state: Literal["stopped", "following", "turning"] = "stopped"
        self.cause: Stop | None = Stop("waiting", "Waiting for the operator.")
        """Why it is stopped."""
        self.objection = NO_FRAME
        """Why `start` was refused."""
        self.stops: list[str] = []

    @property
    def reason(self) -> str | None:
        return self.cause.reason if self.cause else None

    @property
    def pose(self) -> Pose:
        """As the newest frame was taken, from where the first one was."""
        return self._reckoning.then

    @property
    def weld_place(self) -> complex | None:
        """On the same map: where that frame shows the weld, if it does."""
        is_seen = self.state == "following" and not self._weld.blind_mm
        return self.pose.to_world(self._scenes.middle) if is_seen else None

    def start(self, now_s: float) -> bool:
        """The operator's word. It is refused, and not remembered, unless the last frames have earned it."""
        if self.state == "stopped" and self._picture.is_stale(now_s):
            self.objection = NO_FRAME
        elif self.state == "stopped" and self._clear_frames >= LOCK_FRAMES:
            self.state, self.cause = "following", None
            self._picture.expect_change_from(now_s + self._recipe.delay_s + RESPONSE_S)
            self._controller.reset()
            self._motion.reset()
        return self.state != "stopped"

    def stop(self, reason: str, code: StopCode = "operator") -> None:
        self._halt(Stop(code, reason))

    def _halt(self, stop: Stop) -> None:
        if self.state != "stopped":
            self.state, self.cause, self.stops = "stopped", stop, [*self.stops[-999:], stop.reason]
            self._clear_frames, self.objection, self._turned_at_mm = 0, stop, -math.inf
            self._route.leave()

    def tick(self, now_s: float) -> Guidance | None:
        """Call it while no frame comes. It gives *stop* once the last one is too old, and else nothing."""
        self.study()
        if self._picture.is_stale(now_s):
            self._halt(NO_FRAME)
        return self._message(now_s) if self.state == "stopped" else None

    def update(
        self,
        reading: Reading,
        frame: Array,
        now_s: float,
        *,
        distance_mm: float | None = None,
        heading_deg: float | None = None,
    ) -> Guidance:
        """Decide what the robot is to do next.

        Args:
            reading: The Tracker's, of this frame. Its time_s is when the frame came, on the same clock as `now_s`.
            frame: The picture.
            now_s: The time now.
            distance_mm: How far the robot had gone by then, by its odometry, if it has any.
            heading_deg: Its heading by that, positive to the left.
        """
        if not math.isfinite(now_s + (distance_mm or 0) + (heading_deg or 0)):
            raise InputError("now_s, distance_mm and heading_deg must be finite.")
        self._glance(reading, frame, now_s, None if distance_mm is None else Wheels(distance_mm, heading_deg))
        self.study()
        return self._message(now_s)

    def answer(self, reading: Reading, frame: Array, now_s: float, wheels: Wheels | None) -> Guidance:
        """`update` in half the time: on what this frame shows at a glance, and on all that the ones before it showed.

        Call `study` as soon as the message has gone, and send `tick`'s stop if that has stopped the robot.
        """
        self._glance(reading, frame, now_s, wheels)
        return self._message(now_s)

    def _glance(self, reading: Reading, frame: Array, now_s: float, wheels: Wheels | None) -> None:
        """The monitors that need only this frame's stripes."""
        if reading.time_s is None:
            raise InputError("Steering needs each frame's time_s.")
        self.study()
        image, is_driving = (
            demosaic("The frame", checked("The frame", frame), self._recipe.bayer),
            self.state != "stopped",
        )
        scene = self._scenes.read(reading, image)
        sweep_mm, weld = (
            self._reckoning.commanded(reading.time_s).sweep_mm(self._scenes.middle.real),
            self._weld.usual or scene.weld,
        )
        self._level_mm, self._unstudied = scene.level_mm, _Frame(reading, image, scene, wheels, reading.time_s, now_s)
        self._clear_frames += 1
        self._heed(
            self._picture.check(image, reading.time_s, now_s, is_driving),
            self._plate.check(scene, sweep_mm, is_driving),
            self._way.check(scene, weld, sweep_mm, is_driving) if weld else None,
        )

    def study(self) -> Step | None:
        """The monitors that need the robot's motion, for the last frame, if they have not yet seen it."""
        if not self._unstudied:
            return None
        (reading, image, scene, wheels, taken_s, now_s), self._unstudied = self._unstudied, None
        travel = self._odometer.update(image, reading.profiles, self._scenes.across, reading.motion)
        step, stripe = self._reckoning.update(taken_s, travel.move, wheels), reading.profiles[self._scenes.across]
        sweep_mm = step.sweep_mm(self._scenes.middle.real)
        self._frame_s += 0.2 * (min(step.seconds, STALE_S) - self._frame_s)
        if self.state == "stopped":
            self._speckle.see_standing(stripe)
            stop = self._wait(scene, bool(travel.move or travel.is_doubted or (step.rolled and self._speckle.can_tell)))
            self._heed(stop if self._clear_frames else None)  # what a glance has objected to stands first
            return step
        commands = self._reckoning.commands.since(taken_s - self._recipe.delay_s - RESPONSE_S)
        self._heed(self._motion.check(step, commands, sweep_mm, not step.seen and self._speckle.has_moved(stripe)))
        if self.state == "turning":
            self._turn(scene)
        elif self.state == "following":
            self._heed(self._watch(scene, step, sweep_mm) or self._go_on(self._reckoning.now(now_s)))
        return step

    def _heed(self, *stops: Stop | None) -> None:
        if stop := next(filter(None, stops), None):
            self._clear_frames, self.objection = 0, stop
            self._halt(stop)

    def _wait(self, scene: Scene, can_see_motion: bool) -> Stop | None:
        """The robot may be moved by hand meanwhile, so nothing is kept of the weld before."""
        self._weld.forget()
        self._branches.reset()
        self._trail.restart([])
        if not (self._weld.see(scene.weld, None, 0.0, False) and scene.weld):
            return self._weld.doubt() if scene.weld else NO_WELD
        self._trail.restart(self.pose.to_world(scene.weld.middle))
        beside_mm = scene.weld.middle.imag
        if self._recipe.joint == "fillet" and abs(beside_mm - self._recipe.weld_offset_mm) > CORNER_OFFSET_MM:
            return Stop("off_weld", f"The fillet lies {to_the_side(beside_mm)}. Move the robot, or set weld_offset_mm.")
        if not can_see_motion:
            return Stop(
                "motion_unseen", "The picture could not show the robot's motion. Light the plate, or give odometry."
            )
        return None

    def _watch(self, scene: Scene, step: Step, sweep_mm: float) -> Stop | None:
        """Add to the weld's trail, and look out for a junction."""
        then, route, ahead_mm = self.pose, self._route, self._scenes.middle.real
        if not (line := self._trail.line(then, ahead_mm)) or not (weld := self._weld.usual):
            return NO_WELD
        found = None
        if self._recipe.joint == "butt":
            expected = weld._replace(middle=complex(ahead_mm, line.offset_mm))
            found = self._branches.update(scene, expected, then, sweep_mm, step.seen.lift_mm if step.seen else None)
        if stop := self._way.check_step(self._branches.step_mm, weld):
            return stop
        in_junction = self._branches.is_open
        if self._weld.see(scene.weld, line.offset_mm, sweep_mm, in_junction) and scene.weld and not route.leaves_weld:
            # A junction distorts the weld; but misaligned plates look like one, with the weld still in sight.
            if not in_junction or self._branches.is_long(then):
                self._trail.add(then.to_world(scene.weld.middle), then)
            if route.action and not in_junction:
                route.leave()
        return route.meet(found, then, line, ahead_mm) if found else route.foresee(scene.crossing, weld, then, line)

    def _go_on(self, now: Pose) -> Stop | None:
        """Along the weld; or as far as the junction, up to which it has been seen."""
        if not (line := self._trail.line(now)) or not (weld := self._weld.usual):
            return NO_WELD
        if self._route.leaves_weld:
            if self._to_junction_mm(now) <= ARRIVED_MM:
                if self._route.action == "stop":
                    return Stop("route_end", "The route ends here.")
                self.state = "turning"
            return None
        has_turned = self.pose.gone_mm - self._turned_at_mm < 2 * BRANCH_MM
        is_hidden = self._branches.is_open or self._route.action
        hidden_mm = JUNCTION_WIDTHS * weld.width_mm if is_hidden else BRANCH_MM * has_turned
        offset_mm = line.offset_mm - self._recipe.weld_offset_mm if self._trail.reaches(now) else None
        stop = self._weld.check(hidden_mm, offset_mm)
        if stop and stop.code == "weld_lost" and has_turned:
            return Stop("turn_failed", "The turn failed: no weld came into sight.")
        return stop

    def _to_junction_mm(self, now: Pose) -> float:
        return math.inf if self._route.junction is None else now.to_robot(self._route.junction).real

    def _still_to_turn(self, pose: Pose) -> float:
        """A robot wanders as it turns, so it ends aimed back at the branch."""
        route = self._route
        off_mm = 0.0 if route.junction is None else ((route.junction - pose.place) / cmath.rect(1, route.heading)).imag
        return route.heading + self._controller.approach(off_mm) - pose.heading

    def _turn(self, scene: Scene) -> None:
        """On the spot, until the branch lies straight ahead."""
        route = self._route
        if scene.weld:
            route.aim(self.pose.to_world(scene.weld.middle))
        if abs(self._still_to_turn(self.pose)) < ARRIVED_TURN and route.junction is not None:
            reach = np.arange(-20, self._scenes.middle.real, 1.5)
            self._trail.restart(route.junction + reach * cmath.rect(1, route.heading))
            self.state, self._turned_at_mm = "following", self.pose.gone_mm
            self._controller.reset()
            self._weld.forget()
            self._branches.reset()
            route.leave()

    def _message(self, now_s: float) -> Guidance:
        now, speed, turn = self._reckoning.now(now_s), 0.0, 0.0
        line = None if self.state == "turning" or self._picture.is_stale(now_s) else self._trail.line(now)
        to_junction_mm = self._to_junction_mm(now)
        if self.state == "turning":
            turn = self._controller.turn_on_spot(self._still_to_turn(now), self._frame_s)
        elif self.state == "following" and line:
            speed = (
                min(self._speed, max(to_junction_mm, ARRIVED_MM) / self._frame_s)
                if self._route.leaves_weld
                else self._speed
            )
            turn = speed * self._controller.bend(line, self._reckoning.drift, now.gone_mm)
        self._reckoning.commands.add(now_s, speed, turn)
        self._seq, age_s = self._seq + 1, now_s - self._picture.taken_s
        return Guidance(
            seq=self._seq,
            command="stop" if self.state == "stopped" else "drive",
            speed_mm_s=speed,
            turn_deg_s=round(math.degrees(turn), 3),
            state=self.state,
            reason=self.reason,
            age_ms=round(1000 * age_s, 1) if math.isfinite(age_s) else None,
            offset_mm=round(line.offset_mm, 2) if line else None,
            heading_deg=round(math.degrees(line.heading), 2) if line else None,
            stand_off_mm=round(self._camera_mm - self._level_mm, 1) if line and self._level_mm is not None else None,
            junction_mm=round(to_junction_mm, 1) if math.isfinite(to_junction_mm) else None,
            code=self.cause.code if self.cause else None,
        )
