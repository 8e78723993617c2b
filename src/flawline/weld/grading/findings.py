"""The defects and doubts of a weld, each with its place."""

from dataclasses import dataclass

import numpy as np

from flawline.arrays import Array
from flawline.core.finding import Coverage, Finding, Outcome, Place, doubt
from flawline.core.wording import counted, quantity
from flawline.weld.candidates.candidate import A, B
from flawline.weld.grading.limits import Level
from flawline.weld.grading.stretches import Breach, Gap, Grader, Grades
from flawline.weld.recipe import WeldRecipe
from flawline.weld.record import Imperfection, StripeSummary, Ungraded
from flawline.weld.stripes.finder import StripeFinder
from flawline.weld.summaries.frame_log import FrameTable
from flawline.weld.summaries.summary import Summary

MIN_MEASURED = 5  # frames in a row, or half of a shorter source's
MARGIN = 0.2  # of a box round the toes, in weld widths
CAUSES = {
    "junction": "a junction",
    "weld_lost": "no weld was measured",
    "profile_hidden": "some of the bead or of the plate beside it was hidden",
    "frames_dropped": "frames were dropped, or too far apart",
}


def _why_no_stripe(frame: Array) -> str:
    if frame.dtype == np.uint8 and frame[..., :3].max() < 24:
        return "The frames are black. Is the lens covered, or the laser off?"
    if frame.dtype == np.uint8 and np.mean(frame[..., :3].max(axis=2) >= 250) > 0.5:
        return "The frames are burnt out. Shorten the exposure."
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
            "A weld needs plate in view on both sides, and must bend the stripe by a third of the stripe's width. "
            "If it is plain to see, check any bounds on the width and, if there is a rig, its planes."
        )
        return doubt("no_weld", message, last)
    return None


def _cut_short(failure: str, frames: int) -> Finding:
    return doubt("cut_short", f"{failure} What came before, {counted(frames, 'frame')}, is kept; the rest is unread.")


def _place(table: FrameTable, frame: int, size_px: tuple[int, int], toe: int | None = None) -> Place:
    """Round the weld or one of its toes; or the whole frame, if no weld was seen in it."""
    toes = table.toes_px[frame]
    if not np.isfinite(toes).all():
        return Place.whole(frame, size_px)
    width_px = float(np.linalg.norm(toes[B] - toes[A]))
    if toe is not None:
        return Place.around(frame, [toes[toe]], MARGIN * width_px, size_px)
    steepness = (
        table.sections[frame]["excess_metal_mm"] / table.sections[frame]["width_mm"] if len(table.sections) else 0
    )
    return Place.around(frame, toes, (MARGIN + max(0, steepness)) * width_px, size_px)  # with room for the crown


def _of_breach(breach: Breach, table: FrameTable, size_px: tuple[int, int], recipe: WeldRecipe) -> Finding:
    found, section = breach.imperfection, table.sections[breach.worst_frame]
    toe = {
        "undercut": A if section["undercut_a_mm"] >= section["undercut_b_mm"] else B,
        "toe_angle": A if section["toe_angle_a_deg"] <= section["toe_angle_b_deg"] else B,
    }.get(found.kind)
    rule = "the recipe" if any(limit.kind == found.kind for limit in recipe.limits) else f"level {recipe.level}"
    allows = f"{rule} {'needs' if found.kind == 'toe_angle' else 'allows'} {quantity(found.limit, found.unit)}"
    unsure = "" if breach.is_sure else " It is too brief or too near the limit to be sure."
    return Finding(
        code=found.kind,
        outcome=Outcome.REJECT if breach.is_sure else Outcome.REVIEW,
        message=f"{found.particulars()}; {allows}.{unsure}",
        place=_place(table, breach.worst_frame, size_px, toe),
    ).measured(found.value, found.limit, found.unit)


def _of_gap(gap: Gap, table: FrameTable, size_px: tuple[int, int]) -> Finding:
    place = _place(table, (gap.span.first_frame + gap.span.last_frame) // 2, size_px)
    return doubt(gap.code, f"Not graded, {gap.span.where()}: {CAUSES[gap.code]}.", place)


@dataclass(frozen=True)
class Judgement:
    findings: list[Finding]
    coverage: Coverage
    imperfections: list[Imperfection] | None
    """None without limits."""
    borderline: list[Imperfection]
    not_graded: list[Ungraded]
    best_level: Level | None


def judge(summary: Summary, expected_frames: int, recipe: WeldRecipe) -> Judgement:
    is_graded, table, followed = bool(recipe.chosen_limits()), summary.table, summary.followed
    nothing = _why_nothing_measured(followed, summary.frames, summary.last_image)
    findings = [_cut_short(summary.failure, summary.frames)] if summary.failure else []
    findings += [nothing] if nothing else []
    grades = Grades()
    # A source that broke off may have shown a defect in its few frames.
    if is_graded and table and (not nothing or (summary.failure and followed.longest_run)):
        grades = Grader(table, summary.junctions, recipe).grade()
        findings += grades.doubts
        findings += [_of_breach(breach, table, summary.size_px, recipe) for breach in grades.breaches]
        findings += [_of_gap(gap, table, summary.size_px) for gap in grades.gaps]
    share = grades.graded_share if is_graded else followed.measured / summary.frames
    read = summary.frames / max(expected_frames, summary.frames + 1) if summary.failure else 1
    return Judgement(
        findings=findings,
        coverage=Coverage.of(share * read),
        imperfections=[each.imperfection for each in grades.breaches if each.is_sure] if is_graded else None,
        borderline=[each.imperfection for each in grades.breaches if not each.is_sure],
        not_graded=[Ungraded(**dict(gap.span), cause=CAUSES[gap.code]) for gap in grades.gaps],
        best_level=grades.best_level,
    )
