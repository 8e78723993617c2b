"""A source's readings pass once through the summaries, and through whatever else wants them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from flawline.arrays import Array
from flawline.core.errors import InputError
from flawline.core.wording import counted, printable
from flawline.weld.candidates.corners import cross_section, other_joint
from flawline.weld.candidates.triangulation import WeldDirection, optics_of
from flawline.weld.grading.grader import Grader, Grades, OnSection
from flawline.weld.inputs.source import Capture, WeldSource
from flawline.weld.pipeline import Pipeline
from flawline.weld.recipe import WeldRecipe
from flawline.weld.record import MAX_LISTED, Junction, Stretch, StripeSummary
from flawline.weld.rig import Rig
from flawline.weld.summaries.statistics import Statistics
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
    frozen: list[tuple[Reading, Reading]]
    other_joint: str | None
    """What the stripe shows, if that is not the stated joint."""
    grades: Grades | None
    """Under the followed stripe, if there are limits."""
    length_mm: float | None
    unplaced: int
    """Frames without a distance."""
    travel_by: Literal["odometry", "texture"] | None

    @property
    def size_px(self) -> tuple[int, int]:
        return self.last_image.shape[1], self.last_image.shape[0]

    def warnings(self, has_travel: bool) -> list[str]:
        unseen = [name for name, stripe in self.stripes.items() if self.followed.seen and not stripe.seen]
        warnings = [f"The rig's {name} stripe was never seen." for name in unseen]
        if max(len(self.lost), len(self.junctions)) >= MAX_LISTED:
            warnings.append(f"Only the first {MAX_LISTED:,} lost stretches and junctions are listed.")
        if has_travel and self.unplaced:
            warnings.append(f"{self.unplaced:,} frames have no distance: they lack a time_s, or odometry for it.")
        if self.travel_by == "texture" and self.unplaced:
            warnings.append(
                f"The plate's texture gives no distance for {counted(self.unplaced, 'frame')}. "
                "The distances after them take the robot to have kept its speed."
            )
        if has_travel and self.length_mm == 0 and self.frames > 1:
            warnings.append("The odometry shows no travel. Is it stuck?")
        if self.frozen and not self.grades:
            warnings.append(f"The picture stands still from frame {self.frozen[0][0].frame}. Is it frozen?")
        return warnings


def _other_joint(statistics: Statistics, axis: int, rig: Rig | None, recipe: WeldRecipe) -> str | None:
    """Without a rig no angle is known."""
    if not rig or not (optics := optics_of(rig)[axis]):
        return None
    direction = WeldDirection(rig, axis)
    sections = [
        cross_section(profile, optics, direction.update(profiles[1 - axis]))
        for profiles in statistics.samples
        if (profile := profiles[axis])
    ]
    return other_joint(sections, recipe.joint) if sections else None


def summarise(
    source: WeldSource,
    recipe: WeldRecipe,
    consumers: Sequence[Consumer],
    on_section: OnSection = lambda *_: None,
    steer: Callable[[Reading, Capture, bool], Capture] | None = None,
) -> Summary:
    """`steer` gets each reading first, and may place it. The `consumers` come next, in their order."""
    rig, is_graded = source.rig, bool(recipe.chosen_limits())
    if is_graded and not rig:
        raise InputError("Limits are in mm, which needs a rig. Give --rig.")
    if (measures_travel := source.measures_travel(recipe, bool(steer))) and not rig:
        raise InputError("Distances from the plate's texture need a rig. Give --rig.")
    pipeline = Pipeline(rig, recipe, source.lag_frames(recipe), measures_travel and not steer)
    statistics, failure = Statistics(source.has_travel), None
    graders = {
        axis: Grader(rig, axis, recipe, statistics.junctions, on_section)
        for axis, optics in enumerate(optics_of(rig))
        if rig and optics and is_graded
    }
    everyone = [*consumers, statistics.add, *(grader.add for grader in graders.values())]
    try:
        for reading, capture in pipeline.readings(source.captures()):
            placed = steer(reading, capture, measures_travel) if steer else capture
            for consume in everyone:
                consume(reading, placed)
    except InputError as error:
        if statistics.last_image is None:
            raise
        failure = printable(error)
    if statistics.last_image is None:
        raise InputError("The source holds no frames.")

    statistics.finish(pipeline.open_junction())
    followed = statistics.followed()
    grades = graders[followed.axis].finish() if followed.axis in graders else None
    is_plain_butt = (
        recipe.joint == "butt" and followed.shows_a_bead() and not (grades and (grades.looks_like or not grades.sight))
    )
    other = None if is_plain_butt else _other_joint(statistics, followed.axis, rig, recipe)
    stripes = [each for each in statistics.stripes if (each.name in rig.laser.planes if rig else each.seen)]
    least_mm, most_mm = statistics.reach_mm
    return Summary(
        frames=pipeline.frames,
        last_image=statistics.last_image,
        failure=failure,
        stripes={each.name: each.summary() for each in stripes},
        followed_stripe=followed.name,
        followed=followed.summary(),
        lost=followed.lost,
        junctions=statistics.junctions,
        frozen=statistics.standstills.frozen,
        other_joint=other or (grades.looks_like if grades else None),
        grades=grades,
        length_mm=round(most_mm - least_mm, 1) if rig and least_mm <= most_mm else None,
        unplaced=statistics.unplaced,
        travel_by=None if least_mm > most_mm else "texture" if measures_travel else "odometry",
    )
