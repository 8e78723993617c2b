"""Learn a type of socket from good pictures: its count of wires, their shape and contrast, and the normal spread."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from flawline.connector.api import inspect
from flawline.connector.paper.contours import RING_PX
from flawline.connector.recipe import ConnectorRecipe, Range
from flawline.connector.record import ConnectorRecord
from flawline.connector.tracing.curves import curvature, even_steps, smooth
from flawline.core.context import Threads
from flawline.core.errors import InputError
from flawline.core.finding import NOT_INSPECTED, Coverage, doubt
from flawline.core.verdict import Verdict
from flawline.core.wording import counted
from flawline.sources.parts import each_image

MIN_EXAMPLES, MAX_EXAMPLES = 3, 500
# A few pictures understate the spread, so each measure has a least one.
MIN_SPREAD = {"length": 0.035, "width": 0.008, "twist_deg": 4.0, "contrast": 0.1}
SPREADS = 4.5  # to each side of the middle


@dataclass(frozen=True)
class Taught:
    recipe: ConnectorRecipe
    examples: int
    left_out: dict[str, str]
    failed_in_turn: list[str]
    """The examples that a recipe taught on the others does not accept."""


def _ranges(records: Sequence[ConnectorRecord]) -> dict[str, Range]:
    ranges = {}
    for name, least in MIN_SPREAD.items():
        values = np.array([wire.shape[name] for record in records for wire in record.wires])
        middle = float(np.median(values))
        reach = SPREADS * max(1.4826 * float(np.median(np.abs(values - middle))), least)
        ranges[name] = round(middle - reach, 3), round(middle + reach, 3)
    return ranges


def _outside(record: ConnectorRecord, ranges: dict[str, Range]) -> list[str]:
    return [
        name
        for name, (low, high) in ranges.items()
        if any(not low <= wire.shape[name] <= high for wire in record.wires)
    ]


def turn_statistics(records: Sequence[ConnectorRecord]) -> tuple[float, float]:
    """Eq. 14: the mean and spread of the turn of the wires' smoothed edges, in degrees a pixel at the paper's size."""
    turns = []
    for record in records:
        assert record.ring
        for wire in record.wires:
            outline = np.array(wire.contour_px) @ [1, 1j] * RING_PX / record.ring.radius_px
            (points,) = even_steps(outline, 4.0)
            bends = np.degrees(curvature(smooth(points, 10.0)))
            turns.append(bends[np.abs(bends) < 8])  # the wire's two ends are not part of its run
    return float(np.concatenate(turns).mean()), float(np.concatenate(turns).std())


def teach(sources: Sequence[Path], base: ConnectorRecipe, threads: Threads) -> Taught:
    paths = [part.source for part in each_image(sources)]
    if len(paths) > MAX_EXAMPLES:
        raise InputError(f"There are {len(paths)} pictures, past the limit of {MAX_EXAMPLES}. A dozen are enough.")
    untaught = ConnectorRecipe.load(base.model_dump(exclude={"method", *MIN_SPREAD}))

    def look(path: Path) -> ConnectorRecord:
        try:
            return inspect(path, recipe=untaught)
        except InputError as error:
            unread = [doubt(NOT_INSPECTED, str(error))]
            return ConnectorRecord(part=path.stem, source=str(path), findings=unread, coverage=Coverage.of(0))

    seen = threads.map("Tracing wires", look, paths)
    counts = Counter(len(record.wires) for record in seen if record.wires)
    wires = counts.most_common(1)[0][0] if counts else base.wires
    if wires != untaught.wires:
        untaught = ConnectorRecipe.load(untaught, wires=wires)
        seen = threads.map("Tracing wires", look, paths)

    left_out = {record.source: record.findings[0].message for record in seen if record.verdict != Verdict.ACCEPT}
    good = [record for record in seen if record.source not in left_out]
    usual = _ranges(good) if good else {}
    for record in good:
        middles = {name: float(np.median([wire.shape[name] for wire in record.wires])) for name in usual}
        if odd := [name for name, (low, high) in usual.items() if not low <= middles[name] <= high]:
            left_out[record.source] = f"Its wires differ from the rest in {' and '.join(odd)}."
    good = [record for record in good if record.source not in left_out]
    if len(good) < max(MIN_EXAMPLES, len(seen) / 2):
        causes = " ".join(f"{source}: {cause}" for source, cause in list(left_out.items())[:3])
        raise InputError(
            f"Only {len(good)} of {counted(len(seen), 'picture')} show sound parts of one type, and "
            f"{MIN_EXAMPLES} and at least half are needed. {causes}"
        )

    failed = [record.source for i, record in enumerate(good) if _outside(record, _ranges(good[:i] + good[i + 1 :]))]
    mean, spread = turn_statistics(good)
    turns = {"turn_mean_deg": round(mean, 3), "turn_sd_deg": round(max(spread, 0.3), 3)}
    return Taught(ConnectorRecipe.load(untaught, **_ranges(good), **turns), len(good), left_out, failed)
