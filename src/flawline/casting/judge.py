"""The verdict and its reasons. Doubt never becomes `accept`."""

from flawline.casting.exposure import Exposure
from flawline.casting.recipe import CastingRecipe
from flawline.casting.record import Flaw
from flawline.model.verdict import Verdict
from flawline.model.words import counted, numbered

MOST_LISTED = 20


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


def _describe(kind: str, flaws: list[Flaw]) -> list[str]:
    sentences = []
    for flaw in flaws[:MOST_LISTED]:
        length = f"{flaw.length_mm:.1f} mm" if flaw.length_mm else f"{flaw.length_px:.0f} px"
        views = numbered("view", (sighting.view for sighting in flaw.sightings))
        sentences.append(f"{kind} {flaw.id}, about {length} long, shows in {views}.")
    if len(flaws) > MOST_LISTED:
        sentences.append(f"{len(flaws) - MOST_LISTED} more are listed with their pictures.")
    return sentences


def judge(flaws: list[Flaw], undecided: list[Flaw], doubts: list[str], exposure: Exposure) -> tuple[Verdict, list[str]]:
    views = len(exposure.faults)
    if flaws:
        found = f"{counted(len(flaws), 'flaw')} found in {counted(views, 'view')}."
        more = [f"Undecided, and listed after the flaws: {counted(len(undecided), 'indication')}."] if undecided else []
        return Verdict.REJECT, [found, *_describe("Flaw", flaws), *more, *doubts]
    if undecided:
        unsure = f"{counted(len(undecided), 'indication')} could not be told from regular structure."
        return Verdict.REVIEW, [unsure, *_describe("Indication", undecided), *doubts]
    if doubts:
        return Verdict.REVIEW, doubts
    unseen = f"{exposure.clipped_share():.0%} of their area is black or white. Any metal there was not inspected."
    return Verdict.ACCEPT, [f"No flaw was found in {counted(views, 'view')}.", unseen]
