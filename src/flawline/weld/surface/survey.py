"""The surface under one stripe, as it passes. Each frame is judged among its neighbours, and then forgotten."""

import cmath
import math
from collections import deque
from collections.abc import Iterator
from itertools import islice
from statistics import median
from typing import NamedTuple

import numpy as np

from flawline.arrays import Array
from flawline.weld.candidates.triangulation import Optics, WeldDirection, toes_in_space
from flawline.weld.grading.limits import Joint
from flawline.weld.inputs.source import Capture
from flawline.weld.rig import Rig
from flawline.weld.stripes.profile import STRIPES
from flawline.weld.summaries.places import on_map, toes_on_robot
from flawline.weld.surface import shadows
from flawline.weld.surface.marks import Mark, MarkFinder
from flawline.weld.surface.plate import PITCH_MM
from flawline.weld.surface.section import Cut, Section, Shape, deepest, is_hidden, take_section, undercut_reach
from flawline.weld.surface.sound import Usual, column_medians, left_over, usual_joint
from flawline.weld.surface.unrolling import FACE, PLATES, Unrolled, unroll
from flawline.weld.tracking.reading import Reading

USUAL_MM, USUAL_ROWS = 12.0, 8  # to each side: twice the largest pore
REACH_FRAMES = 120  # to each side, however slow the travel
POOLED_NOISE_MM = 0.025  # frames are pooled until their noise is down to this,
MOST_POOLED, MOST_POOLED_STEP = 3, 8  # with at most this many to each side; a misalignment changes slowly
MOST_REPEATS = 50  # of one frame; in a longer pause another is taken, so that memory stays flat
STEP_NOISE = 3.0  # of a misalignment, for which both plates are carried on to the middle, in units of the noise


class Surveyed(NamedTuple):
    """One frame's place, and the doubts that its neighbours raise. NaN stands for what is not known."""

    frame: int
    time_s: float
    distance_mm: float
    travel_mm: float
    is_measured: bool
    toe_a_x_px: float
    toe_a_y_px: float
    toe_b_x_px: float
    toe_b_y_px: float
    has_leapt: bool = False
    is_repeat: bool = False
    """It shows the same metal as the frame before, and is no second witness."""
    face_mm: float = math.nan
    """The face's mean height in this frame alone."""
    is_crowded: bool = False
    is_sharp: bool = False
    notch_a: float = 0.0
    """Evidence of a notch at toe A that is too narrow to measure; from 1 it counts."""
    notch_b: float = 0.0


class Judged(NamedTuple):
    facts: Surveyed
    section: Section
    marks: list[Mark]
    """Those that have ended."""
    cut: Cut | None = None


class _Frame(NamedTuple):
    facts: Surveyed
    gone_mm: float
    repeats: list[Surveyed]
    """The frames after it in which the camera had not moved."""
    row: Unrolled | None = None
    shape: Shape | None = None
    brightness: Array = shadows.UNKNOWN
    chord: complex = 1j
    """Between the toes: on the map, or else on the robot."""
    middle: complex | None = None
    """Of the toes, on the map."""


def _to_each_side(noise_mm: float, most: int) -> int:
    return min(max(round((noise_mm / POOLED_NOISE_MM) ** 2 / 2), 1), most)


def _narrow_notch(plate: Array, darkness: float, row: Unrolled) -> float:
    """A dip that is no wider than the rig's blur may be any deeper, and so may a dark line without a dip."""
    dip = plate[: undercut_reach(plate, row)]
    depth = deepest(dip)
    if depth > row.resolution_mm and np.count_nonzero(dip < -depth / 2) * PITCH_MM > row.notch_mm:
        return 0.0
    return max(darkness, depth / max(1.25 * row.resolution_mm, 0.15))


