"""A crawler on a wall, which sees only rendered frames and moves only as it is told.

Points of the wall are x + iy, in mm.
"""

import cmath
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from flawline.arrays import Array
from flawline.weld.rig import Mount, Rig
from flawline.weld.simulate.footage import RATE, Plate
from flawline.weld.simulate.laser import Head
from flawline.weld.simulate.site import Course, FilletCourse
from flawline.weld.steering.guidance import Guidance
from flawline.weld.steering.pilot import Pilot
from flawline.weld.tracker import Tracker
from flawline.weld.travel.pose import Move, Pose

AHEAD_MM, SIDE_MM = 60.0, 32.0  # the laser's cross lies this far ahead of the turning point, and to its left
PROBE_MM = 7.5  # to each side of the turning point
SPEED_MM_S, TRACK_MM = 30.0, 200.0  # the second is between the wheels
SLIP, CREEP = 0.05, 0.005  # of each wheel's travel: lost at the most, and slid down the wall


def mounted(head: Head) -> Rig:
    axes = np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, 1]])  # forward, left and up, in the plate's frame
    camera = axes @ head.camera_mm + (AHEAD_MM, SIDE_MM, 0)
    return head.rig.model_copy(
        update={"mount": Mount(rotation=(axes @ head.turn.T).tolist(), camera_mm=camera.tolist())}
    )


class Crawler:
    def __init__(self, course: Course | FilletCourse, head: Head, pose: Pose, seed: int, sun: bool = True) -> None:
        self.course, self.head, self.pose, self._rng = course, head, pose, np.random.default_rng([seed, 7])
        self._plate, self._frame, self._slips = Plate(self._rng, sun), 0, self._rng.uniform(0, SLIP, 2)
        self.rolled_mm = 0.0
        """By its wheels' own count."""
        # What can go wrong. The slide is in mm/s, in the robot's frame.
        self.laser, self.daylight, self.grip, self.slide, self.lift_mm = 1.0, 1.0, 1.0, 0j, 0.0

    def look(self) -> Array:
        self._frame += 1
        cross, turn = self.pose.to_world(complex(AHEAD_MM, SIDE_MM)), cmath.exp(1j * self.pose.heading)
        to_wall = np.array([[turn.imag, turn.real, cross.real], [-turn.real, turn.imag, cross.imag]])
        view = self.course.view(self.head, to_wall, self.lift_mm - 0.2 * math.sin(self.pose.gone_mm / 4.5))
        ambient = self.daylight * self._plate.ambient(view.u, view.v, self._frame, view.from_flank_mm)
        spot = np.random.default_rng(abs(hash(self.pose[:2])))  # speckle stands still when the robot does
        gain = self.laser * self._plate.laser_gain * view.lit
        return self.head.expose(ambient, view.x, view.y, gain, self._rng, spot)

    def move(self, speed_mm_s: float, turn_deg_s: float) -> None:
        """For one frame."""
        self._slips = np.clip(self._slips + self._rng.normal(0, 0.003, 2), 0, SLIP)
        wheels = (speed_mm_s + np.array([-0.5, 0.5]) * TRACK_MM * math.radians(turn_deg_s)) * (1 - self._slips) / RATE
        left, right = (self.grip * wheels).tolist()
        pose = self.pose.after(Move.on_arc((left + right) / 2, (right - left) / TRACK_MM)).after(
            Move(self.slide / RATE)
        )
        self.pose = pose._replace(place=pose.place - 1j * CREEP * (abs(left) + abs(right)) / 2)
        self.rolled_mm += speed_mm_s / RATE


@dataclass(frozen=True)
class Journey:
    places: Array
    errors_mm: Array
    messages: list[Guidance]


def far_off(seed: int) -> Pose:
    """15 mm beside a weld along x, and 10° askew."""
    side, way = np.random.default_rng([seed, 8]).choice([-1, 1], 2).tolist()
    return Pose(15j * side, math.radians(10 * way))


def steer(
    crawler: Crawler,
    length_mm: float,
    *,
    speed_mm_s: float = SPEED_MM_S,
    has_odometry: bool = False,
    mishap: Callable[[Crawler, Guidance], object] = lambda *_: None,
    **settings: object,
) -> Journey:
    """Up to the first stop. The video is 100 ms late, and the commands 50 ms. `mishap` is called at each frame."""
    rig, recipe = mounted(crawler.head), {"route": list(crawler.course.route)} | settings
    tracker, pilot = Tracker(rig, recipe=recipe), Pilot(rig, max_speed_mm_s=speed_mm_s, recipe=recipe)
    frames, commands = deque((crawler.look(), 0.0) for _ in range(2)), deque([(0.0, 0.0)])
    places: list[complex] = []
    messages = []
    while (
        crawler.pose.gone_mm < length_mm and not pilot.stops and len(places) < RATE * (8 + 2 * length_mm / speed_mm_s)
    ):
        now_s = len(places) / RATE
        frames.append((crawler.look(), crawler.rolled_mm))
        if not pilot.start(now_s) and now_s > 1:
            break
        frame, rolled_mm = frames.popleft()
        guidance = pilot.update(
            tracker.update(frame, now_s), frame, now_s, distance_mm=rolled_mm if has_odometry else None
        )
        messages.append(guidance)
        commands.append((guidance.speed_mm_s, guidance.turn_deg_s))
        places.append(crawler.pose.place)
        mishap(crawler, guidance)
        crawler.move(*commands.popleft())
    return Journey(np.array(places), np.array([crawler.course.off_weld_mm(each) for each in places]), messages)
