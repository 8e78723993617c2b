"""The verdict and its reasons. Doubt never becomes `accept`."""

from typing import Any

from flawline.casting.judging.limits import Breaches, apply_limits, describe
from flawline.casting.judging.zones import Place
from flawline.casting.quality.exposure import Exposure
from flawline.casting.recipe import CastingRecipe
from flawline.casting.record import Flaw
from flawline.core.verdict import Verdict
from flawline.core.wording import counted, numbered

MAX_LISTED = 20


def doubts_about_views(exposure: Exposure, recipe: CastingRecipe) -> list[str]:
    doubts = []
    for fault in dict.fromkeys(filter(None, exposure.faults)):
        views = [view for view, each in enumerate(exposure.faults) if each == fault]
        doubts.append(f"{numbered('View', views)} {'is' if len(views) == 1 else 'are'} {fault}. Check the exposure.")
    if exposure.poses < recipe.min_views and not all(exposure.faults):
        count = len(exposure.faults)
        given = f"The part has {counted(count, 'view')}"
        if exposure.poses < count:
            given = f"The part hardly moves: its {count} views show {counted(exposure.poses, 'pose')}"
        doubts.append(f"{given}, and {recipe.min_views} are needed to accept it (the setting min_views).")
    return doubts


def _listed(sentences: list[str]) -> list[str]:
    more = len(sentences) - MAX_LISTED
    return sentences if more <= 0 else [*sentences[:MAX_LISTED], f"{more} more are listed with their pictures."]


def _marked(flaws: list[Flaw], places: dict[int, Place], breaches: Breaches) -> list[Flaw]:
    outcomes = dict.fromkeys(breaches.ignored, "ignored")
    for outcome, listed in (("near a limit", breaches.near), ("past a limit", breaches.past)):
        outcomes |= {number: outcome for numbers, _ in listed for number in numbers}
    return [
        flaw.model_copy(update={"outcome": outcomes.get(flaw.id, "allowed"), "zones": sorted(places[flaw.id].zones)})
        for flaw in flaws
    ]


def judge(
    flaws: list[Flaw],
    undecided: list[Flaw],
    places: dict[int, Place],
    doubts: list[str],
    exposure: Exposure,
    recipe: CastingRecipe,
) -> dict[str, Any]:
    """The verdict, its reasons, and each flaw with its outcome. An indication matters if it would as a flaw."""
    sure, worst = (apply_limits(each, places, recipe, recipe.mm_per_px or 1) for each in (flaws, flaws + undecided))
    flaws, undecided = _marked(flaws, places, sure), _marked(undecided, places, worst)
    unsure = [each for each in undecided if each.outcome not in ("allowed", "ignored")]
    views = counted(len(exposure.faults), "view")
    found = f"{counted(len(flaws), 'flaw')} found in {views}"
    if sure.past:
        more = [f"Undecided, and listed after the flaws: {counted(len(unsure), 'indication')}."] if unsure else []
        verdict, reasons = Verdict.REJECT, [f"{found}.", *_listed([text for _, text in sure.past]), *more, *doubts]
    elif unsure or sure.near or doubts:
        reasons = _listed([f"{describe(each, 'Indication')} may be a flaw." for each in unsure])
        if unsure:
            reasons.insert(0, f"{counted(len(unsure), 'indication')} could not be told from regular structure.")
        verdict, reasons = Verdict.REVIEW, [*reasons, *_listed([text for _, text in sure.near]), *doubts]
    else:
        unseen = f"{exposure.clipped_share():.0%} of their area is black or white. Any metal there was not inspected."
        first = f"{found}, all within the limits or in ignored zones." if flaws else f"No flaw was found in {views}."
        verdict, reasons = Verdict.ACCEPT, [first, unseen]
    return {"verdict": verdict, "reasons": reasons, "flaws": flaws, "undecided": undecided}
