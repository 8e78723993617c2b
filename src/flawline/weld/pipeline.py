"""The weld inspection from frames to readings: stripes, candidates, measurement, the temporal model, junctions."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from flawline.arrays import Array
from flawline.core.errors import InputError
from flawline.sources.files.images import demosaic
from flawline.weld.candidates.candidate import A, B
from flawline.weld.candidates.triangulation import optics_of, span
from flawline.weld.inputs.source import Capture
from flawline.weld.paper.follower import WindowFollower
from flawline.weld.paper.stripes import EdgePairFinder
from flawline.weld.recipe import WeldRecipe
from flawline.weld.record import Junction
from flawline.weld.rig import Rig
from flawline.weld.stripes.finder import StripeFinder
from flawline.weld.stripes.profile import STRIPES, Profile
from flawline.weld.tracking import temporal
from flawline.weld.tracking.follower import CandidateFollower, Step
from flawline.weld.tracking.junctions import JunctionDetector
from flawline.weld.tracking.motion import Motion, MotionDetector
from flawline.weld.tracking.reading import Reading, State, Weld
from flawline.weld.travel.placer import Placer, Placing

NOMINAL_MM_S = 30.0  # where the robot's travel is not known
NO_WELD = [Weld(name) for name in STRIPES]


class Finder(Protocol):
    def find(self, frame: Array) -> list[Profile | None]: ...


class Follower(Protocol):
    def add(self, profiles: list[Profile | None], step: Step) -> None: ...

    def decide(self, axis: int, frames_ago: int) -> temporal.Estimate | None: ...


@dataclass(frozen=True)
class Stages:
    finder: Callable[[str | None, tuple[bool, bool] | None], Finder]
    follower: Callable[[Rig | None, WeldRecipe, int], Follower]


METHODS = {"default": Stages(StripeFinder, CandidateFollower), "paper": Stages(EdgePairFinder, WindowFollower)}


class _Waiting(NamedTuple):
    capture: Capture
    profiles: list[Profile | None]
    motion: Motion
    travel_mm: float
    placing: Placing | None


class Pipeline:
    """Frames go in, and each one's reading comes out `lag` frames later."""

    def __init__(self, rig: Rig | None, recipe: WeldRecipe, lag: int, measures_travel: bool = False) -> None:
        if rig is None and (recipe.min_width_mm or recipe.max_width_mm):
            raise InputError("A width in mm needs a rig. Give --rig, or leave out min_width_mm and max_width_mm.")
        self._rig, self._recipe, self._stages = rig, recipe, METHODS[recipe.method]
        self._temporal = not recipe.each_frame_alone
        self._lag = lag if self._temporal else 0
        self._optics = optics_of(rig)
        self._finder, self._follower = self._new_finder(), self._stages.follower(rig, recipe, self._lag)
        self._waiting: deque[_Waiting] = deque()
        self._placer = Placer(rig) if rig and measures_travel else None
        self._motion = MotionDetector()
        self._junctions = JunctionDetector()
        self._last: Capture | None = None
        self.size = rig.camera.size_px if rig else None
        self.frames = 0

    def _new_finder(self) -> Finder:
        has = (self._optics[0] is not None, self._optics[1] is not None) if self._rig else None
        return self._stages.finder(self._recipe.colour or (self._rig.laser.colour if self._rig else None), has)

    def readings(self, captures: Iterable[Capture]) -> Iterator[tuple[Reading, Capture]]:
        """In order. If a frame cannot be read, the readings of all before it come before the InputError."""
        failure = None
        try:
            for capture in captures:
                if decided := self.push(capture):
                    yield decided
        except InputError as error:
            failure = error
        while self._waiting:
            yield self._decide()
        if failure:
            raise failure

    def push(self, capture: Capture, shift_px: tuple[float, float] = (0.0, 0.0)) -> tuple[Reading, Capture] | None:
        """Gives the reading of the frame `lag` before this one, with that frame."""
        self._check_size(capture.name, capture.image.shape[1], capture.image.shape[0])
        image = capture.image if capture.profiles else demosaic(capture.name, capture.image, self._recipe.bayer)
        profiles = capture.profiles or (self._finder if self._temporal else self._new_finder()).find(image)
        seen, picture = profiles[0] or profiles[1], None if capture.profiles else capture.image
        motion = self._motion.update(seen, picture) if seen else "moved"
        placing = self._placer.update(image, profiles, motion) if self._placer else None
        step = self._step(capture, motion, shift_px)
        if placing and (move := placing.travel.move) and not placing.travel.is_doubted:
            step = step._replace(travel_mm=abs(move.shift.real))
        self._follower.add(profiles, step)
        self._waiting.append(_Waiting(capture, profiles, motion, step.travel_mm, placing))
        self.frames, self._last = self.frames + 1, capture
        return self._decide() if len(self._waiting) > self._lag else None

    def _step(self, capture: Capture, motion: Motion, shift_px: tuple[float, float]) -> Step:
        """The time and the travel since the last frame. One that is not known is guessed from the other."""
        last, dt_s = self._last or capture, 0.0
        if capture.time_s is not None and last.time_s is not None:
            dt_s = max(capture.time_s - last.time_s, 0.0)
        if capture.pose and last.pose:
            forward_mm = capture.pose.distance_mm - last.pose.distance_mm
            dt_s = dt_s or min(abs(forward_mm) / NOMINAL_MM_S, temporal.NOMINAL_S) or temporal.NOMINAL_S
            return Step(dt_s, abs(forward_mm), forward_mm, shift_px)
        dt_s = dt_s or temporal.NOMINAL_S
        return Step(dt_s, NOMINAL_MM_S * min(dt_s, 2 * temporal.NOMINAL_S) * (motion == "moved"), 0.0, shift_px)

    def open_junction(self) -> Junction | None:
        """One that the footage ends in."""
        return self._junctions.finish()

    def _check_size(self, name: str, width: int, height: int) -> None:
        if self.size != (width, height):
            if self.size is not None:
                other = "the rig was calibrated for" if self._rig else "the first was"
                raise InputError(f"{name} is {width}×{height} px, but {other} {self.size[0]}×{self.size[1]} px.")
            self.size = (width, height)

    def _decide(self) -> tuple[Reading, Capture]:
        frame = self.frames - len(self._waiting)
        capture, profiles, motion, travel_mm, placing = self._waiting.popleft()
        reading = Reading(frame, capture.time_s, self._weld(0), self._weld(1), profiles, motion, travel_mm)
        if self._temporal and self._recipe.joint == "butt":
            reading.junction = self._junctions.update(reading)
            reading.in_junction = self._junctions.is_open
        if self._placer and placing:
            self._placer.note_welds((reading.horizontal.state == "measured", reading.vertical.state == "measured"))
            capture, reading.has_leapt = capture._replace(pose=placing.pose()), placing.has_leapt()
        reading.distance_mm = capture.pose.distance_mm if capture.pose else None
        return reading, capture

    def _weld(self, axis: int) -> Weld:
        """In the frame that has just stopped waiting."""
        if not (estimate := self._follower.decide(axis, len(self._waiting))) or self.size is None:
            return NO_WELD[axis]
        along, across, optics = estimate.along, estimate.across, self._optics[axis]
        x, y = (across, along) if axis else (along, across)
        width_mm, offset_mm = span(optics, along, across) if optics else (None, None)
        height_mm, depth_mm = (estimate.height_mm, estimate.depth_mm) if optics else (None, None)
        state: State = "predicted" if estimate.state == temporal.HELD else "measured"
        width_px, offset_px = math.hypot(x[B] - x[A], y[B] - y[A]), (along[A] + along[B] - self.size[axis] + 1) / 2
        toes, in_mm = (x[A], y[A], x[B], y[B]), (width_mm, height_mm, depth_mm, offset_mm)
        corner = estimate.corner_mm if optics and self._recipe.joint != "butt" else (None, None, None)
        return Weld(
            STRIPES[axis], state, *toes, *in_mm, width_px, estimate.bulge, offset_px, estimate.confidence, *corner
        )
