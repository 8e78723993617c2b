"""Verdicts against labels."""

from collections.abc import Iterator, Sequence

from flawline.core.labels import Labelled, Miss
from flawline.core.record import Record
from flawline.core.verdict import Verdict
from flawline.evaluate.rates import Rate

OUTCOMES = {
    (True, Verdict.ACCEPT): "bad parts accepted",
    (False, Verdict.REJECT): "good parts rejected",
    (False, Verdict.REVIEW): "good parts sent to review",
    (True, Verdict.REVIEW): "bad parts sent to review",
    (True, Verdict.REJECT): "bad parts rejected",
    (False, Verdict.ACCEPT): "good parts accepted",
}
WRONG = list(OUTCOMES.values())[:3]
NO_VERDICT = "parts without a verdict"
Parts = Sequence[Labelled[Record]]


def outcome_of(part: Labelled[Record]) -> str | None:
    """None if its labels do not say whether it is good."""
    return None if part.is_bad is None else OUTCOMES.get((part.is_bad, part.record.verdict), NO_VERDICT)


def outcomes(parts: Parts) -> dict[str, list[str]]:
    """The parts' sources under each outcome, the worst first."""
    listed: dict[str, list[str]] = {name: [] for name in (*OUTCOMES.values(), NO_VERDICT)}
    for part in parts:
        if name := outcome_of(part):
            listed[name].append(part.record.source)
    return listed if any(listed.values()) else {}


def rates(takes: Sequence[Parts]) -> dict[str, Rate]:
    """Each of `takes` is of one part, which counts under every outcome that any take has.

    A rate is of the bad parts or of the good ones, as far as they got a verdict.
    """
    seen = [(each[0].is_bad, {outcome_of(take) for take in each} - {None, NO_VERDICT}) for each in takes]
    return {
        name: Rate(sum(name in own for own in alike), len(alike))
        for (is_bad, _), name in OUTCOMES.items()
        if (alike := [own for label, own in seen if label == is_bad and own])
    }


def wrong_verdicts(parts: Parts) -> Iterator[Miss]:
    for kind in WRONG:
        for record in (part.record for part in parts if outcome_of(part) == kind):
            yield Miss(kind, f"{record.source}: {record.reasons[0]}", record.lead_picture())
