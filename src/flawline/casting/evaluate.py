"""A casting's flaws against labelled boxes."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from statistics import mean, median

import numpy as np

from flawline.casting.labels import box_of
from flawline.casting.record import CastingRecord
from flawline.core.labels import Labelled, Scores
from flawline.evaluate.detection import fit_detection
from flawline.evaluate.plots import detection_curve


def score(parts: Sequence[Labelled[CastingRecord]]) -> Scores:
    """A sighting hits if its centre is in a box. Boxes that name no flaw each count as one."""
    sighting_hits: list[bool] = []
    box_hits, false_flaws, flaws = [], 0, []
    for each in parts:
        record = each.record
        boxed = [(box_of(row), row.optional("size_mm")) for row in each.rows if row.text("view")]
        if each.is_bad and not boxed:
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
    figures: dict[str, float] = {"false flaws": false_flaws} if sighting_hits or flaws else {}
    if not flaws:
        return Scores(figures)
    in_px, in_mm, found = np.transpose(flaws)
    unit, detection = "mm" if in_mm.min() > 0 else "px", fit_detection(in_mm if in_mm.min() > 0 else in_px, found > 0)
    figures |= {"labelled flaws": len(flaws), "flaws found": int(found.sum()), "box recall": float(mean(box_hits))}
    figures |= {"precision": float(mean(sighting_hits))} if sighting_hits else {}
    sizes = {f"a90, {unit}": detection.a90, f"a90/95, {unit}": detection.a90_95}
    marks, notes = {name: size for name, size in sizes.items() if size}, []
    if not detection.a90_95:
        notes.append(
            "a90/95 is unknown: it takes more labelled flaws, some of them large enough to be found every time."
        )
    elif any(row.text("view") and not row.text("flaw") for each in parts for row in each.rows):
        notes.append("Some boxes name no flaw, so each counted as one. If several show one flaw, a90/95 is not valid.")
    curve = detection.curve if detection.a90 else None
    plot = partial(detection_curve, detection.sizes, detection.hits, curve, marks, unit)
    return Scores(figures | marks, notes, {"detection.png": plot})
