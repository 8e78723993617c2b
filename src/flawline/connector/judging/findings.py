"""The defects and doubts of each wire, and of what is no wire."""

from collections.abc import Iterator
from typing import NamedTuple

from flawline.connector.judging.places import Places
from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.record import Wire
from flawline.connector.tracing.trace import Trace, Traced
from flawline.core.finding import Coverage, Finding, Outcome, Place


class Rule(NamedTuple):
    """The evidence at which a suspect needs a look, and at which it rejects the part; and what is said of each."""

    review: float
    doubt: str
    reject: float = 2.0
    defect: str = ""


SUSPECTS = {
    "foreign_matter": Rule(
        0.4, "There may be foreign matter in the socket.", 0.9, "There is foreign matter in the socket."
    ),
    "ring_damaged": Rule(
        0.5, "The ring may be dented, burred or broken.", 0.9, "The ring is dented, burred or broken."
    ),
    "wire_maybe_displaced": Rule(0.3, "A wire may be bent across the bore.", 0.8, "A wire is bent across the bore."),
    "stray_wire": Rule(0.5, "There is wire in the bore that does not belong to any wire from the ring."),
    "wire_uncertain": Rule(0.0, "Something on the ring may or may not be a wire."),
}


def judge_suspects(traced: Traced, places: Places) -> Iterator[Finding]:
    for code, evidence, points in traced.suspects:
        if evidence > (rule := SUSPECTS[code]).review:
            outcome, message = (Outcome.REJECT, rule.defect) if evidence > rule.reject else (Outcome.REVIEW, rule.doubt)
            place = places.around(points) if len(points) > 9 else places.spot(*points)
            code = code.replace("maybe_", "") if outcome == Outcome.REJECT else code
            found = Finding(code=code, outcome=outcome, message=message, place=place)
            yield found.measured(round(evidence, 2), rule.review, "evidence")


def _judge_wire(number: int, wire: Wire, trace: Trace, places: Places, recipe: ConnectorRecipe) -> Iterator[Finding]:
    def found(code: str, outcome: Outcome, text: str, place: Place) -> Finding:
        message = f"Wire {number}, at {round(wire.angle_deg) % 360}°, {text}."
        return Finding(code=code, outcome=outcome, message=message, place=place, ids=[number])

    weakest = trace.skeleton[-1] if trace.weakest_at is None else trace.weakest_at
    if wire.state == "displaced":
        yield found("wire_displaced", Outcome.REJECT, "is bent across the bore", places.around(trace.contour))
    elif wire.state == "broken":
        broken = found("wire_broken", Outcome.REJECT, "is broken", places.spot(weakest))
        yield broken if wire.support is None else broken.measured(wire.support, recipe.broken_support, "support")
    else:
        if wire.margins.get("review_support", 0) < 0:
            faint = found(
                "wire_faint", Outcome.REVIEW, "is faint in one place, and may be broken there", places.spot(weakest)
            )
            yield faint.measured(wire.support, recipe.review_support, "support")
        elif wire.support is not None and (wire.coverage or 0) < recipe.min_coverage:
            text = f"can be followed to only {wire.coverage:.0%} of the bore's depth"
            unseen = found("wire_unseen", Outcome.REVIEW, text, places.spot(trace.followed_to))
            yield unseen.measured(wire.coverage, recipe.min_coverage, "share")
        # By its margins, since those allow for a socket that is twisted the other way.
        if odd := {name: -wire.margins[name] for name in recipe.ranges() if wire.margins[name] < 0}:
            text = ", and in ".join(f"{name.removesuffix('_deg')} by {excess:g}" for name, excess in odd.items())
            place = places.around(trace.contour)
            outside = found("wire_out_of_range", Outcome.REVIEW, f"is outside the recipe's range in {text}", place)
            yield outside.measured(next(iter(odd.values())), 0, "")


def judge_wires(wires: list[Wire], traced: Traced, places: Places, recipe: ConnectorRecipe) -> Iterator[Finding]:
    """`wires` are the traced ones, measured."""
    for number, (wire, trace) in enumerate(zip(wires, traced.wires, strict=True), 1):
        yield from _judge_wire(number, wire, trace, places, recipe)


def coverage_of(wires: list[Wire], traced: Traced) -> Coverage:
    """A wire that is broken or bent has been judged whole, and a mark that may be a wire not at all."""
    shares = [wire.coverage or 0 if wire.state == "intact" else 1 for wire in wires]
    unsure = sum(each.code == "wire_uncertain" for each in traced.suspects)
    return Coverage.of(sum(shares) / max(len(shares) + unsure, 1))
