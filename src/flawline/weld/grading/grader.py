"""Grades the weld under one stripe as its readings come, a chapter at a time, so that memory does not grow."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from flawline.core.finding import Finding, Outcome
from flawline.weld.grading.breaches import MARKS, Gauge
from flawline.weld.grading.chapter import FRAME, Chapter
from flawline.weld.grading.limits import LEVELS, NOTCH_MM, Level, Limit, limits_of
from flawline.weld.grading.oddities import oddities, porosity
from flawline.weld.grading.stretches import BRIDGED, Stretch, Stretches
from flawline.weld.inputs.source import Capture
from flawline.weld.recipe import WeldRecipe
from flawline.weld.record import Junction
from flawline.weld.rig import Rig
from flawline.weld.surface.marks import Mark
from flawline.weld.surface.section import Cut, Section
from flawline.weld.surface.survey import Judged, Survey, Surveyed
from flawline.weld.tracking.reading import Reading

CHAPTER_FRAMES, MARGIN_FRAMES = 6000, 1500  # the margins hold a junction that is yet to end, and 100 mm of weld
OnSection = Callable[[int, Surveyed, Section], object]  # the first is the stripe's axis


@dataclass
class Grades:
    stretches: Stretches = field(default_factory=Stretches)
    """Past a limit, allowed by one, or in doubt."""
    gaps: Stretches = field(default_factory=Stretches)
    """Not graded."""
    doubts: dict[float | None, Finding] = field(default_factory=dict)
    """Of the whole weld: one for each limit that the rig is too coarse for."""
    levels: list[Level] = field(default_factory=list)
    """Those that the graded frames surely meet, the best first."""
    spatter: int = 0
    largest_spatter: Stretch | None = None
    looks_like: str | None = None
    sight: tuple[float, float] | None = None
    """The least depth and the narrowest notch that the rig resolved, at its worst. None if nothing was graded."""
    graded_share: float = 0.0
    """Of its length."""


def _explains(rejected: Stretch, other: Stretch) -> bool:
    """A doubt that is only another sign of a defect needs no second word."""
    is_sign = other.code in ("unexplained", "narrow_notch", "sharp_crest") or rejected.code == "open_gap"
    is_within = rejected.first_frame - BRIDGED <= other.frame <= rejected.last_frame + BRIDGED
    return other.outcome == Outcome.REVIEW and is_sign and is_within


class Grader:
    def __init__(
        self, rig: Rig, axis: int, recipe: WeldRecipe, junctions: list[Junction], on_section: OnSection
    ) -> None:
        """`junctions` grows as they are met."""
        self._survey, self._axis, self._recipe = Survey(rig, axis, recipe.joint), axis, recipe
        self._junctions, self._on_section = junctions, on_section
        self._frames, self._count, self._judged = np.empty(CHAPTER_FRAMES, FRAME), 0, 0
        self._marks: list[Mark] = []
        self._cuts: dict[int, Cut | None] = {}  # by frame, until it is judged
        self._graded_and_whole = np.zeros((3, 2))
        self._grades = Grades(levels=list(LEVELS) if recipe.thickness_mm else [])

    def _keep(self, surveyed: Iterable[Judged]) -> None:
        for facts, section, marks, cut in surveyed:
            self._cuts[facts.frame] = cut
            self._on_section(self._axis, facts, section)
            self._marks += [mark for mark in marks if mark.name()]
            self._frames[self._count], self._count = (*facts, *section), self._count + 1
            if self._count == CHAPTER_FRAMES:
                self._judge(CHAPTER_FRAMES - MARGIN_FRAMES)
                self._frames[: 2 * MARGIN_FRAMES] = self._frames[-2 * MARGIN_FRAMES :]
                self._count, self._judged = 2 * MARGIN_FRAMES, MARGIN_FRAMES

    def add(self, reading: Reading, capture: Capture) -> None:
        self._keep(self._survey.add(reading, capture))

    def finish(self) -> Grades:
        self._keep(self._survey.finish())
        self._judge(self._count)
        # By distance where every frame has one, else by time, else by frames.
        graded, whole = next(pair for pair in self._graded_and_whole if pair[1] > 0)
        self._grades.graded_share = min(float(graded / whole), 1.0)
        return self._grades

    def _judge(self, until: int) -> None:
        recipe, grades, frames = self._recipe, self._grades, self._frames[: self._count]
        chapter, last_frame = (
            Chapter(frames, slice(self._judged, until), self._junctions, recipe.notch_mm),
            frames["frame"][until - 1],
        )
        gauge, odd = Gauge(chapter, recipe), list(oddities(chapter, recipe.joint))
        marks = [mark for mark in self._marks if mark.frame <= last_frame and chapter.holds(mark)]
        self._marks = [mark for mark in self._marks if mark.frame > last_frame]

        def against(limits: list[Limit], level: Level | None) -> tuple[list[Stretch], list[Finding]]:
            stretches = [each for limit in limits if limit.kind not in MARKS for each in gauge.of_sizes(limit)]
            stretches += [*filter(None, (gauge.of_mark(mark, limits) for mark in marks)), *odd]
            stretches += porosity(stretches, chapter)
            rejected = [each for each in stretches if each.outcome == Outcome.REJECT]
            doubts = list(gauge.too_coarse(limits, recipe.notch_mm or NOTCH_MM[level]))
            return [each for each in stretches if not any(_explains(other, each) for other in rejected)], doubts

        self._graded_and_whole += chapter.graded_and_whole()
        for gap in chapter.gaps():
            grades.gaps.add(gap, 0)
        grades.looks_like = grades.looks_like or gauge.looks_like()
        grades.sight = max(filter(None, (grades.sight, gauge.sight())), default=None)
        stretches, doubts = against(recipe.chosen_limits(), recipe.level)
        grades.doubts |= {each.limit: each for each in doubts}
        for stretch in sorted(stretches, key=lambda each: each.first_frame):
            if stretch.code == "spatter":
                grades.spatter += 1
                grades.largest_spatter = max(grades.largest_spatter or stretch, stretch, key=Stretch.severity)
            else:
                stretch = stretch._replace(cut=self._cuts.get(stretch.frame))
                grades.stretches.add(stretch, -1 if stretch.code == "surface_pore" else BRIDGED)
        self._cuts = {frame: cut for frame, cut in self._cuts.items() if frame > last_frame}
        for level in list(grades.levels):
            stretches, doubts = against(limits_of(level, recipe.joint, recipe.thinner_mm() or 0), level)
            if doubts or any(each.outcome != Outcome.ALLOWED for each in stretches):
                grades.levels.remove(level)
