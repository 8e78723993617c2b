"""A few thousand frames' sections: which of them show one weld between two plates, and why the others do not."""

import math
from collections.abc import Iterator

import numpy as np

from flawline.arrays import Array, runs
from flawline.core.finding import Outcome
from flawline.weld.grading.stretches import Stretch
from flawline.weld.record import Junction
from flawline.weld.surface.marks import Mark
from flawline.weld.surface.section import Section
from flawline.weld.surface.survey import Surveyed
from flawline.weld.tracking.junctions import in_junctions

FRAME = np.dtype([(name, float) for name in (*Surveyed._fields, *Section._fields)])
PORE_MM, HOLE_MM = 3.0, 2.0  # may lie between frames; the second where those beside them lie far closer
JITTER = 1.15  # of a step that is measured
FLUSH_MM = 3.0  # a weld that cannot be made out for longer may be missing
WIDENED, KINK_CHANGE_DEG = 1.43, 8.0  # a bead that is so much wider than usual may be two
CROWDED_MM = 10.0  # before and after another weld, the plates are not to be trusted either
MARGIN = 0.2  # of a box round the toes, in weld widths


class Chapter:
    """`own` are the frames to judge. The others are there to be their neighbours."""

    def __init__(self, frames: Array, own: slice, junctions: list[Junction], notch_mm: float | None) -> None:
        self._longest_step_mm = JITTER * max(notch_mm or 0, PORE_MM)
        self.frames, self.gone_mm = frames, np.cumsum(frames["travel_mm"])
        self.own = np.zeros(len(frames), bool)
        self.own[own] = True
        self._in_junction, self._found = in_junctions(frames["frame"], junctions), self._was_found()
        self._seen = np.isfinite(frames["width_mm"]) & self._found & ~self._in_junction
        self._crowded = self._seen & self._is_crowded()
        self.graded, self._skipped = self._seen & ~self._crowded, self._is_skipped()

    def median(self, name: str) -> float:
        """Over the graded frames, or 0."""
        values = self.frames[name][self.graded]
        return float(np.nan_to_num(np.median(values))) if len(values) else 0.0

    def usual(self, name: str) -> Array:
        """For each frame, the median between the junctions to each side, for another weld may begin at one."""
        usual = np.full(len(self.frames), np.nan)
        for first, last in runs(~self._in_junction):
            if len(values := self.frames[name][first : last + 1][self._seen[first : last + 1]]):
                usual[first : last + 1] = np.median(values)
        return usual

    def length_mm(self, first: int, last: int) -> float:
        """Without distances it is a guess."""
        return float(self.gone_mm[last] - self.gone_mm[first])

    def _was_found(self) -> Array:
        """A weld that is flush for an instant, between a crown and an underfill, was not lost."""
        found, carried = self.frames["is_measured"] > 0, np.isfinite(self.frames["width_mm"])
        crowns, is_sunk = self.frames["crown_mm2"], self.frames["underfill_mm"] > 2 * self.frames["resolution_mm"]
        for first, last in runs(~found):
            is_brief = 0 < first <= last < len(found) - 1 and self.length_mm(first - 1, last) <= FLUSH_MM
            beside = np.abs(self.gone_mm - self.gone_mm[(first + last) // 2]) <= 2 * FLUSH_MM
            # A frame or two may also be missed in the midst of a crown that stays as it was.
            if is_brief and (
                is_sunk[beside].any() or (crowns[first : last + 1] > np.nanmax(crowns[beside], initial=0) / 2).all()
            ):
                found[first : last + 1] = carried[first : last + 1]
        return np.asarray(found)

    def _is_crowded(self) -> Array:
        """It is not two plates and one bead there, so its sizes mean nothing."""
        frames, usual_mm = self.frames, self.usual("width_mm")
        odd = frames["width_mm"] > np.maximum(WIDENED * usual_mm, usual_mm + 2 * frames["notch_mm"])
        odd |= (frames["is_crowded"] > 0) | (np.abs(frames["kink_deg"] - self.usual("kink_deg")) > KINK_CHANGE_DEG)
        places = np.append(self.gone_mm[odd & self._seen], np.inf)
        return np.asarray(places[np.searchsorted(places, self.gone_mm - CROWDED_MM)] <= self.gone_mm + CROWDED_MM)

    def stretch(self, code: str, first: int, last: int, worst: int | None = None, toe: int | None = None) -> Stretch:
        """A doubt, marked at both toes or at one, in its worst frame or its middle one."""
        start, end, frame = self.frames[[first, last, (first + last) // 2 if worst is None else worst]]
        toes = np.array([[frame["toe_a_x_px"], frame["toe_a_y_px"]], [frame["toe_b_x_px"], frame["toe_b_y_px"]]])
        crown = np.nan_to_num(frame["excess_metal_mm"] / frame["width_mm"]) if toe is None else 0.0
        return Stretch(
            code=code,
            outcome=Outcome.REVIEW,
            first_frame=int(start["frame"]),
            last_frame=int(end["frame"]),
            from_mm=float(start["distance_mm"]),
            to_mm=float(end["distance_mm"]),
            frame=int(frame["frame"]),
            points_px=toes if toe is None else toes[toe : toe + 1],
            margin_px=(MARGIN + crown) * math.dist(*toes),
        )

    def _is_skipped(self) -> Array:
        """For each frame, whether weld went by unseen before the next."""
        steps_s, steps_mm = np.diff(self.frames["time_s"]), np.abs(np.diff(self.frames["distance_mm"]))
        if len(steps_s) < 2:
            return np.zeros(len(self.frames), bool)
        beside_mm = np.fmax(np.append(steps_mm[1:], 0), np.append(0, steps_mm[:-1]))
        is_long = steps_mm > np.clip(3.5 * beside_mm, HOLE_MM, self._longest_step_mm)
        skipped = np.where(np.isfinite(steps_mm), is_long, steps_s > 2.5 * np.median(steps_s))
        return np.append(skipped | (self.frames["has_leapt"][1:] > 0), False)

    def graded_and_whole(self) -> Array:
        """(3, 2): how much was graded and how much there is, by distance, by time and by frames."""
        graded, own = self.graded, self.own[:-1]
        shares = ((graded[:-1] / 2 + graded[1:] / 2) * ~self._skipped[:-1])[own]
        steps = [np.abs(np.diff(self.frames[name]))[own] for name in ("distance_mm", "time_s")]
        return np.array([*((shares @ each, each.sum()) for each in steps), (graded[self.own].sum(), self.own.sum())])

    def gaps(self) -> Iterator[Stretch]:
        """What was not graded."""
        causes = {
            "junction": self._in_junction,
            "weld_lost": ~self._found & ~self._in_junction,
            "profile_hidden": self._found & ~self._seen & ~self._in_junction,
            "crowded": self._crowded,
            "frames_dropped": self._skipped,
        }
        for code, flags in causes.items():
            for first, last in runs(flags & self.own):
                yield self.stretch(code, first, last + (code == "frames_dropped"))

    def holds(self, mark: Mark) -> bool:
        """Whether a mark lies in frames of its own that show one weld between two plates."""
        index = mark.frame - int(self.frames["frame"][0])
        if mark.is_blind and mark.name() == ("unexplained", False) and not self.graded[index]:
            return False  # a blind spot that is already listed as not graded
        return bool(self.own[index] and self._found[index] and not (self._in_junction[index] or self._crowded[index]))
