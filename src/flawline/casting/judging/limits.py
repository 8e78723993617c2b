"""The foundry's limits on size, count and spacing. A flaw that may lie in several zones must meet each one's."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations

from flawline.casting.judging.zones import Place
from flawline.casting.recipe import CastingRecipe, Limits
from flawline.casting.record import Flaw
from flawline.core.wording import numbered

OUTSIDE = ""  # the name of all that is in no zone


@dataclass
class Breaches:
    past: list[tuple[set[int], str]] = field(default_factory=list)
    """The flaws concerned, and the sentence."""
    near: list[tuple[set[int], str]] = field(default_factory=list)
    ignored: set[int] = field(default_factory=set)


def particulars(flaw: Flaw) -> str:
    length = f"{flaw.length_mm:.1f} mm" if flaw.length_mm else f"{flaw.length_px:.0f} px"
    views = numbered("view", (sighting.view for sighting in flaw.sightings))
    return f"{f'{flaw.kind}, ' if flaw.kind else ''}{length} long, in {views}"


def describe(flaw: Flaw, noun: str = "Flaw") -> str:
    return f"{noun} {flaw.id} ({particulars(flaw)})"


def _gap_px(first: Flaw, second: Flaw) -> float:
    """A view can only shorten a distance, so the longest is the truest. Flaws that share no view are far apart."""
    places = {each.view: (each.x_px, each.y_px) for each in first.sightings}
    apart = [math.dist(places[each.view], (each.x_px, each.y_px)) for each in second.sightings if each.view in places]
    return max(max(apart, default=math.inf) - (first.length_px + second.length_px) / 2, 0)


def _where(zone: str) -> str:
    return f" in zone '{zone}'" if zone else ""


def _limits(recipe: CastingRecipe) -> dict[str, Limits]:
    part = recipe.model_dump(include=set(Limits.model_fields))
    own = {zone.name: zone.model_dump(include=set(part), exclude_none=True) for zone in recipe.zones if not zone.ignore}
    return {name: Limits(**part | values) for name, values in (own | {OUTSIDE: part}).items()}


def apply_limits(flaws: list[Flaw], places: dict[int, Place], recipe: CastingRecipe, mm_per_px: float) -> Breaches:
    limits, breaches = _limits(recipe), Breaches()
    members: defaultdict[str, list[Flaw]] = defaultdict(list)
    for flaw in flaws:
        place = places[flaw.id]
        names = sorted(place.zones & limits.keys()) + ([] if place.surely else [OUTSIDE])
        for name in names:
            members[name].append(flaw)
        if not names:
            breaches.ignored.add(flaw.id)
        elif flaw.kind in recipe.never_allowed and all(limits[name] != Limits() for name in names):
            breaches.past.append(({flaw.id}, f"{describe(flaw)} is of a kind that is never allowed."))

    for name, own in members.items():
        limit, where = limits[name], _where(name)
        for flaw in own:
            touched = places[flaw.id].zones
            outside = (
                ", and it is not surely inside a zone" if touched else " outside the zones" if recipe.zones else ""
            )
            allowed = f"max_length_mm = {limit.max_length_mm or 0:g}{where}"
            if limit == Limits():
                breaches.past.append(
                    ({flaw.id}, f"{describe(flaw)} is not allowed: no limits are set{where or outside}.")
                )
            elif limit.max_length_mm is not None and flaw.length_px * mm_per_px > limit.max_length_mm:
                breaches.past.append(
                    ({flaw.id}, f"{describe(flaw)} is past {allowed}{outside * (not name and bool(touched))}.")
                )
            elif flaw.length_px * mm_per_px > (limit.max_length_mm or math.inf) * (1 - recipe.length_tolerance):
                breaches.near.append(({flaw.id}, f"{describe(flaw)} is too near to {allowed} to be sure."))

    # The part's count and spacing hold over all its zones together, but for those that set their own.
    counted_in: defaultdict[str, dict[int, Flaw]] = defaultdict(dict)
    for name, own in members.items():
        counted_in[OUTSIDE if limits[name].max_count == recipe.max_count else name] |= {each.id: each for each in own}
    for name, group in counted_in.items():
        if (most := limits[name].max_count) is not None and len(group) > most:
            listed = f"{numbered('Flaw', group)}: a count of {len(group)}"
            breaches.past.append((set(group), f"{listed} is past max_count = {most}{_where(name)}."))
    strictest = {
        flaw.id: name
        for name in sorted(members, key=lambda name: limits[name].min_spacing_mm or 0)
        for flaw in members[name]
    }
    for first, second in combinations([flaw for flaw in flaws if flaw.id in strictest], 2):
        name = max(strictest[first.id], strictest[second.id], key=lambda name: limits[name].min_spacing_mm or 0)
        if (least := limits[name].min_spacing_mm) and (gap := _gap_px(first, second) * mm_per_px) < least:
            apart = f"Flaws {first.id} and {second.id} are {gap:.1f} mm apart"
            breaches.past.append(({first.id, second.id}, f"{apart}, under min_spacing_mm = {least:g}{_where(name)}."))
    return breaches
