"""From every frame's section to the stretches past a limit, those not graded, and the best level met."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from flawline.arrays import Array
from flawline.core.finding import Finding, doubt
from flawline.weld.grading.limits import LEVELS, Kind, Level, Limit, limits_of
from flawline.weld.recipe import WeldRecipe
from flawline.weld.record import Imperfection, Junction, Span
from flawline.weld.summaries.frame_log import FrameTable
from flawline.weld.summaries.statistics import MAX_LISTED
from flawline.weld.tracking.junctions import in_junctions

BRIDGED = 4  # frames within the limit that do not end a stretch
ANGLE_NOISE_DEG, MAX_KINK_DEG = 4.0, 15.0
COARSEST_PITCH_MM = 1.2  # between samples across the weld: beyond it a narrow undercut slips through
LONGEST_STEP_MM = 6.0  # between frames
LAP_STEP = 0.75  # of the thickness, all along the weld


class Breach(NamedTuple):
    """A stretch past a limit."""

    imperfection: Imperfection
    worst_frame: int
    is_sure: bool


class Gap(NamedTuple):
    """A stretch that was not graded, with the code of its cause."""

    span: Span
    code: str


@dataclass(frozen=True)
class Grades:
    breaches: list[Breach] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    doubts: list[Finding] = field(default_factory=list)
    """Of the whole weld."""
    best_level: Level | None = None
    graded_share: float = 0.0
    """Of its length."""


def runs(flags: Array, bridged: int = 0) -> list[tuple[int, int]]:
    """The first and the last of each."""
    places = np.flatnonzero(flags)
    groups = np.split(places, 1 + np.flatnonzero(np.diff(places) > 1 + bridged))
    return [(int(group[0]), int(group[-1])) for group in groups[:MAX_LISTED] if len(group)]


def _skipped(table: FrameTable) -> Array:
    """For each step from a frame to the next, whether weld went by unseen."""
    steps_s, steps_mm = np.diff(table.times_s), np.abs(np.diff(table.distances_mm))
    if len(steps_s) < 2:
        return np.zeros(len(steps_s), bool)
    return np.where(np.isfinite(steps_mm), steps_mm > LONGEST_STEP_MM, steps_s > 2.5 * np.median(steps_s))


def _graded_share(table: FrameTable, graded: Array) -> float:
    """By distance where every frame has one, else by time, else by frames."""
    for places in (table.distances_mm, table.times_s):
        if (steps := np.abs(np.diff(places))).sum() > 0:
            shares = (graded[:-1] / 2 + graded[1:] / 2) * ~_skipped(table)
            return min(float(np.average(shares, weights=steps)), 1.0)
    return float(graded.mean())


class Grader:
    def __init__(self, table: FrameTable, junctions: list[Junction], recipe: WeldRecipe) -> None:
        self._table, self._recipe, self._thickness = table, recipe, recipe.thinner_mm() or 0.0
        self._sections = sections = table.sections
        self._in_junction = in_junctions(np.arange(len(sections)), junctions)
        self._graded = np.isfinite(sections["width_mm"]) & ~self._in_junction
        self._values: dict[Kind, Array] = {
            "excess_metal": sections["excess_metal_mm"],
            "undercut": np.maximum(sections["undercut_a_mm"], sections["undercut_b_mm"]),
            "misalignment": np.abs(sections["misalignment_mm"] - recipe.designed_step_mm),
            "toe_angle": np.minimum(sections["toe_angle_a_deg"], sections["toe_angle_b_deg"]),
            "underfill": sections["underfill_mm"],
        }

    def _span(self, first: int, last: int) -> Span:
        ends = self._table.distances_mm[[first, last]]
        from_mm, to_mm = (round(float(each), 1) if np.isfinite(each) else None for each in ends)
        return Span(stripe=self._table.stripe, first_frame=first, last_frame=last, from_mm=from_mm, to_mm=to_mm)

    def _gaps(self) -> list[Gap]:
        measured, crossing = self._table.measured, self._in_junction
        causes = {
            "junction": crossing,
            "weld_lost": ~measured & ~crossing,
            "profile_hidden": measured & ~self._graded & ~crossing,
        }
        listed = [(first, last, code) for code, flags in causes.items() for first, last in runs(flags)]
        listed += [(first, last + 1, "frames_dropped") for first, last in runs(_skipped(self._table))]
        return [Gap(self._span(first, last), code) for first, last, code in sorted(listed)]

    def _allowed(self, limit: Limit) -> Array:
        sum_ = limit.base + limit.per_width * self._sections["width_mm"] + limit.per_thickness * self._thickness
        return np.asarray(np.minimum(sum_, np.inf if limit.at_most is None else limit.at_most))

    def _apply(self, limits: list[Limit]) -> tuple[list[Breach], list[Finding]]:
        """Past a limit by more than the noise in two of three frames is sure. Any other frame past it needs a look."""
        breaches, doubts, graded = [], [], self._graded
        finest = float(np.median(self._sections["resolution_mm"][graded]))
        pitch = float(np.median(self._sections["pitch_mm"][graded]))
        for limit in limits:
            values, allowed, is_angle = self._values[limit.kind], self._allowed(limit), limit.kind == "toe_angle"
            usual, name = float(np.median(allowed[graded])), limit.kind.replace("_", " ")
            noise = ANGLE_NOISE_DEG if is_angle else finest / 2
            if not is_angle and usual < finest:
                message = f"The rig resolves {finest:.2f} mm, too coarse for {name} of {usual:.2f} mm."
                doubts.append(doubt("rig_too_coarse", message).measured(round(finest, 2), round(usual, 2), "mm"))
                noise = finest
            elif pitch > COARSEST_PITCH_MM and limit.kind in ("undercut", "toe_angle"):
                message = f"The profile has a sample every {pitch:.1f} mm, too few to resolve {name}."
                doubts.append(doubt("rig_too_coarse", message).measured(round(pitch, 2), COARSEST_PITCH_MM, "mm"))
            elif is_angle and self._sections["flank_unresolved"][graded].mean() > 0.2:
                message = "The bead's flank is too short for the rig to resolve its toe angle."
                doubts.append(doubt("rig_too_coarse", message))
            past = np.where(graded, allowed - values if is_angle else values - allowed, -np.inf)
            for first, last in runs(past > (0 if is_angle or usual >= finest else finest), BRIDGED):
                own = past[first : last + 1]
                worst = first + int(own.argmax())
                imperfection = Imperfection(
                    **dict(self._span(first, last)),
                    kind=limit.kind,
                    value=round(float(values[worst]), 2),
                    limit=round(float(allowed[worst]), 2),
                    unit="deg" if is_angle else "mm",
                )
                is_sure = np.convolve(own > noise, np.ones(3)).max() >= min(2, len(past))
                breaches.append(Breach(imperfection, worst, bool(is_sure)))
        return sorted(breaches, key=lambda each: each.imperfection.first_frame), doubts

    def _why_ungradable(self) -> Finding | None:
        joint, graded = self._recipe.joint, self._graded
        if joint != "butt":
            return doubt("other_joint", f"The limits are for butt welds, and this is a {joint} joint.")
        if not graded.any():
            return doubt("nothing_graded", "No frame shows enough of the weld and of both plates to grade it.")
        if np.median(self._sections["kink_deg"][graded]) > MAX_KINK_DEG:
            message = "The plates meet at an angle, as in a fillet joint. The limits are for butt welds."
            return doubt("other_joint", message)
        if self._thickness and np.percentile(self._values["misalignment"][graded], 20) > LAP_STEP * self._thickness:
            advice = "For a butt weld with a step, set designed_step_mm."
            return doubt("other_joint", f"One plate lies on the other, as in a lap joint. {advice}")
        return None

    def grade(self) -> Grades:
        if cause := self._why_ungradable():
            return Grades(gaps=self._gaps(), doubts=[cause])
        breaches, doubts = self._apply(self._recipe.chosen_limits())
        levels = LEVELS if self._thickness else ()
        best = next((level for level in levels if not any(self._apply(limits_of(level, self._thickness)))), None)
        return Grades(breaches, self._gaps(), doubts, best, _graded_share(self._table, self._graded))
