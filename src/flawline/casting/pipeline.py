"""The casting inspection from views to findings: candidates, motion, tracks, measurement, limits."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

from flawline.arrays import Array
from flawline.casting.candidates.candidate import Candidates
from flawline.casting.candidates.net import COARSE_NET, SHIPPED_NET, looks_negative
from flawline.casting.candidates.search import find_candidates
from flawline.casting.comparison.comparison import Comparison
from flawline.casting.comparison.taught import TaughtPart
from flawline.casting.comparison.taught_file import load_taught
from flawline.casting.judging.findings import judge_coverage, judge_flaws, judge_views, wrong_polarity
from flawline.casting.judging.measure import measure
from flawline.casting.judging.zones import follow, locate, outlines_of
from flawline.casting.motion.candidate_shifts import correct_by_candidates
from flawline.casting.motion.flow import motion_by_flow
from flawline.casting.motion.step import Motion, is_full_turn
from flawline.casting.observations import Observations
from flawline.casting.paper.block import SHIPPED_BLOCK
from flawline.casting.paper.control_points import motion_by_outlines
from flawline.casting.paper.regions import find_all_regions
from flawline.casting.paper.triplets import follow_triplets
from flawline.casting.quality.coverage import what_was_seen
from flawline.casting.quality.exposure import Exposure, without_caption
from flawline.casting.recipe import CastingRecipe
from flawline.casting.record import Flaw, Stage, ZoneOutline
from flawline.casting.report.maps import coverage_map, heat_map
from flawline.casting.tracking.linking import follow_deviations, follow_links
from flawline.casting.tracking.track import Node, Tracks
from flawline.core.context import Threads
from flawline.core.finding import Coverage, Finding
from flawline.core.wording import numbered
from flawline.sources.files.hashes import hash_files
from flawline.vision.comparison import FEATURE_NET


@dataclass(frozen=True)
class Stages:
    is_negative: Callable[[list[Array], Exposure, bool], bool]
    find: Callable[[list[Array], Exposure, Threads], list[Candidates]]
    move: Callable[[list[Array], Exposure, Threads], Motion]
    mend: Callable[[list[Candidates], Motion, int], Motion]
    follow: Callable[[Observations, CastingRecipe, Callable[[Node], bool] | None], Tracks]
    models: tuple[Path, ...]


METHODS = {
    "default": Stages(
        looks_negative, find_candidates, motion_by_flow, correct_by_candidates, follow_links, (SHIPPED_NET, COARSE_NET)
    ),
    "paper": Stages(
        lambda views, exposure, stated: not stated and exposure.white_corners() > 0.5,  # they lie outside the beam
        find_all_regions,
        motion_by_outlines,
        lambda found, motion, side: motion,
        follow_triplets,
        (SHIPPED_BLOCK,),
    ),
}


def observe(views: list[Array], exposure: Exposure, stages: Stages, threads: Threads) -> Observations:
    found, motion = stages.find(views, exposure, threads), stages.move(views, exposure, threads)
    return Observations(views, exposure, found, stages.mend(found, motion, max(exposure.size)))


@dataclass(frozen=True)
class CastingResult:
    findings: list[Finding]
    coverage: Coverage = field(default_factory=lambda: Coverage.of(0))
    flaws: list[Flaw] = field(default_factory=list)
    undecided: list[Flaw] = field(default_factory=list)
    zones: list[ZoneOutline] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    stages: list[Stage] = field(default_factory=list)
    full_turn: bool | None = None
    steps: list[list[float] | None] = field(default_factory=list)
    clipped_share: float | None = None
    smallest_void_px: float | None = None
    model_sha256: str | None = None
    maps: dict[str, Callable[[], Array]] = field(default_factory=dict)
    """Each draws a picture, by its name."""


def why_unjudgeable(views: list[Array], exposure: Exposure, recipe: CastingRecipe) -> list[Finding]:
    if all(exposure.faults):
        return list(judge_views(exposure, recipe))
    if METHODS[recipe.method].is_negative(views, exposure, recipe.voids is not None):
        return [wrong_polarity(recipe), *judge_views(exposure, recipe)]
    return []


def _stages(observed: Observations, tracks: Tracks) -> list[Stage]:
    left = {"Candidates found": sum(map(len, observed.found))} | tracks.left
    counts = pairwise([left["Candidates found"], *left.values()])
    return [Stage(name=name, removed=was - now, left=now) for name, (was, now) in zip(left, counts, strict=True)]


def _with_deviations(
    flaws: list[Flaw], undecided: list[Flaw], observed: Observations, comparison: Comparison, recipe: CastingRecipe
) -> tuple[list[Flaw], list[Flaw]]:
    """What the flaws leave unexplained is followed and measured as they were."""
    deviating = replace(observed, found=comparison.deviations(flaws + undecided))
    tracks = follow_deviations(deviating, recipe)
    sure, unsure = (measure(each, deviating, recipe.mm_per_px) for each in (tracks.flaws, tracks.undecided))
    if any(each.code == "less_sharp" for each in comparison.poorer_technique):  # nothing looks as it was taught
        return [], flaws + undecided + sure + unsure
    if comparison.poorer_technique:  # which may be all that differs
        return flaws, undecided + sure + unsure
    return flaws + sure, undecided + unsure


def _numbered(flaws: list[Flaw], first: int) -> list[Flaw]:
    """The surest first."""
    ranked = sorted(flaws, key=lambda flaw: (-flaw.score, -len(flaw.sightings)))
    return [flaw.model_copy(update={"id": number}) for number, flaw in enumerate(ranked, first)]


def decide(observed: Observations, recipe: CastingRecipe, taught: TaughtPart | None, threads: Threads) -> CastingResult:
    exposure, comparison = observed.exposure, Comparison(observed, taught, threads) if taught else None
    doubts = [*judge_views(exposure, recipe), *(comparison.doubts() if comparison else ())]
    if comparison and comparison.is_another_part:
        return CastingResult(doubts)
    seen = what_was_seen(observed, recipe.mm_per_px, recipe.max_length_mm)
    doubts += judge_coverage(seen, exposure.size, recipe)
    maps = {"coverage": partial(coverage_map, exposure.thumbnails, seen)}

    tracks = METHODS[recipe.method].follow(observed, recipe, comparison.is_regular if comparison else None)
    flaws, undecided = (measure(each, observed, recipe.mm_per_px) for each in (tracks.flaws, tracks.undecided))
    if comparison:
        flaws, undecided = _with_deviations(flaws, undecided, observed, comparison, recipe)
        maps["heat_map"] = partial(heat_map, exposure.thumbnails, comparison.heat)
    flaws, undecided = _numbered(flaws, 1), _numbered(undecided, len(flaws) + 1)
    outlines = [each for zone in recipe.zones for each in outlines_of(zone, observed, recipe.voids == "dark")]
    memberships = {flaw.id: locate(flaw, outlines, observed) for flaw in flaws + undecided}
    findings, flaws, undecided = judge_flaws(flaws, undecided, memberships, recipe)

    warnings = ["No view from a second pose confirms these flaws."] if flaws and exposure.poses == 1 else []
    if lost := [number for number, membership in memberships.items() if membership.lost]:
        warnings.append(f"The zones could not be followed to {numbered('flaw', lost)}, so the strictest limits hold.")
    return CastingResult(
        findings=findings + doubts + tracks.doubts,
        coverage=Coverage.of(seen.share() * (comparison.shown_share() if comparison else 1)),
        flaws=flaws,
        undecided=undecided,
        zones=[shown for each in outlines for shown in follow(each, observed)],
        warnings=warnings + tracks.warnings,
        stages=_stages(observed, tracks),
        full_turn=exposure.poses > 1 and is_full_turn(observed.motion),
        steps=[step.as_stored() if step else None for step in observed.motion],
        clipped_share=round(exposure.clipped_share(), 3),
        smallest_void_px=None if recipe.method == "paper" else seen.smallest_void_px(),  # it is what the net finds
        maps=dict(maps),
    )


def examine(views: list[Array], recipe: CastingRecipe, threads: Threads) -> CastingResult:
    stages, (views, exposure) = METHODS[recipe.method], without_caption(views, negative=recipe.voids == "dark")
    if doubts := why_unjudgeable(views, exposure, recipe):
        return CastingResult(doubts)
    taught = load_taught(recipe.taught) if recipe.taught else None
    result = decide(observe(views, exposure, stages, threads), recipe, taught, threads)
    models = [
        *([recipe.block] if recipe.block else stages.models),
        *([recipe.taught, FEATURE_NET] if recipe.taught else []),
    ]
    return replace(result, model_sha256=hash_files(models))
