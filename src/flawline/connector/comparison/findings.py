"""What the good parts say of a socket's findings: they add what differs, and explain the doubts that they share."""

from dataclasses import dataclass

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.connector.comparison.taught import TaughtSocket
from flawline.connector.comparison.unwrapped import points_of, unwrap
from flawline.connector.judging.places import Places, overlap
from flawline.connector.recipe import ConnectorRecipe
from flawline.core.finding import Finding, Outcome
from flawline.vision.comparison import CELL_PX

NEVER_SHARED = ("gauge", "wire_out_of_range", "deviation")  # the recipe's own limits
SLACK = 1.25  # on how far past its limit a shared doubt may be
CORE = 0.85  # of a deviation's peak: the cells that its place holds
CELL_MARGIN = 0.1  # radii


@dataclass(frozen=True)
class Heat:
    cells: Array
    """Each cell's deviation."""
    points: Array
    """Where each lies, in ring radii."""


def compare(crop: Array, lens: complex, taught: TaughtSocket) -> Heat:
    points = points_of(taught.looks.sectors, lens)
    cells, turn = taught.looks.compare(unwrap(crop, points))
    return Heat(cells, turn.applied(points)[CELL_PX // 4 :: CELL_PX, CELL_PX // 4 :: CELL_PX])


def strength_of(finding: Finding, recipe: ConnectorRecipe) -> tuple[str, float]:
    """Its kind, and how far it is past the limit at which it needs a look. A break is a faint place at its worst."""
    if finding.code in ("wire_broken", "wire_faint"):
        return "wire_faint", recipe.review_support - (finding.value or 0)
    kind = f"{finding.code} in {finding.unit}" if finding.code == "wire_odd" else finding.code
    return kind, abs((finding.value or 0) - (finding.limit or 0))


def _deviations(heat: Heat, places: Places, recipe: ConnectorRecipe) -> list[Finding]:
    start = int(heat.cells.max(axis=1).argmin())  # so that none lies across the seam
    cells, points = (np.roll(each, -start, axis=0) for each in (heat.cells, heat.points))
    count, labels = cv2.connectedComponents((cells > recipe.review_deviation).astype(np.uint8))
    found = []
    for label in range(1, count):
        peak = float(cells[labels == label].max())
        is_gross = peak > recipe.reject_deviation
        deviation = Finding(
            code="deviation",
            outcome=Outcome.REJECT if is_gross else Outcome.REVIEW,
            message=f"It differs from the taught parts, by {peak:.1f} times their own spread.",
            place=places.around(
                points[(labels == label) & (cells >= min(CORE * peak, 1.3 * recipe.review_deviation))], CELL_MARGIN
            ),
        )
        found.append(
            deviation.measured(
                round(peak, 2), recipe.reject_deviation if is_gross else recipe.review_deviation, "spreads"
            )
        )
    return found


def with_comparison(
    findings: list[Finding], heat: Heat, taught: TaughtSocket, places: Places, recipe: ConnectorRecipe
) -> list[Finding]:
    deviations, weighed = _deviations(heat, places, recipe), []
    for finding in findings:
        kind, strength = strength_of(finding, recipe)
        is_usual = kind in taught.shared and strength <= SLACK * taught.shared[kind] + 0.02
        if is_usual and not any(overlap(finding.place, each.place) for each in deviations):
            message = f"{finding.message} The taught parts show the same."
            finding = finding.model_copy(update={"outcome": Outcome.ALLOWED, "message": message})
        weighed.append(finding)
    if any(each.outcome == Outcome.REJECT for each in weighed):  # a known fault differs too, and needs no second name
        deviations = [
            each.model_copy(update={"outcome": Outcome.REVIEW, "limit": recipe.review_deviation})
            for each in deviations
            if not any(overlap(each.place, known.place) for known in weighed if known.outcome == Outcome.REJECT)
        ]
    return weighed + deviations
