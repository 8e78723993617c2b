"""The defects and doubts of a weld, each with its place."""

import math
from dataclasses import dataclass, field, replace
from typing import get_args

import numpy as np

from flawline.arrays import Array
from flawline.core.finding import Coverage, Finding, Outcome, Place, doubt
from flawline.core.wording import counted, quantity
from flawline.weld.grading.grader import Grades
from flawline.weld.grading.limits import SHORT_MM, Kind, Level
from flawline.weld.grading.stretches import Stretch
from flawline.weld.recipe import WeldRecipe
from flawline.weld.record import Imperfection, Resolution, Span, StripeSummary, Ungraded
from flawline.weld.stripes.finder import StripeFinder
from flawline.weld.summaries.summary import Summary
from flawline.weld.tracking.reading import Reading

MIN_MEASURED = 5  # frames in a row, or half of a shorter source's
CAUSES = {
    "junction": "a junction",
    "crowded": "the bead widens, or another lies beside it, as at a slanted junction",
    "weld_lost": "no weld was measured",
    "profile_hidden": "some of the bead or of the plate beside it was hidden",
    "frames_dropped": "frames were dropped, or too far apart",
    "frozen": "the picture is frozen, or the head stood still",
}
JOINTS = {
    "butt": "The plates lie in line, as in a butt joint",
    "fillet": "The plates meet in a corner, as in a fillet joint",
    "lap": "One plate lies on the other, as in a lap joint",
    "ridge": "The plates meet in a ridge, as at an outside corner or in a fillet joint that is upside down",
    "angled": "The plates are over 8° out of line, and make no corner of 60° to 120°",
}
ODDITIES = {
    "neck": "The bead shrinks in {where}, where it is {value} wide, and may not cover the joint.",
    "sharp_crest": "The face has a sharp crest in {where}, which a bead has not. Is it a groove, scanned upside down?",
    "narrow_notch": "A dark line or a narrow dip at a toe in {where} may be an undercut that is too fine to measure.",
    "porosity": "The pores in {where} are each within the limit, but there are {value} of them in 100 mm.",
    "unexplained": "A {remark}, of {value}, in {where} is no part of a sound weld.",
}


def _exposure_fault(frame: Array) -> str | None:
    if frame.dtype == np.uint8 and frame[..., :3].max() < 24:
        return "The frames are black. Is the lens covered, or the laser off?"
    if frame.dtype == np.uint8 and np.mean(frame[..., :3].max(axis=2) >= 250) > 0.5:
        return "The frames are burnt out. Shorten the exposure."
    return None


def _why_no_stripe(frame: Array) -> str:
    if fault := _exposure_fault(frame):
        return fault
    if any(StripeFinder(None, None).find(frame)):
        return "A line shows, but not of the colour or the direction that the rig or the method expects."
    return "Is the laser on, in view, and brighter than its surroundings?"


def _why_nothing_measured(stripe: StripeSummary, frames: int, last_image: Array) -> Finding | None:
    """`stripe` is the followed one."""
    last = Place.whole(frames - 1, (last_image.shape[1], last_image.shape[0]))
    if not stripe.seen:
        message = f"No laser stripe was found in {counted(frames, 'frame')}. {_why_no_stripe(last_image)}"
        return doubt("no_stripe", message, last)
    if stripe.longest_run < min(MIN_MEASURED, frames / 2):
        message = (
            f"No weld was found, though a stripe shows in {stripe.seen} of {counted(frames, 'frame')}. "
            "A weld needs plate in view on both sides, and must stand off it by a third of the stripe's width, or by "
            "0.2 mm in a scan. If it is plain to see, check the joint, any bounds on the width, and a rig's planes."
        )
        return doubt("no_weld", message, last)
    return None


def _cut_short(failure: str, frames: int) -> Finding:
    return doubt("cut_short", f"{failure} What came before, {counted(frames, 'frame')}, is kept; the rest is unread.")


def _other_joint(found: str, recipe: WeldRecipe, size_px: tuple[int, int]) -> Finding:
    advice = f" Give --joint {found}." if found in ("butt", "fillet", "lap") else ""
    if found == "lap" and recipe.joint == "butt":
        advice += " For a butt weld with a step, set designed_step_mm."
    return doubt(
        "other_joint", f"{JOINTS[found]}, and the stated joint is {recipe.joint}.{advice}", Place.whole(0, size_px)
    )


