"""Results against labels. Counts are integers, and a figure that the labels cannot give is left out."""

import math
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

import numpy as np

from flawline.casting.labels import box_of
from flawline.casting.record import CastingRecord
from flawline.connector.record import ConnectorRecord
from flawline.core.verdict import Verdict
from flawline.evaluate.detection import Detection, fit_detection
from flawline.evaluate.labels import Labelled
from flawline.sources.tables.rows import read_rows

Figures = dict[str, float]
ERRORS = (
    ("mean width error, mm", ["width_mm"]),
    ("mean height error, mm", ["height_mm"]),
    ("mean toe error, px", ["toe_a_x_px", "toe_a_y_px"]),
    ("mean toe error, px", ["toe_b_x_px", "toe_b_y_px"]),
)
OUTCOMES = {
    (True, Verdict.ACCEPT): "bad parts accepted",
    (False, Verdict.REJECT): "good parts rejected",
    (False, Verdict.REVIEW): "good parts sent to review",
    (True, Verdict.REVIEW): "bad parts sent to review",
    (True, Verdict.REJECT): "bad parts rejected",
    (False, Verdict.ACCEPT): "good parts accepted",
}


def outcomes(parts: list[Labelled]) -> dict[str, list[str]]:
    """The parts' sources under each outcome, the worst first."""
    listed: dict[str, list[str]] = {name: [] for name in (*OUTCOMES.values(), "parts without a verdict")}
    for each in parts:
        if (is_bad := each.is_bad) is not None:
            listed[OUTCOMES.get((is_bad, each.record.verdict), "parts without a verdict")].append(each.record.source)
    return listed if any(listed.values()) else {}


def score_castings(parts: list[Labelled]) -> tuple[Figures, Detection | None, str]:
    """A sighting hits if its centre is in a box. Boxes that name no flaw each count as one."""
    sighting_hits: list[bool] = []
    box_hits, false_flaws, flaws = [], 0, []
    for each in parts:
        boxed = [(box_of(row), row.optional("size_mm")) for row in each.rows if row.text("view")]
        if not isinstance(record := each.record, CastingRecord) or (each.is_bad and not boxed):
            continue
        for row in each.rows:
            if row.text("view") and 0 < len(record.view_names) <= row.whole("view"):
                raise row.error(f"the views of {record.part} run from 0 to {len(record.view_names) - 1}")
        hit: set[int] = set()
        for flaw in record.flaws:
            hits = [
                {n for n, (box, _) in enumerate(boxed) if box.view == s.view and box.holds(s.x_px, s.y_px)}
                for s in flaw.sightings
            ]
            sighting_hits += map(bool, hits)
            false_flaws += 3 * sum(map(bool, hits)) < len(hits)
            hit.update(*hits)
        box_hits += [number in hit for number in range(len(boxed))]
        physical = defaultdict(list)
        for number, (box, _) in enumerate(boxed):
            physical[box.flaw or number].append(number)
        for numbers in physical.values():
            px = max(median(max(boxed[n][0].x1 - boxed[n][0].x0, boxed[n][0].y1 - boxed[n][0].y0) for n in numbers), 1)
            mm = max(boxed[n][1] or 0 for n in numbers) or px * (record.mm_per_px or 0)
            flaws.append((px, mm, not hit.isdisjoint(numbers)))
    figures: Figures = {"false flaws": false_flaws} if sighting_hits or flaws else {}
    if not flaws:
        return figures, None, ""
    in_px, in_mm, found = np.transpose(flaws)
    unit, detection = "mm" if in_mm.min() > 0 else "px", fit_detection(in_mm if in_mm.min() > 0 else in_px, found > 0)
    figures |= {"labelled flaws": len(flaws), "flaws found": int(found.sum()), "box recall": float(mean(box_hits))}
    figures |= {"precision": float(mean(sighting_hits))} if sighting_hits else {}
    sizes = {f"a90, {unit}": detection.a90, f"a90/95, {unit}": detection.a90_95}
    return figures | {name: size for name, size in sizes.items() if size}, detection, unit


def score_connectors(parts: list[Labelled]) -> Figures:
    named = [
        set(each.record.defects) == {word for row in each.rows for word in row.text("defects").lower().split()}
        for each in parts
        if isinstance(each.record, ConnectorRecord) and any(row.text("defects") for row in each.rows)
    ]
    return {"share of defects named rightly": float(mean(named))} if named else {}


def score_welds(parts: list[Labelled], folder: Path) -> Figures:
    samples = defaultdict(list)
    for each in parts:
        truths = [row for row in each.rows if row.text("frame")]
        if not truths or "frames" not in each.record.files:
            continue
        wanted = {row.whole("frame") for row in truths}
        rows = read_rows(folder / each.record.files["frames"], ["frame", "stripe"])
        given = {(row.whole("frame"), row.text("stripe")): row for row in rows if row.whole("frame") in wanted}
        for truth in truths:
            stripe = truth.text("stripe").lower() or getattr(each.record, "followed_stripe", "")
            row, state = given.get((truth.whole("frame"), stripe)), truth.text("state").lower() or "weld"
            if state in ("none", "dark"):
                samples["share of ghosts"].append(float(row is not None and row.text("state") == "measured"))
            elif state == "weld":
                samples["share of welds lost"].append(float(row is None or row.text("state") == "none"))
            for name, columns in ERRORS:
                if row and state == "weld" and all(side.text(column) for side in (row, truth) for column in columns):
                    samples[name].append(math.hypot(*(row.number(c) - truth.number(c) for c in columns)))
    return {name: mean(values) for name, values in samples.items()}
