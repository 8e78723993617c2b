"""Verdicts against labels."""

from collections.abc import Sequence
from pathlib import Path

from flawline.core.inspection import Inspections
from flawline.core.labels import Labelled, Scores
from flawline.core.record import Record
from flawline.core.verdict import Verdict

OUTCOMES = {
    (True, Verdict.ACCEPT): "bad parts accepted",
    (False, Verdict.REJECT): "good parts rejected",
    (False, Verdict.REVIEW): "good parts sent to review",
    (True, Verdict.REVIEW): "bad parts sent to review",
    (True, Verdict.REJECT): "bad parts rejected",
    (False, Verdict.ACCEPT): "good parts accepted",
}


def outcomes(parts: Sequence[Labelled[Record]]) -> dict[str, list[str]]:
    """The parts' sources under each outcome, the worst first."""
    listed: dict[str, list[str]] = {name: [] for name in (*OUTCOMES.values(), "parts without a verdict")}
    for each in parts:
        if (is_bad := each.is_bad) is not None:
            listed[OUTCOMES.get((is_bad, each.record.verdict), "parts without a verdict")].append(each.record.source)
    return listed if any(listed.values()) else {}


def own_scores(parts: Sequence[Labelled[Record]], results: Path, inspections: Inspections) -> Scores:
    """What each inspection adds for its own parts."""
    total = Scores()
    for name, inspection in inspections.items():
        own = [each for each in parts if each.record.inspection == name]
        if own and (scores := inspection.score(own, results)):
            total = Scores(total.figures | scores.figures, total.notes + scores.notes, total.plots | scores.plots)
    return total
