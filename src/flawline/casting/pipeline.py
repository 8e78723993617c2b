"""The casting inspection from views to a record: candidates, motion, tracks, measurement, verdict."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from flawline.casting.candidates import Candidates
from flawline.casting.exposure import Exposure, measure_exposure
from flawline.casting.flow import motion_by_flow
from flawline.casting.judge import doubts_about_views, judge
from flawline.casting.measure import measure
from flawline.casting.motion import Motion
from flawline.casting.net import SHIPPED_NET, find_by_net, looks_negative
from flawline.casting.paper.block import SHIPPED_BLOCK
from flawline.casting.paper.control_points import motion_by_outlines
from flawline.casting.paper.regions import find_regions
from flawline.casting.paper.triplets import follow_triplets
from flawline.casting.paths import follow_paths
from flawline.casting.recipe import CastingRecipe
from flawline.casting.record import Stage
from flawline.casting.tracks import Followed
from flawline.model.arrays import Array
from flawline.model.verdict import Verdict
from flawline.model.work import Work


@dataclass(frozen=True)
class Stages:
    find: Callable[[Array, Exposure], Candidates]
    move: Callable[[list[Array], Exposure, Work], Motion]
    follow: Callable[[list[Candidates], Motion, int, CastingRecipe], Followed]
    model: Path


METHODS = {
    "default": Stages(find_by_net, motion_by_flow, follow_paths, SHIPPED_NET),
    "paper": Stages(find_regions, motion_by_outlines, follow_triplets, SHIPPED_BLOCK),
}


def observe(views: list[Array], exposure: Exposure, stages: Stages, work: Work) -> tuple[list[Candidates], Motion]:
    """All that is read from the pixels. A view that cannot be inspected has no candidates."""

    def find(view: int) -> Candidates:
        return Candidates.none() if exposure.faults[view] else stages.find(views[view], exposure)

    return work.map("Finding candidates", find, range(len(views))), stages.move(views, exposure, work)


def examine(views: list[Array], recipe: CastingRecipe, work: Work) -> dict[str, Any]:
    """The fields of a CastingRecord that come from the pictures."""
    stages = METHODS[recipe.method]
    exposure = measure_exposure(views, negative=recipe.voids == "dark")
    doubts = doubts_about_views(exposure, recipe)
    if all(exposure.faults):
        return {"verdict": Verdict.REVIEW, "reasons": doubts}
    if looks_negative(views, exposure, stated=recipe.voids is not None):
        seen = f"contradict voids = '{recipe.voids}'" if recipe.voids else "look like negatives"
        advice = "Set voids to 'dark' if air is black in them, or to 'bright' if it is white."
        return {"verdict": Verdict.REVIEW, "reasons": [f"The views {seen}. {advice}", *doubts]}

    found, motion = observe(views, exposure, stages, work)
    followed = stages.follow(found, motion, max(exposure.size), recipe)
    flaws = measure(followed.flaws, found, exposure.size, recipe.mm_per_px, first_id=1)
    undecided = measure(followed.undecided, found, exposure.size, recipe.mm_per_px, first_id=len(flaws) + 1)
    verdict, reasons = judge(flaws, undecided, doubts + followed.doubts, exposure)

    left = {"Candidates found": sum(map(len, found))} | followed.left
    counts = pairwise([left["Candidates found"], *left.values()])
    unconfirmed = ["No view from a second pose confirms these flaws."] if flaws and exposure.poses == 1 else []
    return {
        "verdict": verdict,
        "reasons": reasons,
        "warnings": unconfirmed + followed.warnings,
        "flaws": flaws,
        "undecided": undecided,
        "full_turn": exposure.poses > 1 and motion[-1] is not None,
        "stages": [
            Stage(name=name, removed=was - now, left=now) for name, (was, now) in zip(left, counts, strict=True)
        ],
        "model_sha256": hashlib.sha256((recipe.block or stages.model).read_bytes()).hexdigest(),
    }