def _frozen(first: Reading, last: Reading) -> Stretch:
    from_mm, to_mm = (math.nan if each.distance_mm is None else each.distance_mm for each in (first, last))
    return Stretch(
        "frozen", Outcome.REVIEW, first.frame, last.frame, from_mm, to_mm, last.frame, np.full((1, 2), np.nan)
    )


class _Wording:
    """Turns the stretches under one stripe into findings and imperfections."""

    def __init__(self, summary: Summary, recipe: WeldRecipe) -> None:
        self._stripe, self._size_px, self._recipe = summary.followed_stripe, summary.size_px, recipe

    def span(self, stretch: Stretch) -> Span:
        from_mm, to_mm = (round(each, 1) if math.isfinite(each) else None for each in (stretch.from_mm, stretch.to_mm))
        frames = {"first_frame": stretch.first_frame, "last_frame": stretch.last_frame}
        return Span(stripe=self._stripe, **frames, from_mm=from_mm, to_mm=to_mm)

    def place(self, stretch: Stretch) -> Place:
        if not np.isfinite(stretch.points_px).all():
            return Place.whole(stretch.frame, self._size_px)
        return Place.around(stretch.frame, stretch.points_px, max(stretch.margin_px, 4), self._size_px)

    def imperfection(self, stretch: Stretch) -> Imperfection:
        """None is allowed of one that is too long, whatever its depth."""
        is_long = stretch.rule == "length" and stretch.length_mm is not None and stretch.outcome != Outcome.ALLOWED
        return Imperfection.model_validate(
            dict(self.span(stretch))
            | {
                "kind": stretch.code,
                "value": round(stretch.value or 0, 2),
                "limit": 0 if is_long else round(stretch.limit or 0, 2),
                "unit": "deg" if stretch.code == "toe_angle" else "mm",
                "length_mm": None if stretch.length_mm is None else round(stretch.length_mm, 1),
            }
        )

    def _by_length(self, stretch: Stretch, found: Imperfection, rule: str) -> Finding:
        allows = f"{rule} allows it only as a short imperfection"
        if stretch.length_mm is None or stretch.longest_mm is None:
            message = f"{found.particulars()}; {allows}, and its length is unknown. Light the plate, or give a speed."
            return doubt("length_unknown", message, self.place(stretch)).measured(found.value, found.limit, "mm")
        stretch_of = "100" if stretch.longest_mm == SHORT_MM else "this short weld"
        length, longest = round(stretch.length_mm, 1), round(stretch.longest_mm, 1)
        message = (
            f"{found.particulars()}; {allows}, and it takes up {length:g} mm of {stretch_of}, where {longest:g} mm may."
        )
        return Finding(code=found.kind, outcome=stretch.outcome, message=message, place=self.place(stretch)).measured(
            length, longest, "mm"
        )

    def finding(self, stretch: Stretch) -> Finding:
        where, place = self.span(stretch).where(), self.place(stretch)
        if stretch.code in CAUSES:
            return doubt(stretch.code, f"Not graded, {where}: {CAUSES[stretch.code]}.", place)
        if stretch.code in ODDITIES:
            value, limit = (None if each is None else round(each, 2) for each in (stretch.value, stretch.limit))
            unit = "" if stretch.code == "porosity" else "mm"
            message = ODDITIES[stretch.code].format(
                where=where, remark=stretch.remark, value=quantity(value or 0, unit)
            )
            return (
                doubt(stretch.code, message, place).measured(value, limit, unit)
                if value
                else doubt(stretch.code, message, place)
            )
        found, recipe = self.imperfection(stretch), self._recipe
        rule = "the recipe" if any(limit.kind == found.kind for limit in recipe.limits) else f"level {recipe.level}"
        if stretch.rule == "length":
            return self._by_length(stretch, found, rule)
        limit_text = quantity(found.limit, found.unit) if found.limit else "none"
        allows = f"{rule} {'needs' if found.kind == 'toe_angle' else 'allows'} {limit_text}"
        cause = (
            "may be only a dark line or a valley"
            if found.kind == "open_gap"
            else "is too brief, too faint or too near the limit to be sure"
        )
        unsure = f" It {cause}." * (stretch.outcome == Outcome.REVIEW)
        message = f"{found.particulars()}{', ' * bool(stretch.remark)}{stretch.remark}; {allows}.{unsure}"
        return Finding(code=found.kind, outcome=stretch.outcome, message=message, place=place).measured(
            found.value, found.limit, found.unit
        )

    def spatter(self, count: int, largest: Stretch) -> Finding:
        size_mm = round(largest.value or 0, 1)
        message = f"Spatter lies in {counted(count, 'place')}, and is not graded. The largest is {size_mm:g} mm across."
        return Finding(code="spatter", outcome=Outcome.ALLOWED, message=message, place=self.place(largest)).measured(
            size_mm, None, "mm"
        )


