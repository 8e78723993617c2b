"""A chapter's sizes and marks against limits."""

from collections.abc import Iterator

import numpy as np

from flawline.arrays import Array, longest_run, runs
from flawline.core.finding import Finding, Outcome, doubt
from flawline.weld.grading.chapter import Chapter
from flawline.weld.grading.limits import IN_ANY_MM, SHORT_MM, Limit
from flawline.weld.grading.stretches import BRIDGED, Stretch
from flawline.weld.recipe import WeldRecipe
from flawline.weld.surface.marks import Mark

ANGLE_NOISE_DEG, MAX_KINK_DEG = 4.0, 8.0
GAUGE_MM = 0.1  # the least depth that counts as an imperfection at all
LAP_STEP = 0.75  # of the thickness, all along the weld
DEPTHS, MARKS = ("undercut", "underfill"), ("surface_pore", "open_gap")
CELL_MM = 0.05
ON_PLATE = "on the plate"


def _most_in_any_window(spans: Array, low: float, high: float) -> float:
    """Of the length that (2, n) starts and ends cover, between two places that lie a window or more apart."""
    cells, window = round((high - low) / CELL_MM), round(IN_ANY_MM / CELL_MM)
    starts, ends = (
        np.bincount(each, minlength=cells + 1) for each in np.rint((spans - low) / CELL_MM).clip(0, cells).astype(int)
    )
    covered = np.cumsum(np.cumsum(starts - ends) > 0)
    return CELL_MM * float((covered[window:] - covered[:-window]).max())


