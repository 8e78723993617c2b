"""`flawline.weld.Pilot`: follow the weld, take the route's turns, and stop unless every monitor lets it drive."""

import math
from typing import Literal, NamedTuple

from flawline.arrays import Array
from flawline.core.errors import InputError
from flawline.core.recipe import RecipeLike
from flawline.sources.files.images import checked, demosaic
from flawline.weld.steering.guidance import Guidance
from flawline.weld.steering.monitors.motion import RESPONSE_S, MotionMonitor
from flawline.weld.steering.monitors.picture import NO_FRAME, STALE_S, PictureMonitor
from flawline.weld.steering.monitors.plate import PlateMonitor
from flawline.weld.steering.monitors.way import WayMonitor
from flawline.weld.steering.navigator import Navigator
from flawline.weld.steering.reckoning import Reckoning, Step, Wheels
from flawline.weld.steering.scene import Scene, SceneReader
from flawline.weld.steering.speckle import Speckle
from flawline.weld.steering.stop import Stop, StopCode
from flawline.weld.tracker import RigLike, load_rig_and_recipe
from flawline.weld.tracking.reading import Reading
from flawline.weld.travel.odometer import Odometer
from flawline.weld.travel.pose import Pose

FASTEST_MM_S = 500.0
LOCK_FRAMES = 5  # without an objection, before it may start
NO_MOTION = Stop("motion_unseen", "The picture could not show the robot's motion. Light the plate, or give odometry.")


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
        self._recipe, self._camera_mm = recipe, rig.mount.camera_mm[2]
        self._scenes, self._odometer, self._speckle = SceneReader(rig, recipe.joint), Odometer(rig), Speckle()
        self._reckoning = Reckoning(recipe.delay_s)
        self._navigator = Navigator(recipe, max_speed_mm_s, self._scenes.px_mm)
        self._picture, self._plate = PictureMonitor(), PlateMonitor(recipe.max_lift_mm)
        self._way, self._motion = WayMonitor(recipe.clearance_mm, recipe.robot_width_mm), MotionMonitor(max_speed_mm_s)
        self._level_mm: float | None = None
        self._unstudied: _Frame | None = None
        self._frame_s, self._clear_frames, self._seq = 0.05, 0, 0
        self.cause: Stop | None = Stop("waiting", "Waiting for the operator.")
        """Why it is stopped."""
        self.objection = NO_FRAME
        """Why `start` was refused."""
        self.stops: list[str] = []

    @property
    def state(self) -> Literal["stopped", "following", "turning"]:
        return "stopped" if self.cause else "turning" if self._navigator.is_turning else "following"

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
        is_seen = self.state == "following" and not self._navigator.weld.blind_mm
        return self.pose.to_world(self._scenes.middle) if is_seen else None

    def start(self, now_s: float) -> bool:
        """The operator's word. It is refused, and not remembered, unless the last frames have earned it."""
        if self.state == "stopped" and self._picture.is_stale(now_s):
            self.objection = NO_FRAME
        elif self.state == "stopped" and self._clear_frames >= LOCK_FRAMES:
            self.cause = None
            self._picture.expect_change_from(now_s + self._recipe.delay_s + RESPONSE_S)
            self._motion.reset()
        return self.state != "stopped"

    def stop(self, reason: str, code: StopCode = "operator") -> None:
        self._halt(Stop(code, reason))

    def _halt(self, stop: Stop) -> None:
        if self.state != "stopped":
            self.cause, self.stops = stop, [*self.stops[-999:], stop.reason]
            self._clear_frames, self.objection = 0, stop
            self._navigator.leave_junction()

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
        image = demosaic("The frame", checked("The frame", frame), self._recipe.bayer)
        scene, is_driving = self._scenes.read(reading, image), self.state != "stopped"
        sweep_mm = self._reckoning.commanded(reading.time_s).sweep_mm(self._scenes.middle.real)
        weld = self._navigator.weld.usual or scene.weld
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
        navigator, then, ahead_mm = self._navigator, self.pose, self._scenes.middle.real
        self._frame_s += 0.2 * (min(max(step.seconds, 0.001), STALE_S) - self._frame_s)
        if self.state == "stopped":
            self._speckle.see_standing(stripe)
            shows_motion = travel.move or travel.is_doubted or (step.rolled and self._speckle.can_tell)
            stop = navigator.wait(scene, then) or (None if shows_motion else NO_MOTION)
            self._heed(stop if self._clear_frames else None)  # what a glance has objected to stands first
            return step
        commands, sweep_mm = (
            self._reckoning.commands.since(taken_s - self._recipe.delay_s - RESPONSE_S),
            step.sweep_mm(ahead_mm),
        )
        self._heed(self._motion.check(step, commands, sweep_mm, not step.seen and self._speckle.has_moved(stripe)))
        if navigator.is_turning:
            navigator.turn(scene, then, ahead_mm)
        elif not self.cause and (weld := navigator.weld.usual):
            stop = navigator.watch(scene, then, ahead_mm, sweep_mm, step.seen.lift_mm if step.seen else None)
            self._heed(
                self._way.check_step(navigator.branches.step_mm, weld)
                or stop
                or navigator.go_on(self._reckoning.now(now_s))
            )
        return step

    def _heed(self, *stops: Stop | None) -> None:
        if stop := next(filter(None, stops), None):
            self._clear_frames, self.objection = 0, stop
            self._halt(stop)

    def _message(self, now_s: float) -> Guidance:
        now, navigator = self._reckoning.now(now_s), self._navigator
        line, to_junction_mm = (
            None if self._picture.is_stale(now_s) else navigator.line(now),
            navigator.to_junction_mm(now),
        )
        speed, turn = (0.0, 0.0) if self.cause else navigator.command(now, line, self._reckoning.drift, self._frame_s)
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
