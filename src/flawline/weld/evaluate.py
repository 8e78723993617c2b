"""A weld's readings against labels, frame by frame."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from flawline.core.labels import Labelled, Scores
from flawline.sources.tables.rows import read_rows
from flawline.weld.record import WeldRecord

ERRORS = (
    ("mean width error, mm", ["width_mm"]),
    ("mean height error, mm", ["height_mm"]),
    ("mean toe error, px", ["toe_a_x_px", "toe_a_y_px"]),
    ("mean toe error, px", ["toe_b_x_px", "toe_b_y_px"]),
)


def score(parts: Sequence[Labelled[WeldRecord]], folder: Path) -> Scores:
    samples = defaultdict(list)
    for each in parts:
        truths = [row for row in each.rows if row.text("frame")]
        if not truths or "frames" not in each.record.files:
            continue
        wanted = {row.whole("frame") for row in truths}
        rows = read_rows(folder / each.record.files["frames"], ["frame", "stripe"])
        given = {(row.whole("frame"), row.text("stripe")): row for row in rows if row.whole("frame") in wanted}
        for truth in truths:
            stripe = truth.text("stripe").lower() or each.record.followed_stripe or ""
            row, state = given.get((truth.whole("frame"), stripe)), truth.text("state").lower() or "weld"
            if state in ("none", "dark"):
                samples["share of ghosts"].append(float(row is not None and row.text("state") == "measured"))
            elif state == "weld":
                samples["share of welds lost"].append(float(row is None or row.text("state") == "none"))
            for name, columns in ERRORS:
                if row and state == "weld" and all(side.text(column) for side in (row, truth) for column in columns):
                    samples[name].append(math.hypot(*(row.number(c) - truth.number(c) for c in columns)))
    return Scores({name: mean(values) for name, values in samples.items()})
