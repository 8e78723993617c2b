"""A source's readings pass once through the summaries, and through whatever else wants them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from flawline.arrays import Array
from flawline.core.errors import InputError
from flawline.core.wording import printable
from flawline.weld.inputs.source import Capture, WeldSource
from flawline.weld.pipeline import Pipeline
from flawline.weld.recipe import WeldRecipe
from flawline.weld.record import Junction, Stretch, StripeSummary
from flawline.weld.summaries.frame_log import FrameLog, FrameTable
from flawline.weld.summaries.statistics import MAX_LISTED, Statistics
from flawline.weld.tracking.reading import Reading

Consumer = Callable[[Reading, Capture], object]


@dataclass(frozen=True)
class Summary:
    frames: int
    last_image: Array
    failure: str | None
    """Why the source ended early, if it did."""
    stripes: dict[str, StripeSummary]
    """The rig's, or without one those that were seen."""
    followed_stripe: str
    followed: StripeSummary
    lost: list[Stretch]
    junctions: list[Junction]
    table: FrameTable | None
    """Under the followed stripe, if there are limits or distances."""
    crossing: FrameTable | None
    """Under the other one, if a mount says where that lies on the robot."""

    @property
    def size_px(self) -> tuple[int, int]:
        return self.last_image.shape[1], self.last_image.shape[0]

    @property
    def length_mm(self) -> float | None:
        known = self.table.distances_mm[np.isfinite(self.table.distances_mm)] if self.table else np.zeros(0)
        return round(float(np.ptp(known)), 1) if len(known) else None

    def warnings(self, has_travel: bool) -> list[str]:
        unseen = [name for name, stripe in self.stripes.items() if self.followed.seen and not stripe.seen]
        warnings = [f"The rig's {name} stripe was never seen." for name in unseen]
        if max(len(self.lost), len(self.junctions)) >= MAX_LISTED:
            warnings.append(f"Only the first {MAX_LISTED:,} lost stretches and junctions are listed.")
        if self.table and has_travel and (unplaced := int(np.isnan(self.table.distances_mm).sum())):
            warnings.append(f"{unplaced:,} frames have no distance: they lack a time_s, or odometry for it.")
        if self.length_mm == 0 and self.frames > 1:
            warnings.append("The odometry shows no travel. Is it stuck?")
        return warnings


def _placed(junction: Junction, table: FrameTable) -> Junction:
    at_mm = float(table.distances_mm[[junction.first_frame, junction.last_frame]].mean())
    return junction.model_copy(update={"distance_mm": round(at_mm, 1) if np.isfinite(at_mm) else None})


def summarise(source: WeldSource, recipe: WeldRecipe, consumers: Sequence[Consumer]) -> Summary:
    """The `consumers` get each reading first, in their order."""
    rig, is_graded = source.rig, bool(recipe.chosen_limits())
    if is_graded and not rig:
        raise InputError("Limits are in mm, which needs a rig. Give --rig.")
    pipeline = Pipeline(rig, recipe, lag=0 if source.is_live else recipe.lag_frames)
    statistics, log = Statistics(), FrameLog(rig, is_graded) if rig and (is_graded or source.has_travel) else None
    everyone, failure = [*consumers, statistics.add, *([log.add] if log else [])], None
    try:
        for reading, capture in pipeline.readings(source.captures()):
            for consume in everyone:
                consume(reading, capture)
    except InputError as error:
        if statistics.last_image is None:
            raise
        failure = printable(error)
    if statistics.last_image is None:
        raise InputError("The source holds no frames.")

    statistics.finish(pipeline.open_junction())
    followed = statistics.followed()
    table = log.table(followed.axis) if log else None
    stripes = [each for each in statistics.stripes if (each.name in rig.laser.planes if rig else each.seen)]
    return Summary(
        frames=pipeline.frames,
        last_image=statistics.last_image,
        failure=failure,
        stripes={each.name: each.summary() for each in stripes},
        followed_stripe=followed.name,
        followed=followed.summary(),
        lost=followed.lost,
        junctions=[_placed(each, table) if table else each for each in statistics.junctions],
        table=table,
        crossing=log.table(1 - followed.axis) if log and rig and rig.mount else None,
    )
