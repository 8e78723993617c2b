"""The casting inspection from views to a record: candidates, motion, tracks, measurement, verdict."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from flawline.arrays import Array
from flawline.casting.candidates.candidate import Candidates
from flawline.casting.candidates.net import SHIPPED_NET, find_by_net, looks_negative, mirrored_logit
from flawline.casting.comparison.examples import Comparison, Example, load_examples
from flawline.casting.judging.findings import doubts_about_views, judge
from flawline.casting.judging.measure import Observations, measure
from flawline.casting.judging.zones import locate, outline
from flawline.casting.motion.candidate_shifts import correct_by_candidates
from flawline.casting.motion.flow import motion_by_flow
from flawline.casting.motion.step import Motion
from flawline.casting.paper.block import SHIPPED_BLOCK
from flawline.casting.paper.control_points import motion_by_outlines
from flawline.casting.paper.regions import find_regions
from flawline.casting.paper.triplets import follow_triplets
from flawline.casting.quality.exposure import Exposure, measure_exposure
from flawline.casting.recipe import CastingRecipe
from flawline.casting.record import Stage
from flawline.casting.tracking.linking import follow_paths
from flawline.casting.tracking.track import Node, Tracks
from flawline.core.verdict import Verdict
from flawline.core.wording import numbered
from flawline.vision.threads import Threads


@dataclass(frozen=True)
class Stages:
    find: Callable[[Array, Exposure, bool], Candidates]
    move: Callable[[list[Array], Exposure, Threads], Motion]
    mend: Callable[[list[Candidates], Motion, int], Motion]
    follow: Callable[..., Tracks]
    model: Path


METHODS = {
    "default": Stages(find_by_net, motion_by_flow, correct_by_candidates, follow_paths, SHIPPED_NET),
    "paper": Stages(
        lambda view, exposure, wide: find_regions(view, exposure),
        motion_by_outlines,
        lambda found, motion, side: motion,
        follow_triplets,
        SHIPPED_BLOCK,
    ),
}


def observe(
    views: list[Array], exposure: Exposure, stages: Stages, threads: Threads, wide: bool = False
) -> Observations:
    """All that is read from the pixels. A view that cannot be inspected has no candidates."""

    def find(view: int) -> Candidates:
        return Candidates.none() if exposure.faults[view] else stages.find(views[view], exposure, wide)

    found = threads.map("Finding candidates", find, range(len(views)))
    return Observations(
        views, exposure, found, stages.mend(found, stages.move(views, exposure, threads), max(exposure.size))
    )


def why_unjudgeable(views: list[Array], exposure: Exposure, recipe: CastingRecipe) -> list[str]:
    if all(exposure.faults):
        return doubts_about_views(exposure, recipe)
    if looks_negative(views, exposure, stated=recipe.voids is not None):
        seen = f"contradict voids = '{recipe.voids}'" if recipe.voids else "look like negatives"
        advice = "Set voids to 'dark' if air is black in them, or to 'bright' if it is white."
        return [f"The views {seen}. {advice}", *doubts_about_views(exposure, recipe)]
    return []


def decide(observed: Observations, recipe: CastingRecipe, examples: list[Example]) -> dict[str, Any]:
    exposure, doubts = observed.exposure, doubts_about_views(observed.exposure, recipe)
    is_regular = None
    if examples:
        comparison = Comparison(observed, examples)
        doubts, is_regular = doubts + comparison.doubts(), comparison.is_regular
        if comparison.is_another_part:
            return {"verdict": Verdict.REVIEW, "reasons": doubts}

    def again(node: Node, turn: int) -> float:
        return mirrored_logit(observed.views[node[0]], exposure, observed.found[node[0]], node[1], turn)

    followed = METHODS[recipe.method].follow(
        observed.found, observed.motion, max(exposure.size), recipe, again, is_regular
    )
    flaws = measure(followed.flaws, observed, recipe.mm_per_px, first_id=1)
    undecided = measure(followed.undecided, observed, recipe.mm_per_px, first_id=len(flaws) + 1)
    outlines = [outline(zone, observed, recipe.voids == "dark") for zone in recipe.zones]
    places = {flaw.id: locate(flaw, outlines, observed) for flaw in flaws + undecided}

    warnings = ["No view from a second pose confirms these flaws."] if flaws and exposure.poses == 1 else []
    if lost := [number for number, place in places.items() if place.lost]:
        warnings.append(f"The zones could not be followed to {numbered('flaw', lost)}, so the strictest limits hold.")
    left = {"Candidates found": sum(map(len, observed.found))} | followed.left
    counts = pairwise([left["Candidates found"], *left.values()])
    return judge(flaws, undecided, places, doubts + followed.doubts, exposure, recipe) | {
        "warnings": warnings + followed.warnings,
        "full_turn": exposure.poses > 1 and observed.motion[-1] is not None,
        "stages": [
            Stage(name=name, removed=was - now, left=now) for name, (was, now) in zip(left, counts, strict=True)
        ],
    }


def examine(views: list[Array], recipe: CastingRecipe, threads: Threads) -> dict[str, Any]:
    """The fields of a CastingRecord that come from the pictures."""
    stages, exposure = METHODS[recipe.method], measure_exposure(views, negative=recipe.voids == "dark")
    if reasons := why_unjudgeable(views, exposure, recipe):
        return {"verdict": Verdict.REVIEW, "reasons": reasons}
    examples = load_examples(recipe.taught) if recipe.taught else []
    models = b"".join(path.read_bytes() for path in (recipe.block or stages.model, recipe.taught) if path)
    findings = decide(observe(views, exposure, stages, threads, wide=bool(examples)), recipe, examples)
    return findings | {"model_sha256": hashlib.sha256(models).hexdigest()}
