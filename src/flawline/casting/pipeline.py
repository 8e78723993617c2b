"""The casting inspection from views to findings: candidates, motion, tracks, measurement, limits."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from flawline.arrays import Array
from flawline.casting.candidates.candidate import Candidates
from flawline.casting.candidates.net import SHIPPED_NET, find_by_net, looks_negative
from flawline.casting.comparison.comparison import Comparison
from flawline.casting.comparison.examples import Example, load_examples
from flawline.casting.judging.findings import judge_flaws, judge_views, wrong_polarity
from flawline.casting.judging.measure import measure
from flawline.casting.judging.zones import locate, outline
from flawline.casting.motion.candidate_shifts import correct_by_candidates
from flawline.casting.motion.flow import motion_by_flow
from flawline.casting.motion.step import Motion
from flawline.casting.observations import Observations
from flawline.casting.paper.block import SHIPPED_BLOCK
from flawline.casting.paper.control_points import motion_by_outlines
from flawline.casting.paper.regions import find_regions
from flawline.casting.paper.triplets import follow_triplets
from flawline.casting.quality.exposure import Exposure, measure_exposure
from flawline.casting.recipe import CastingRecipe
from flawline.casting.record import Flaw, Stage
from flawline.casting.tracking.linking import follow_links
from flawline.casting.tracking.track import Node, Tracks
from flawline.core.context import Threads
from flawline.core.finding import Coverage, Finding
from flawline.core.wording import numbered
from flawline.sources.files.hashes import hash_files


@dataclass(frozen=True)
class Stages:
    find: Callable[[Array, Exposure, bool], Candidates]
    move: Callable[[list[Array], Exposure, Threads], Motion]
    mend: Callable[[list[Candidates], Motion, int], Motion]
    follow: Callable[[Observations, CastingRecipe, Callable[[Node], bool] | None], Tracks]
    model: Path


METHODS = {
    "default": Stages(find_by_net, motion_by_flow, correct_by_candidates, follow_links, SHIPPED_NET),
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


@dataclass(frozen=True)
class CastingResult:
    findings: list[Finding]
    coverage: Coverage = field(default_factory=lambda: Coverage.of(0))
    flaws: list[Flaw] = field(default_factory=list)
    undecided: list[Flaw] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    stages: list[Stage] = field(default_factory=list)
    full_turn: bool | None = None
    clipped_share: float | None = None
    model_sha256: str | None = None


def why_unjudgeable(views: list[Array], exposure: Exposure, recipe: CastingRecipe) -> list[Finding]:
    if all(exposure.faults):
        return list(judge_views(exposure, recipe))
    if looks_negative(views, exposure, stated=recipe.voids is not None):
        return [wrong_polarity(recipe), *judge_views(exposure, recipe)]
    return []


def _stages(observed: Observations, tracks: Tracks) -> list[Stage]:
    left = {"Candidates found": sum(map(len, observed.found))} | tracks.left
    counts = pairwise([left["Candidates found"], *left.values()])
    return [Stage(name=name, removed=was - now, left=now) for name, (was, now) in zip(left, counts, strict=True)]


def decide(observed: Observations, recipe: CastingRecipe, examples: list[Example]) -> CastingResult:
    exposure, comparison = observed.exposure, Comparison(observed, examples) if examples else None
    doubts = [*judge_views(exposure, recipe), *(comparison.doubts() if comparison else ())]
    if comparison and comparison.is_another_part:
        return CastingResult(doubts)

    tracks = METHODS[recipe.method].follow(observed, recipe, comparison.is_regular if comparison else None)
    flaws = measure(tracks.flaws, observed, recipe.mm_per_px, first_id=1)
    undecided = measure(tracks.undecided, observed, recipe.mm_per_px, first_id=len(flaws) + 1)
    outlines = [outline(zone, observed, recipe.voids == "dark") for zone in recipe.zones]
    memberships = {flaw.id: locate(flaw, outlines, observed) for flaw in flaws + undecided}
    findings, flaws, undecided = judge_flaws(flaws, undecided, memberships, recipe)

    warnings = ["No view from a second pose confirms these flaws."] if flaws and exposure.poses == 1 else []
    if lost := [number for number, membership in memberships.items() if membership.lost]:
        warnings.append(f"The zones could not be followed to {numbered('flaw', lost)}, so the strictest limits hold.")
    return CastingResult(
        findings=findings + doubts + tracks.doubts,
        coverage=Coverage.of(exposure.judged_share() * (comparison.shown_share() if comparison else 1)),
        flaws=flaws,
        undecided=undecided,
        warnings=warnings + tracks.warnings,
        stages=_stages(observed, tracks),
        full_turn=exposure.poses > 1 and observed.motion[-1] is not None,
        clipped_share=round(exposure.clipped_share(), 3),
    )


def examine(views: list[Array], recipe: CastingRecipe, threads: Threads) -> CastingResult:
    stages, exposure = METHODS[recipe.method], measure_exposure(views, negative=recipe.voids == "dark")
    if doubts := why_unjudgeable(views, exposure, recipe):
        return CastingResult(doubts)
    examples = load_examples(recipe.taught) if recipe.taught else []
    result = decide(observe(views, exposure, stages, threads, wide=bool(examples)), recipe, examples)
    return replace(result, model_sha256=hash_files(filter(None, (recipe.block or stages.model, recipe.taught))))
