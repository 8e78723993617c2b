"""The foundry's limits on size, porosity, count and spacing. A flaw must meet those of each zone it may lie in."""

import math
from collections import defaultdict
from collections.abc import Iterator

from flawline.casting.judging.porosity import greatest_porosity
from flawline.casting.judging.zones import Membership
from flawline.casting.recipe import CastingRecipe, Limits
from flawline.casting.record import Flaw
from flawline.core.finding import Finding, Outcome, Place, gravest
from flawline.core.wording import counted, numbered, quantity

OUTSIDE = ""  # the name of all that is in no zone


def finding_on(flaw: Flaw, outcome: Outcome, text: str, limit_mm: float | None = None, noun: str = "Flaw") -> Finding:
    """Its value is the flaw's length."""
    message = f"{noun} {flaw.id} ({flaw.particulars()}) {text}."
    found = Finding(code=flaw.kind or "flaw", outcome=outcome, message=message, place=flaw.place(), ids=[flaw.id])
    return found.measured(flaw.length_mm or flaw.length_px, limit_mm, "mm" if flaw.length_mm else "px")


def _where(zone: str) -> str:
    return f" in zone '{zone}'" if zone else ""


def _limits_by_zone(recipe: CastingRecipe) -> dict[str, Limits]:
    part = recipe.model_dump(include=set(Limits.model_fields))
    own = {zone.name: zone.model_dump(include=set(part), exclude_none=True) for zone in recipe.zones if not zone.ignore}
    return {name: Limits(**part | values) for name, values in (own | {OUTSIDE: part}).items()}


def _judge_alone(flaw: Flaw, zone: str, limits: Limits, touches_a_zone: bool, recipe: CastingRecipe) -> Finding:
    where = _where(zone)
    if not zone and touches_a_zone:
        where = ", and it is not surely inside a zone"
    if limits == Limits():
        where = where or (" outside the zones" if recipe.zones else "")
        return finding_on(flaw, Outcome.REJECT, f"is not allowed: no limits are set{where}")
    if flaw.kind in recipe.never_allowed:
        return finding_on(flaw, Outcome.REJECT, "is of a kind that is never allowed")
    sizes = list(_judge_sizes(flaw, where, limits, recipe))
    judged = gravest(sizes) if sizes else finding_on(flaw, Outcome.ALLOWED, f"has no limit on its size{_where(zone)}")
    if flaw.kind == "deviation" and judged.outcome == Outcome.ALLOWED:
        return finding_on(flaw, Outcome.REVIEW, "differs from the taught part, and no limit can explain it")
    return judged


def _against(value: float, limit: float, unit: str, tolerance: float) -> tuple[Outcome, str]:
    if value > limit:
        return Outcome.REJECT, f"past the limit of {quantity(limit, unit)}"
    if value > limit * (1 - tolerance):
        return Outcome.REVIEW, f"too near the limit of {quantity(limit, unit)} to be sure"
    return Outcome.ALLOWED, f"within the limit of {quantity(limit, unit)}"


def _area_tolerance(recipe: CastingRecipe) -> float:
    return 1 - (1 - recipe.length_tolerance) ** 2


def _judge_sizes(flaw: Flaw, where: str, limits: Limits, recipe: CastingRecipe) -> Iterator[Finding]:
    scale = recipe.mm_per_px or 1
    if (longest := limits.max_length_mm) is not None:
        outcome, text = _against(flaw.length_px * scale, longest, "mm", recipe.length_tolerance)
        yield finding_on(flaw, outcome, f"is {text}{where}", longest)
    if (largest := limits.max_area_mm2) is not None:
        area = round((flaw.area_px or 0) * scale**2, 2)
        outcome, text = _against(area, largest, "mm²", _area_tolerance(recipe))
        yield finding_on(flaw, outcome, f"covers {area:g} mm², which is {text}{where}").measured(area, largest, "mm²")


def _groups(
    flaws: list[Flaw], zones: dict[int, list[str]], limits: dict[str, Limits], key: str
) -> Iterator[tuple[str, list[Flaw], float]]:
    """A zone, its flaws and its limit. The part's holds over all its zones together, but for those with their own."""
    groups: defaultdict[str, dict[int, Flaw]] = defaultdict(dict)
    for flaw in flaws:
        for zone in zones[flaw.id]:
            groups[OUTSIDE if getattr(limits[zone], key) == getattr(limits[OUTSIDE], key) else zone][flaw.id] = flaw
    for zone, group in groups.items():
        if (limit := getattr(limits[zone], key)) is not None:
            yield zone, list(group.values()), limit


