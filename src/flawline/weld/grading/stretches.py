"""From every frame's section to the stretches past a limit, those not graded, and the best level met."""

from dataclasses import dataclass, field

import numpy as np

from flawline.arrays import Array
from flawline.weld.grading.limits import LEVELS, Kind, Level, Limit, limits_of
from flawline.weld.recipe import WeldRecipe
from flawline.weld.record import Imperfection, Junction, Ungraded
from flawline.weld.summaries.statistics import MAX_LISTED

BRIDGED = 4  # frames within the limit that do not end a stretch
ANGLE_NOISE_DEG, MAX_KINK_DEG = 4.0, 15.0
COARSEST_PITCH_MM = 1.2  # between samples across the weld: beyond it a narrow undercut slips through
LONGEST_STEP_MM = 6.0  # between frames
LAP_STEP = 0.75  # of the thickness, all along the weld


@dataclass
class Grades:
    imperfections: list[Imperfection] = field(default_factory=list)
    borderline: list[Imperfection] = field(default_factory=list)
    not_graded: list[Ungraded] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    best_level: Level | None = None
    graded_frames: int = 0


def runs(flags: Array, bridged: int = 0) -> list[tuple[int, int]]:
    """The first and the last of each."""
    places = np.flatnonzero(flags)
    groups = np.split(places, 1 + np.flatnonzero(np.diff(places) > 1 + bridged))
    return [(int(group[0]), int(group[-1])) for group in groups[:MAX_LISTED] if len(group)]


class Grader:
    def __init__(self, sections: dict[str, Array], distances: Array, stripe: str, recipe: WeldRecipe) -> None:
        self._sections, self._distances, self._stripe, self._recipe = sections, distances, stripe, recipe
        self._thickness = recipe.thinner_mm() or 0.0
        self._graded = np.isfinite(sections["width_mm"])
        self._values: dict[Kind, Array] = {
            "excess_metal": sections["excess_metal_mm"],
            "undercut": np.maximum(sections["undercut_a_mm"], sections["undercut_b_mm"]),
            "misalignment": np.abs(sections["misalignment_mm"] - recipe.designed_step_mm),
            "toe_angle": np.minimum(sections["toe_angle_a_deg"], sections["toe_angle_b_deg"]),
            "underfill": sections["underfill_mm"],
        }

    def _place(self, first: int, last: int) -> dict[str, object]:
        ends = [round(float(each), 1) if np.isfinite(each) else None for each in self._distances[[first, last]]]
        return {"stripe": self._stripe, "first_frame": first, "last_frame": last, "from_mm": ends[0], "to_mm": ends[1]}

    def _not_graded(self, times: Array, measured: Array, junctions: list[Junction]) -> list[Ungraded]:
        crossing = np.zeros(len(times), bool)
        for each in junctions:
            margin = (each.last_frame - each.first_frame) // 2 + 2
            crossing[max(each.first_frame - margin, 0) : each.last_frame + margin + 1] = True
        causes = {
            "a junction": crossing,
            "no weld was measured": ~measured & ~crossing,
            "some of the bead or of the plate beside it was hidden": measured & ~self._graded & ~crossing,
        }
        self._graded &= ~crossing
        listed = [(first, last, cause) for cause, flags in causes.items() for first, last in runs(flags)]
        if len(times) > 2:
            steps, gone = np.diff(times), np.abs(np.diff(self._distances))
            skipped = np.where(np.isfinite(gone), gone > LONGEST_STEP_MM, steps > 2.5 * np.median(steps))
            listed += [(first, last + 1, "frames were dropped, or too far apart") for first, last in runs(skipped)]
        return [Ungraded.model_validate(self._place(a, b) | {"cause": cause}) for a, b, cause in sorted(listed)]

    def _allowed(self, limit: Limit) -> Array:
        sum_ = limit.base + limit.per_width * self._sections["width_mm"] + limit.per_thickness * self._thickness
        return np.asarray(np.minimum(sum_, np.inf if limit.at_most is None else limit.at_most))

    def _apply(self, limits: list[Limit]) -> Grades:
        """Past a limit by more than the noise in two of three frames is sure. Any other frame past it needs a look."""
        grades, graded = Grades(), self._graded
        finest = float(np.median(self._sections["resolution_mm"][graded]))
        pitch = float(np.median(self._sections["pitch_mm"][graded]))
        for limit in limits:
            values, allowed, is_angle = self._values[limit.kind], self._allowed(limit), limit.kind == "toe_angle"
            usual, name = float(np.median(allowed[graded])), limit.kind.replace("_", " ")
            noise = ANGLE_NOISE_DEG if is_angle else finest / 2
            if not is_angle and usual < finest:
                grades.doubts.append(f"The rig resolves {finest:.2f} mm, too coarse for {name} of {usual:.2f} mm.")
                noise = finest
            elif pitch > COARSEST_PITCH_MM and limit.kind in ("undercut", "toe_angle"):
                grades.doubts.append(f"The profile has a sample every {pitch:.1f} mm, too few to resolve {name}.")
            elif is_angle and self._sections["flank_unresolved"][graded].mean() > 0.2:
                grades.doubts.append("The bead's flank is too short for the rig to resolve its toe angle.")
            past = np.where(graded, allowed - values if is_angle else values - allowed, -np.inf)
            for first, last in runs(past > (0 if is_angle or usual >= finest else finest), BRIDGED):
                own = past[first : last + 1]
                is_sure = np.convolve(own > noise, np.ones(3)).max() >= min(2, len(past))
                worst = first + int(own.argmax())
                found = {"kind": limit.kind, "unit": "deg" if is_angle else "mm"}
                sizes = {"value": round(float(values[worst]), 2), "limit": round(float(allowed[worst]), 2)}
                entry = Imperfection.model_validate(self._place(first, last) | found | sizes)
                (grades.imperfections if is_sure else grades.borderline).append(entry)
        grades.imperfections.sort(key=lambda each: each.first_frame)
        return grades

    def _other_joint(self) -> str | None:
        joint, graded = self._recipe.joint, self._graded
        if joint != "butt":
            return f"The limits are for butt welds, and this is a {joint} joint."
        if not graded.any():
            return "No frame shows enough of the weld and of both plates to grade it."
        if np.median(self._sections["kink_deg"][graded]) > MAX_KINK_DEG:
            return "The plates meet at an angle, as in a fillet joint. The limits are for butt welds."
        if self._thickness and np.percentile(self._values["misalignment"][graded], 20) > LAP_STEP * self._thickness:
            return "One plate lies on the other, as in a lap joint. For a butt weld with a step, set designed_step_mm."
        return None

    def grade(self, times: Array, measured: Array, junctions: list[Junction]) -> Grades:
        not_graded = self._not_graded(times, measured, junctions)
        if doubt := self._other_joint():
            return Grades(not_graded=not_graded, doubts=[doubt])
        grades = self._apply(self._recipe.chosen_limits())
        grades.not_graded, grades.graded_frames = not_graded, int(self._graded.sum())
        for level in LEVELS if self._thickness else ():
            own = self._apply(limits_of(level, self._thickness))
            if not (own.imperfections or own.borderline or own.doubts):
                grades.best_level = level
                break
        return grades