class Gauge:
    def __init__(self, chapter: Chapter, recipe: WeldRecipe) -> None:
        self._chapter, self._frames, self._graded, self._recipe = chapter, chapter.frames, chapter.graded, recipe
        self._thickness_mm, self._finest_mm = recipe.thinner_mm() or 0.0, chapter.median("resolution_mm")
        self._throat_mm = recipe.throat_mm or chapter.median("throat_mm")

    def _allowed(self, limit: Limit) -> Array:
        fixed = limit.base + limit.per_thickness * self._thickness_mm + limit.per_throat * self._throat_mm
        total = fixed + limit.per_width * np.nan_to_num(self._frames["width_mm"])
        return np.asarray(np.minimum(total, np.inf if limit.at_most is None else limit.at_most))

    def _values(self, kind: str) -> tuple[Array, Array | None]:
        """And for what lies at a toe, at which."""
        frames = self._frames
        if kind == "undercut":
            a, b = frames["undercut_a_mm"], frames["undercut_b_mm"]
            return np.maximum(a, b), b > a
        if kind == "toe_angle":
            a, b = frames["toe_angle_a_deg"], frames["toe_angle_b_deg"]
            return np.minimum(a, b), b < a
        return {
            "excess_metal": frames["excess_metal_mm"],
            "convexity": frames["excess_metal_mm"],
            "misalignment": np.abs(frames["misalignment_mm"] - self._recipe.designed_step_mm),
            "underfill": frames["underfill_mm"],
            "asymmetry": np.abs(frames["leg_a_mm"] - frames["leg_b_mm"]),
            "insufficient_throat": (self._recipe.throat_mm or 0.0) - frames["throat_mm"],
        }[kind], None

    def of_sizes(self, limit: Limit) -> Iterator[Stretch]:
        """Past a limit by more than the noise in two of three frames is sure. Any other frame past it needs a look."""
        (values, toes), allowed, is_angle = self._values(limit.kind), self._allowed(limit), limit.kind == "toe_angle"
        noise = ANGLE_NOISE_DEG if is_angle else self._finest_mm / 2
        least_mm = max(self._finest_mm, GAUGE_MM) if limit.kind in DEPTHS else 0.0
        past = np.where(self._graded, allowed - values if is_angle else values - np.maximum(allowed, least_mm), -np.inf)
        own, is_new = self._chapter.own, self._frames["is_repeat"] == 0

        def stretch(first: int, last: int) -> Stretch:
            worst = first + int(past[first : last + 1].argmax())
            value, all_values = values[worst], values[first : last + 1]
            if limit.kind == "misalignment":  # it holds steady, and the highest of many noisy readings is too high
                value = np.median(all_values[all_values > value - self._finest_mm])
            found = self._chapter.stretch(limit.kind, first, last, worst, None if toes is None else int(toes[worst]))
            return found._replace(value=float(value), limit=float(allowed[worst]), rule="size")

        for first, last in runs((past > 0) & own, BRIDGED):
            witnesses = past[first : last + 1][is_new[first : last + 1]] > noise
            is_sure = np.convolve(np.append(witnesses, False), np.ones(3)).max() >= min(2, is_new.sum())
            yield stretch(first, last)._replace(outcome=Outcome.REJECT if is_sure else Outcome.REVIEW)
        if limit.short_only:
            present, plain = (self._graded & (values > max(least_mm, GAUGE_MM) + more) for more in (0, noise))
            for first, last in runs(present & own, BRIDGED):
                if past[first : last + 1].max() <= 0 and longest_run(present[first : last + 1]) >= min(3, len(past)):
                    yield self._by_length(stretch(first, last)._replace(rule="length"), present, plain, first, last)

    def _by_length(self, stretch: Stretch, present: Array, plain: Array, first: int, last: int) -> Stretch:
        """The most of an imperfection in any 100 mm that hold some of this stretch, against what is allowed.

        It goes by place and not by travel, for a robot may back up, and pass a place twice.
        """
        gone, places = self._chapter.gone_mm, self._frames["distance_mm"]
        low, high = places[first : last + 1].min() - IN_ANY_MM, places[first : last + 1].max() + IN_ANY_MM
        is_near = (places > low) & (places < high) | (gone > gone[first] - IN_ANY_MM) & (gone < gone[last] + IN_ANY_MM)
        near = np.flatnonzero(present & is_near)
        if not np.isfinite(places[near[0] : near[-1] + 1]).all() or gone[-1] == gone[0]:
            return stretch
        # Each frame stands for the weld halfway to its neighbours.
        halves = (
            np.nan_to_num(np.diff(places, prepend=2 * places[0] - places[1], append=2 * places[-1] - places[-2])) / 2
        )
        ends = np.sort([places - halves[:-1], places + halves[1:]], axis=0)
        length_mm, surely_mm = (
            _most_in_any_window(ends[:, flags & is_near], low, high) for flags in (present, plain & present)
        )
        longest_mm = min(SHORT_MM, SHORT_MM / IN_ANY_MM * float(np.nanmax(ends) - np.nanmin(ends)))
        too_long = Outcome.REJECT if surely_mm > longest_mm + np.ptp(ends[:, first]) else Outcome.REVIEW
        outcome = Outcome.ALLOWED if length_mm <= longest_mm else too_long
        return stretch._replace(outcome=outcome, length_mm=length_mm, longest_mm=longest_mm)

    def of_mark(self, mark: Mark, limits: list[Limit]) -> Stretch | None:
        if not (named := mark.name()):
            return None
        (name, is_sure), where = named, "in the face" if mark.is_on_face else ON_PLATE
        span = mark.first_frame, mark.last_frame, mark.from_mm, mark.to_mm
        margin_px = float(np.ptp(mark.ends_px, axis=0).max()) / 2 + 3
        stretch = Stretch(name, Outcome.REVIEW, *span, mark.frame, mark.ends_px, margin_px, mark.width_mm)
        limit = next((float(np.median(self._allowed(each))) for each in limits if each.kind == name), None)
        if name == "spatter":
            return stretch._replace(outcome=Outcome.ALLOWED)
        if limit is None:
            what = "blind spot" if mark.is_blind else "rise" if mark.sign > 0 else "dip"
            size_mm = mark.blind_mm if mark.is_blind else mark.size_mm
            return stretch._replace(code="unexplained", value=size_mm, remark=f"{what} {where}")
        size_mm = mark.diameter_mm if name == "surface_pore" else mark.width_mm
        blur_mm = max(mark.notch_mm / 2 - 0.2, 0.05)  # by which that may be off
        too_large = Outcome.REJECT if is_sure and (not limit or size_mm > limit + blur_mm) else Outcome.REVIEW
        outcome = Outcome.ALLOWED if size_mm + blur_mm <= limit else too_large
        return stretch._replace(
            outcome=outcome, value=size_mm, limit=limit, rule="size", remark=where * (name == "open_gap")
        )

    def sight(self) -> tuple[float, float] | None:
        """The least depth and the narrowest notch that the rig resolves."""
        return (self._finest_mm, self._chapter.median("notch_mm")) if self._graded.any() else None

    def too_coarse(self, limits: list[Limit], notch_mm: float) -> Iterator[Finding]:
        finest, narrowest = (round(each, 2) for each in self.sight() or (0.0, 0.0))
        if narrowest > notch_mm and any(limit.kind in ("undercut", "surface_pore", "toe_angle") for limit in limits):
            message = f"The rig resolves notches from {narrowest:.1f} mm wide, too coarse for those of {notch_mm:g} mm."
            yield doubt("rig_too_coarse", f"{message} Move closer, or set notch_mm.").measured(
                narrowest, notch_mm, "mm"
            )
        for limit in limits if self._graded.any() else ():
            usual, name = round(float(np.median(self._allowed(limit)[self._graded])), 2), limit.kind.replace("_", " ")
            if limit.kind == "toe_angle" and self._frames["flank_unresolved"][self._graded].mean() > 0.2:
                yield doubt("rig_too_coarse", "The bead's flank is too short for the rig to resolve its toe angle.")
            elif limit.kind in (*DEPTHS, "misalignment", "excess_metal", "convexity") and finest > max(usual, GAUGE_MM):
                message = f"The rig resolves {finest:.2f} mm, too coarse for {name} of {usual:.2f} mm."
                yield doubt("rig_too_coarse", message).measured(finest, usual, "mm")

    def looks_like(self) -> str | None:
        """The joint, if the sizes of what was taken for the stated one belie it."""
        median = self._chapter.median
        if self._recipe.joint == "fillet" or not self._graded.any():
            return None
        if self._recipe.joint == "lap":
            return (
                "butt" if abs(median("misalignment_mm")) < min(self._thickness_mm / 2, median("width_mm") / 4) else None
            )
        if median("kink_deg") > MAX_KINK_DEG:
            return "angled"
        step_mm = np.percentile(self._values("misalignment")[0][self._graded], 20)
        return "lap" if self._thickness_mm and step_mm > LAP_STEP * self._thickness_mm else None
