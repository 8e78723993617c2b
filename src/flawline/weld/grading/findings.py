"""The verdict on a recording, and the likely cause where there is nothing to measure."""

from typing import Any

import numpy as np

from flawline.arrays import Array
from flawline.core.verdict import Verdict
from flawline.core.wording import counted, numbered
from flawline.weld.grading.stretches import Grades
from flawline.weld.recipe import WeldRecipe
from flawline.weld.record import Imperfection, Span, StripeSummary
from flawline.weld.stripes.finder import StripeFinder

MAX_IN_REASONS = 12  # stretches of each sort; the record lists the rest
MIN_MEASURED = 5  # frames in a row, or half of a shorter source's


def _why_no_stripe(frame: Array) -> str:
    if frame.dtype == np.uint8 and frame[..., :3].max() < 24:
        return "The frames are black. Is the lens covered, or the laser off?"
    if frame.dtype == np.uint8 and np.mean(frame[..., :3].max(axis=2) >= 250) > 0.5:
        return "The frames are burnt out. Shorten the exposure."
    if any(StripeFinder(None, None).find(frame)):
        return "A line shows, but not of the colour or the direction that the rig or the method expects."
    return "Is the laser on, in view, and brighter than its surroundings?"


def _sizes(stripe: StripeSummary) -> str:
    if "width_mm" not in stripe.sizes:
        return f"It is {stripe.sizes['width_px'].mean:.1f} px wide on average. With a rig, sizes are in mm."
    width, height, depth = (stripe.sizes[name] for name in ("width_mm", "height_mm", "depth_mm"))
    size, word = (height, "high") if height.mean >= depth.mean else (depth, "deep")
    return (
        f"It is {width.mean:.1f} mm wide ({width.least:.1f} to {width.most:.1f}) "
        f"and {size.mean:.2f} mm {word} ({size.least:.2f} to {size.most:.2f})."
    )


def judge(
    name: str, stripe: StripeSummary, frames: int, last_frame: Array, stopped: str | None
) -> tuple[Verdict, list[str]]:
    """`stripe` is the followed one, and `stopped` says why the source ended early, if it did."""
    cut = [f"{stopped} What came before, {counted(frames, 'frame')}, is kept; the rest is unread."] if stopped else []
    if not stripe.seen:
        found = [f"No laser stripe was found in {counted(frames, 'frame')}.", _why_no_stripe(last_frame)]
    elif stripe.longest_run < min(MIN_MEASURED, frames / 2):
        found = [
            f"No weld was found, though a stripe shows in {stripe.seen} of {counted(frames, 'frame')}.",
            "A weld needs plate in view on both sides, and must bend the stripe by a third of the stripe's width.",
            "If it is plain to see, check the rig's planes and any bounds on the width.",
        ]
    else:
        measured = f"A weld was measured under the {name} stripe in {stripe.measured:,} of {counted(frames, 'frame')}."
        return Verdict.REVIEW if stopped else Verdict.MEASURED, [*cut, measured, _sizes(stripe)]
    return Verdict.REVIEW, [*cut, *found]


def _where(span: Span) -> str:
    frames = numbered("frame", range(span.first_frame, span.last_frame + 1))
    return frames if span.from_mm is None or span.to_mm is None else f"{frames} ({span.from_mm:g} to {span.to_mm:g} mm)"


def past_limit(each: Imperfection) -> str:
    kind, unit = each.kind.replace("_", " ").capitalize(), {"mm": " mm", "deg": "°"}[each.unit]
    return f"{kind} of {each.value:g}{unit}, against a limit of {each.limit:g}{unit}, in {_where(each)}"


def judge_grades(grades: Grades, recipe: WeldRecipe, measured: list[str], is_whole: bool) -> dict[str, Any]:
    """`measured` is the reasons without limits, which follow."""
    limits = "the recipe's limits" if recipe.limits else f"level {recipe.level}"
    doubts = [
        *grades.doubts,
        *(
            f"{past_limit(each)}: too brief or too near the limit to be sure."
            for each in grades.borderline[:MAX_IN_REASONS]
        ),
        *(f"Not graded, {_where(each)}: {each.cause}." for each in grades.not_graded[:MAX_IN_REASONS]),
    ]
    is_full = is_whole and not grades.not_graded
    best = [f"The best level that {'it' if is_full else 'the graded part'} meets is {grades.best_level}."]
    if grades.imperfections:
        found = [f"{past_limit(each)}." for each in grades.imperfections[:MAX_IN_REASONS]]
        verdict, reasons = (
            Verdict.REJECT,
            [f"It fails {limits} in {counted(len(grades.imperfections), 'place')}.", *found],
        )
    elif doubts or not is_whole:
        verdict, reasons = Verdict.REVIEW, [f"It could not be shown to meet {limits} all along."]
    else:
        verdict, reasons = Verdict.ACCEPT, [f"It meets {limits} in all {counted(grades.graded_frames, 'frame')}."]
    kept = {name: getattr(grades, name) for name in ("imperfections", "borderline", "not_graded", "best_level")}
    return kept | {"verdict": verdict, "reasons": [*reasons, *doubts, *best * bool(grades.best_level), *measured]}