class Survey:
    def __init__(self, rig: Rig, axis: int, joint: Joint) -> None:
        self._rig, self._axis, self._joint = rig, axis, joint
        self._optics, self._direction = Optics.of(rig, STRIPES[axis]), WeldDirection(rig, axis)
        self._frames: deque[_Frame] = deque()
        self._next, self._gone_mm = 0, 0.0  # the first is an index into the frames
        self._usual: tuple[float, Usual, float] | None = None  # where it was taken, and the squareness there
        self._marks, self._marked_mm = MarkFinder(), 0.0

    def _facts(self, reading: Reading) -> Surveyed:
        weld = reading.welds[self._axis]
        time_s, distance_mm = (math.nan if each is None else each for each in (reading.time_s, reading.distance_mm))
        return Surveyed(
            reading.frame, time_s, distance_mm, reading.travel_mm, weld.state == "measured", *weld.toes_px().flat
        )._replace(has_leapt=reading.has_leapt)

    def _take(self, facts: Surveyed, reading: Reading, capture: Capture) -> _Frame:
        weld, profile = reading.welds[self._axis], reading.profiles[self._axis]
        if weld.state == "none" or not profile:
            return _Frame(facts, self._gone_mm, [])
        toes, along_weld = toes_in_space(self._optics, weld), self._direction.update(reading.profiles[1 - self._axis])
        if not (row := unroll(self._optics, profile, toes, weld.toes_px()[:, self._axis], along_weld, self._joint)):
            return _Frame(facts, self._gone_mm, [])
        frame = _Frame(facts, self._gone_mm, [], row, Shape.of(row))
        if not capture.profiles:  # a scanner gives no picture
            frame = frame._replace(
                brightness=shadows.brightness_at_toes(self._rig, capture.image, profile, row, toes, along_weld)
            )
        if on_robot := toes_on_robot(self._rig, self._optics, weld):
            a, b = (on_map(toe, capture.pose) if capture.pose else toe for toe in on_robot)
            frame = frame._replace(chord=b - a, middle=(a + b) / 2 if capture.pose else None)
        return frame

    def add(self, reading: Reading, capture: Capture) -> Iterator[Judged]:
        """Gives the frames that now have enough neighbours after them."""
        self._gone_mm += reading.travel_mm
        facts, last = self._facts(reading), self._frames[-1] if self._frames else None
        is_still = reading.motion != "moved" and not capture.profiles and facts.is_measured
        if is_still and last and last.row and len(last.repeats) < MOST_REPEATS:
            last.repeats.append(facts._replace(is_repeat=True))
        else:
            self._frames.append(self._take(facts._replace(is_repeat=is_still), reading, capture))
        while (waiting := len(self._frames) - self._next) > MOST_POOLED_STEP and (
            waiting > 2 * REACH_FRAMES or self._gone_mm - self._frames[self._next].gone_mm > 2 * USUAL_MM
        ):
            yield from self._judge_next()

    def finish(self) -> Iterator[Judged]:
        while self._next < len(self._frames):
            yield from self._judge_next(is_last=self._next == len(self._frames) - 1)

    def _around(self, reach: int) -> list[_Frame]:
        """Those with a profile. At the ends there are as many, all to one side."""
        first = max(min(self._next - reach, len(self._frames) - 2 * reach - 1), 0)
        return [each for each in islice(self._frames, first, first + 2 * reach + 1) if each.row]

    def _usual_at(self, own: _Frame, row: Unrolled) -> tuple[Usual, float]:
        """With the sine of the angle at which the stripe crosses: by the map, or else as if the robot ran along."""
        if self._usual and own.gone_mm - self._usual[0] < USUAL_MM / 3:
            return self._usual[1:]
        step_mm = (self._frames[-1].gone_mm - self._frames[0].gone_mm) / len(self._frames) + 1e-9
        around = self._around(min(max(round(USUAL_MM / step_mm), USUAL_ROWS // 2), REACH_FRAMES))
        spaced = around[:: len(around) // (2 * USUAL_ROWS + 2) + 1]
        usual = usual_joint(np.array([each.row.heights for each in spaced if each.row]), row)
        middles = [each.middle for each in around if each.middle is not None]
        way = middles[-1] - middles[0] if middles else 0j
        if abs(way) > USUAL_MM / 2:
            sine = abs(math.sin(cmath.phase(own.chord / way)))
        else:
            sine = 1.0 if middles else abs(math.sin(cmath.phase(own.chord)))
        self._usual = own.gone_mm, usual, max(sine, 0.5)
        return self._usual[1:]

    def _judge(self, own: _Frame, row: Unrolled) -> Judged:
        facts, (usual, sine) = own.facts, self._usual_at(own, row)
        marks = self._marks.add(
            facts.frame, facts.distance_mm, own.gone_mm - self._marked_mm, row, *left_over(row, usual)
        )
        self._marked_mm = own.gone_mm
        if is_hidden(row):
            return Judged(facts, Section(), marks, Cut.of(row, row.heights, Shape.of(row), sine))
        near = self._around(_to_each_side(row.noise_mm, MOST_POOLED))
        wide = self._around(_to_each_side(STEP_NOISE * row.noise_mm, MOST_POOLED_STEP) if row.noise_mm > 0.04 else 1)
        pooled = column_medians(np.array([each.row.heights for each in near if each.row]))
        shape = Shape(*column_medians(np.array([each.shape for each in near])).tolist())
        shape = shape._replace(misalignment_mm=median(each.shape.misalignment_mm for each in wide if each.shape))
        darkness = shadows.darkness(np.mean([each.brightness for each in wide], axis=0))
        notch_a, notch_b = (
            _narrow_notch(pooled[plate], dark, row) for plate, dark in zip(PLATES, darkness.tolist(), strict=True)
        )
        facts = facts._replace(
            face_mm=float(np.nanmean(row.heights[FACE])),
            is_crowded=usual.is_crowded,
            is_sharp=usual.is_sharp,
            notch_a=notch_a,
            notch_b=notch_b,
        )
        cut = Cut.of(row, pooled, shape, sine)
        return Judged(facts, take_section(row, pooled, shape, self._joint, sine), marks, cut)

    def _judge_next(self, is_last: bool = False) -> Iterator[Judged]:
        own = self._frames[self._next]
        facts, section, marks, cut = (
            self._judge(own, own.row) if own.row else Judged(own.facts, Section(), self._marks.finish())
        )
        self._next += 1
        if self._next > 2 * REACH_FRAMES:
            self._frames.popleft()
            self._next -= 1
        yield Judged(facts, section, marks + (self._marks.finish() if is_last else []), cut)
        for repeat in own.repeats:
            yield Judged(repeat._replace(is_crowded=facts.is_crowded, is_sharp=facts.is_sharp), section, [], cut)