@dataclass(frozen=True)
class Judgement:
    findings: list[Finding]
    graded_share: float = 0.0
    imperfections: list[Imperfection] = field(default_factory=list)
    borderline: list[Imperfection] = field(default_factory=list)
    not_graded: list[Ungraded] = field(default_factory=list)
    best_level: Level | None = None
    resolution: Resolution | None = None
    stretches: dict[str, Stretch] = field(default_factory=dict)
    """By the message of the finding that each gave."""


def _of_grades(grades: Grades, summary: Summary, recipe: WeldRecipe) -> Judgement:
    wording, frozen = _Wording(summary, recipe), [_frozen(*each) for each in summary.frozen]
    thaws = {("frames_dropped", each.last_frame) for each in frozen}  # the leap at a frozen stretch's end is part of it
    gaps = [*(each for each in grades.gaps if (each.code, each.first_frame) not in thaws), *frozen]
    stretches, gaps = list(grades.stretches), sorted(gaps, key=lambda each: each.first_frame)
    worded = [(wording.finding(each), each) for each in stretches + gaps]
    findings = [*grades.doubts.values(), *(finding for finding, _ in worded)]
    if grades.largest_spatter:
        findings.append(wording.spatter(grades.spatter, grades.largest_spatter))
    if not grades.sight:
        findings.append(doubt("nothing_graded", "No frame shows enough of the weld and of both plates to grade it."))
    lacks_throat = not recipe.throat_mm and any(each.kind == "insufficient_throat" for each in recipe.chosen_limits())
    if lacks_throat:
        findings.append(
            doubt("throat_unknown", "The throat cannot be judged without its design size. Give --throat-mm.")
        )
    limited = [each for each in stretches if each.code in get_args(Kind)]
    moving = 1 - sum(each.last_frame - each.first_frame for each in frozen) / summary.frames
    return Judgement(
        findings=findings,
        stretches={finding.message: stretch for finding, stretch in worded},
        graded_share=grades.graded_share * moving,
        imperfections=[wording.imperfection(each) for each in limited if each.outcome == Outcome.REJECT],
        borderline=[wording.imperfection(each) for each in limited if each.outcome == Outcome.REVIEW],
        not_graded=[Ungraded(**dict(wording.span(gap)), cause=CAUSES[gap.code]) for gap in gaps],
        best_level=grades.levels[0] if grades.levels and grades.sight and not lacks_throat else None,
        resolution=grades.sight and Resolution(depth_mm=round(grades.sight[0], 2), notch_mm=round(grades.sight[1], 1)),
    )


def judge(summary: Summary, expected_frames: int, recipe: WeldRecipe) -> tuple[Judgement, Coverage]:
    followed, findings = summary.followed, [_cut_short(summary.failure, summary.frames)] if summary.failure else []
    nothing = _why_nothing_measured(followed, summary.frames, summary.last_image)
    if summary.other_joint and (fault := _exposure_fault(summary.last_image)):  # what was followed is no stripe
        judged = Judgement([doubt("no_stripe", fault, Place.whole(summary.frames - 1, summary.size_px))])
    elif summary.other_joint:
        judged = Judgement([_other_joint(summary.other_joint, recipe, summary.size_px)])
    elif summary.grades and (not nothing or (summary.failure and followed.longest_run)):
        # A source that broke off may have shown a defect in its few frames.
        judged = _of_grades(summary.grades, summary, recipe)
    else:
        judged = Judgement([], 0.0 if recipe.chosen_limits() else followed.measured / summary.frames)
    findings += [nothing] if nothing and not summary.other_joint else []
    read = summary.frames / max(expected_frames, summary.frames + 1) if summary.failure else 1
    return replace(judged, findings=findings + judged.findings), Coverage.of(judged.graded_share * read)