def _judge_porosity(
    flaws: list[Flaw], zones: dict[int, list[str]], limits: dict[str, Limits], recipe: CastingRecipe
) -> Iterator[Finding]:
    side_mm = recipe.reference_square_mm
    for zone, group, limit in _groups(flaws, zones, limits, "max_porosity_percent"):
        percent, place, ids = greatest_porosity(group, side_mm / (recipe.mm_per_px or 1))
        outcome, text = _against(percent, limit, "%", _area_tolerance(recipe))
        if outcome != Outcome.ALLOWED:
            found = f"Porosity{_where(zone)} is {percent:.1f}% of a {side_mm:g} mm square"
            message = f"{found}, {text}: {numbered('flaw', ids)}."
            porous = Finding(code="too_porous", outcome=outcome, message=message, place=place, ids=ids)
            yield porous.measured(percent, limit, "%")


def _judge_counts(flaws: list[Flaw], zones: dict[int, list[str]], limits: dict[str, Limits]) -> Iterator[Finding]:
    for zone, group, allowed in _groups(flaws, zones, limits, "max_count"):
        if len(group) > allowed:
            ids = sorted(flaw.id for flaw in group)
            found = f"There {'is' if len(group) == 1 else 'are'} {counted(len(group), 'flaw')}{_where(zone)}"
            yield Finding(
                code="too_many_flaws",
                outcome=Outcome.REJECT,
                message=f"{found}, and the limit is {allowed}: {numbered('flaw', ids)}.",
                place=max(group, key=lambda flaw: flaw.length_px).place(),
                ids=ids,
            ).measured(len(group), allowed, "flaws")


def _gap_px(first: Flaw, second: Flaw) -> tuple[float, Place] | None:
    """A view can only shorten a distance, so the longest is the truest. None if they share no view."""
    others = {each.view: each for each in second.sightings}
    pairs = [(each, others[each.view]) for each in first.sightings if each.view in others]
    if not pairs:
        return None
    apart, a, b = max(
        ((math.hypot(a.x_px - b.x_px, a.y_px - b.y_px), a, b) for a, b in pairs), key=lambda each: each[0]
    )
    x0, y0, x1, y1 = zip(a.box_px, b.box_px, strict=True)
    place = Place(frame=a.view, box_px=(min(x0), min(y0), max(x1), max(y1)))
    return max(apart - (first.length_px + second.length_px) / 2, 0), place


def _judge_spacing(
    flaws: list[Flaw], zones: dict[int, list[str]], limits: dict[str, Limits], mm_per_px: float
) -> list[Finding]:
    """Each flaw with the nearest of those that lie too near it."""
    findings = {}
    for flaw in flaws:
        breaches = []
        for other in flaws:
            zone = max(zones[flaw.id] + zones[other.id], key=lambda name: limits[name].min_spacing_mm or 0)
            needed = limits[zone].min_spacing_mm
            if other is not flaw and needed and (gap := _gap_px(flaw, other)) and gap[0] * mm_per_px < needed:
                breaches.append((gap[0] * mm_per_px, other.id, needed, zone, gap[1]))
        if breaches:
            gap_mm, other_id, needed, zone, place = min(breaches)
            first, second = sorted((flaw.id, other_id))
            apart = f"Flaws {first} and {second} are {gap_mm:.1f} mm apart"
            findings[first, second] = Finding(
                code="flaws_too_close",
                outcome=Outcome.REJECT,
                message=f"{apart}, under the limit of {needed:g} mm{_where(zone)}.",
                place=place,
                ids=[first, second],
            ).measured(round(gap_mm, 2), needed, "mm")
    return list(findings.values())


def apply_limits(flaws: list[Flaw], memberships: dict[int, Membership], recipe: CastingRecipe) -> list[Finding]:
    """A finding for each flaw, and those on them together. A flaw that one of the latter names is not allowed."""
    limits, zones, findings = _limits_by_zone(recipe), dict[int, list[str]](), []
    for flaw in flaws:
        membership = memberships[flaw.id]
        zones[flaw.id] = sorted(membership.zones & limits.keys()) + ([] if membership.surely else [OUTSIDE])
        judged = [_judge_alone(flaw, zone, limits[zone], bool(membership.zones), recipe) for zone in zones[flaw.id]]
        findings.append(gravest(judged) if judged else finding_on(flaw, Outcome.IGNORED, "lies in an ignored zone"))
    heeded = [flaw for flaw in flaws if zones[flaw.id]]
    together = [
        *_judge_counts(heeded, zones, limits),
        *_judge_porosity(heeded, zones, limits, recipe),
        *_judge_spacing(heeded, zones, limits, recipe.mm_per_px or 1),
    ]
    named = {number for each in together for number in each.ids}
    return [each for each in findings if each.outcome != Outcome.ALLOWED or each.ids[0] not in named] + together
