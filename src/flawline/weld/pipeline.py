"""The weld inspection from frames to readings: stripes, candidates, measurement, the temporal model, junctions."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from flawline.arrays import Array
from flawline.core.errors import InputError
from flawline.sources.files.images import demosaic
from flawline.weld.candidates.candidate import CANDIDATE, A, B, Prior
from flawline.weld.candidates.toes import find_candidates
from flawline.weld.candidates.triangulation import measure, optics_of, span, weigh_sizes
from flawline.weld.inputs.source import Capture
from flawline.weld.paper.stripes import EdgePairFinder
from flawline.weld.paper.windows import sliding_windows
from flawline.weld.recipe import WeldRecipe
from flawline.weld.record import Junction
from flawline.weld.rig import Rig
from flawline.weld.stripes.finder import StripeFinder
from flawline.weld.stripes.profile import STRIPES, Profile
from flawline.weld.tracking import temporal
from flawline.weld.tracking.junctions import JunctionDetector
from flawline.weld.tracking.reading import Reading, Weld

NO_CANDIDATES, NOT_SEEN = np.zeros(0, CANDIDATE), np.zeros(0)
NARROWEST = 2.5  # of a candidate, in stripe widths
NO_WELD = [Weld(name) for name in STRIPES]


class Finder(Protocol):
    def find(self, frame: Array) -> list[Profile | None]: ...


@dataclass(frozen=True)
class Stages:
    finder: Callable[[str | None, tuple[bool, bool] | None], Finder]
    candidates: Callable[[Profile, float, Prior], Array]
    gated: bool


METHODS = {
    "default": Stages(StripeFinder, find_candidates, gated=False),
    "paper": Stages(EdgePairFinder, sliding_windows, gated=True),
}


class Pipeline:
    """Frames go in, and each one's reading comes out `lag` frames later."""

    def __init__(self, rig: Rig | None, recipe: WeldRecipe, lag: int) -> None:
        if rig is None and (recipe.min_width_mm or recipe.max_width_mm):
            raise InputError("A width in mm needs a rig. Give --rig, or leave out min_width_mm and max_width_mm.")
        self._rig, self._recipe, self._stages = rig, recipe, METHODS[recipe.method]
        self._temporal = not recipe.each_frame_alone
        self._lag = lag if self._temporal else 0
        self._optics = optics_of(rig)
        self._widths = (recipe.min_width_mm or 0.0, recipe.max_width_mm or math.inf)
        self._finder = self._new_finder()
        self._histories = [temporal.new_history(self._lag) for _ in STRIPES]
        self._priors: list[Prior] = [Prior()] * 2
        self._waiting: deque[tuple[Capture, list[Profile | None]]] = deque()
        self._junctions = JunctionDetector()
        self._time_s: float | None = None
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
        profiles = capture.profiles or self._find_stripes(capture)
        self._advance(profiles, capture.time_s, shift_px)
        self._waiting.append((capture, profiles))
        return self._decide() if len(self._waiting) > self._lag else None

    def _find_stripes(self, capture: Capture) -> list[Profile | None]:
        finder = self._finder if self._temporal else self._new_finder()
        return finder.find(demosaic(capture.name, capture.image, self._recipe.bayer))

    def _advance(self, profiles: list[Profile | None], time_s: float | None, shift_px: tuple[float, float]) -> None:
        """Each stripe's candidates go into its temporal model."""
        recipe = self._recipe
        known = time_s is not None and self._time_s is not None and time_s > self._time_s
        dt_s = time_s - self._time_s if known else temporal.NOMINAL_S  # type: ignore[operator]
        for axis, profile in enumerate(profiles):
            candidates, seen, step = (
                (self._candidates(axis, profile), profile.weight, profile.step)
                if profile
                else (NO_CANDIDATES, NOT_SEEN, 1)
            )
            clock = self.frames if self._temporal else 0
            prior = temporal.advance(
                self._histories[axis],
                clock,
                candidates,
                seen,
                step,
                dt_s,
                shift_px[axis],
                recipe.hold_s,
                self._stages.gated,
            )
            if self._temporal:
                self._priors[axis] = prior
        self.frames, self._time_s = self.frames + 1, time_s

    def open_junction(self) -> Junction | None:
        """One that the footage ends in."""
        return self._junctions.finish()

    def _check_size(self, name: str, width: int, height: int) -> None:
        if self.size != (width, height):
            if self.size is not None:
                other = "the rig was calibrated for" if self._rig else "the first was"
                raise InputError(f"{name} is {width}×{height} px, but {other} {self.size[0]}×{self.size[1]} px.")
            self.size = (width, height)

    def _candidates(self, axis: int, profile: Profile) -> Array:
        candidates = self._stages.candidates(profile, NARROWEST * profile.width_px, self._priors[axis])
        if len(candidates):
            if optics := self._optics[axis]:
                measure(optics, candidates, profile.curve, profile.step)
            if self._widths != (0.0, math.inf) or not self._stages.gated:
                weigh_sizes(candidates, profile.width_px, optics is not None, *self._widths)
        return candidates

    def _decide(self) -> tuple[Reading, Capture]:
        frame = self.frames - len(self._waiting)
        capture, profiles = self._waiting.popleft()
        reading = Reading(frame, capture.time_s, self._weld(0, frame), self._weld(1, frame), profiles)
        if self._temporal:
            reading.junction = self._junctions.update(reading)
            reading.in_junction = self._junctions.is_open
        reading.distance_mm = capture.pose.distance_mm if capture.pose else None
        return reading, capture

    def _weld(self, axis: int, frame: int) -> Weld:
        newest, wanted = (self.frames - 1, frame) if self._temporal else (0, 0)
        estimate = temporal.decide(self._histories[axis], newest, wanted)
        if estimate.state == temporal.NONE or self.size is None:
            return NO_WELD[axis]
        along, across, optics = estimate.along, estimate.across, self._optics[axis]
        x, y = (across, along) if axis else (along, across)
        width_mm, offset_mm = span(optics, along, across) if optics else (None, None)
        return Weld(
            stripe=STRIPES[axis],
            state="predicted" if estimate.state == temporal.HELD else "measured",
            toe_a_x_px=x[A],
            toe_a_y_px=y[A],
            toe_b_x_px=x[B],
            toe_b_y_px=y[B],
            width_mm=width_mm,
            height_mm=estimate.height_mm if optics else None,
            depth_mm=estimate.depth_mm if optics else None,
            offset_mm=offset_mm,
            width_px=math.hypot(x[B] - x[A], y[B] - y[A]),
            bulge_px=estimate.bulge,
            offset_px=(along[A] + along[B] - self.size[axis] + 1) / 2,
            confidence=estimate.confidence,
        )
