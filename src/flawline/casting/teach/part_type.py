"""Learn a type of casting from sound parts, and try it on simulated voids put into them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from flawline.arrays import Array
from flawline.casting.api import with_technique
from flawline.casting.candidates.search import find_candidates
from flawline.casting.comparison.examples import Example
from flawline.casting.comparison.taught import TaughtPart
from flawline.casting.labels import Box, is_among
from flawline.casting.observations import Observations
from flawline.casting.pipeline import METHODS, decide, observe, why_unjudgeable
from flawline.casting.quality.coverage import FIELD_MM
from flawline.casting.quality.exposure import without_caption
from flawline.casting.recipe import CastingRecipe
from flawline.casting.simulate.injected import inject_voids
from flawline.core.context import Threads
from flawline.core.errors import InputError
from flawline.core.part import Part
from flawline.core.record import VIEWS_MISSING
from flawline.core.wording import counted
from flawline.sources.parts import find_parts
from flawline.sources.views import read_views

MAX_EXAMPLES, MAX_TRIED = 12, 3
SIZES = (1 / 192, 1 / 128, 1 / 96, 1 / 64, 1 / 48, 1 / 32)  # of a view's longer side
VOIDS_A_SIZE = 8
GROSS = 1.5  # limits: an example that deviates by less shows how sound parts vary
# Examples may go over different arcs, and they show what is air.
ALLOWED_IN_AN_EXAMPLE = {"mostly_white", "view_unmatched", VIEWS_MISSING}
OTHER_PART = "Its views match no other example's."


@dataclass(frozen=True)
class Taught:
    part: TaughtPart
    left_out: dict[str, str]
    detection: list[tuple[str, int, int]]
    """A size of void, how many of them were found, and how many were put in."""


def _look(part: Part, base: CastingRecipe, threads: Threads) -> tuple[Observations, CastingRecipe]:
    views = read_views(part, base.bayer)
    recipe = with_technique(base, views)
    images, exposure = without_caption(views.images, negative=recipe.voids == "dark")
    if doubts := why_unjudgeable(images, exposure, recipe):
        raise InputError(doubts[0].message)
    return observe(images, exposure, METHODS["default"], threads), recipe


def _fault(
    observed: Observations, recipe: CastingRecipe, struck: list[Box], others: TaughtPart | None, threads: Threads
) -> str | None:
    """What looks like a flaw is regular only if another example has it too, or a person has struck it."""
    result = decide(observed, recipe, replace(others, leniency=GROSS) if others else None, threads)
    if flaws := [flaw for flaw in result.flaws if not is_among(flaw, struck)]:
        flaw = flaws[0]
        return f"{counted(len(flaws), 'flaw')} found. Flaw {flaw.id} ({flaw.particulars()}) is in no other example."
    doubts = [each for each in result.findings if not each.ids and each.code not in ALLOWED_IN_AN_EXAMPLE]
    return (OTHER_PART if doubts[0].code == "other_part" else doubts[0].message) if doubts else None


def _try_voids(observed: Observations, recipe: CastingRecipe, taught: TaughtPart, seed: int, threads: Threads) -> Array:
    """(sizes, 2): found, and put in."""
    side, counts = max(observed.exposure.size), np.zeros((len(SIZES), 2), int)
    diameters = [side * size for size in SIZES] * VOIDS_A_SIZE
    views, paths = inject_voids(observed, diameters, recipe.mm_per_px or FIELD_MM / side, np.random.default_rng(seed))
    found = find_candidates(views, observed.exposure, threads)
    flaws = decide(replace(observed, views=views, found=found), recipe, taught, threads).flaws
    for number, path in enumerate(paths):
        hit = any(
            s.view in path and math.dist(path[s.view], (s.x_px, s.y_px)) < diameters[number] / 2 + 3
            for flaw in flaws
            for s in flaw.sightings
        )
        counts[number % len(SIZES)] += hit, bool(path)
    return counts


def teach(
    sources: Sequence[Path], base: CastingRecipe, threads: Threads, struck: Mapping[Path, list[Box]] | None = None
) -> Taught:
    """`struck` are further sound parts, each with the boxes in which a person has found no flaw."""
    excused = {str(source): boxes for source, boxes in (struck or {}).items()}
    parts = [*(find_parts(sources) if sources else ()), *(Part((source,)) for source in struck or ())]
    if len(parts) > MAX_EXAMPLES:
        raise InputError(f"There are {len(parts)} sequences, past the limit of {MAX_EXAMPLES}. Three are enough.")
    kept = {
        "mm_per_px",
        "voids",
        "bayer",
        "min_views",
        "min_coverage",
        "reject_score",
        "review_score",
    }  # no limit may excuse an example's flaw
    plain, looks, left_out = CastingRecipe.load(base.model_dump(include=kept)), {}, {}
    for part in parts:
        try:
            looks[str(part.source)] = _look(part, plain, threads)
        except InputError as error:
            left_out[str(part.source)] = str(error)
    examples = {name: Example.of(observed) for name, (observed, _) in looks.items()}

    def learn() -> tuple[list[str], TaughtPart]:
        names = [name for name in looks if name not in left_out]
        return names, TaughtPart.learn([examples[name] for name in names], threads)

    faults: dict[str, str | None] = {}
    if looks:
        names, taught = learn()
        for number, name in enumerate(names):
            others = taught.without(number) if len(names) > 1 else None
            faults[name] = _fault(*looks[name], excused.get(name, []), others, threads)
    left_out |= {name: fault for name, fault in faults.items() if fault}
    if not (good := [name for name in looks if name not in left_out]):
        causes = " ".join(f"{source}: {cause}" for source, cause in list(left_out.items())[:3])
        advice = (
            " If that is regular structure, give a second sound part that has it too." if any(faults.values()) else ""
        )
        raise InputError(f"None of {counted(len(parts), 'sequence')} can be taught. {causes}{advice}")

    if any(faults.values()):
        good, taught = learn()
    counts = sum(
        _try_voids(*looks[name], taught.without(number) if len(good) > 1 else taught, number, threads)
        for number, name in enumerate(good[:MAX_TRIED])
    )
    observed, recipe = looks[good[0]]
    pixels = [max(observed.exposure.size) * size for size in SIZES]
    sizes = [f"{px * recipe.mm_per_px:.1f} mm" if recipe.mm_per_px else f"{px:.0f} px" for px in pixels]
    detection = [(size, found, tried) for size, (found, tried) in zip(sizes, np.asarray(counts).tolist(), strict=True)]
    return Taught(taught, left_out, detection)
