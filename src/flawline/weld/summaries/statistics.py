"""Readings are summed up as they pass, so that a long recording needs no more memory than a short one."""

import math
from collections import Counter, deque
from typing import Literal

from flawline.arrays import Array
from flawline.weld.inputs.source import Capture
from flawline.weld.record import MAX_LISTED, Junction, Spread, Stretch, StripeSummary
from flawline.weld.stripes.profile import STRIPES, Profile
from flawline.weld.summaries.standstills import Standstills
from flawline.weld.tracking.reading import Reading, Weld

SIZES = ("width_mm", "height_mm", "depth_mm", "width_px", "leg_a_mm", "leg_b_mm", "throat_mm")
SAMPLES, RECENT_FRAMES = 16, 1000  # profiles that are kept to tell the joint by; and a junction is shorter


class StripeStatistics:
    def __init__(self, axis: int) -> None:
        self.axis, self.name, self.seen, self.states = axis, STRIPES[axis], 0, Counter[str]()
        self.lost: list[Stretch] = []
        self._sizes = {size: [0.0, math.inf, -math.inf] for size in SIZES}
        self.longest_run = self._run = self._frames = self._lost_since = self._dark = 0

    def add(self, weld: Weld, seen: bool) -> None:
        self.seen += seen
        self.states[weld.state] += 1
        if weld.state == "measured":
            self._run = 1 + self._run * (self._lost_since == self._frames)
            self.longest_run = max(self.longest_run, self._run)
            self.end_stretch()
            self._lost_since = self._frames + 1
            for size, kept in self._sizes.items():
                if (value := getattr(weld, size)) is not None:
                    total, least, most = kept
                    kept[:] = total + value, min(least, value), max(most, value)
        else:
            self._dark += not seen
        self._frames += 1

    def shows_a_bead(self) -> bool:
        """In most frames. A corner may pass for a groove."""
        return 2 * self.states["measured"] > self.seen and self._sizes["height_mm"][0] >= self._sizes["depth_mm"][0]

    def end_stretch(self) -> None:
        length = self._frames - self._lost_since
        if length and len(self.lost) < MAX_LISTED:
            first, last, dark = self._lost_since, self._frames - 1, 2 * self._dark > length
            cause: Literal["no stripe", "no weld"] = "no stripe" if dark else "no weld"
            self.lost.append(Stretch(stripe=self.name, first_frame=first, last_frame=last, cause=cause))
        self._lost_since, self._dark = self._frames, 0

    def summary(self) -> StripeSummary:
        measured = self.states["measured"]
        sizes = {
            size: Spread(mean=round(total / measured, 3), least=round(least, 3), most=round(most, 3))
            for size, (total, least, most) in self._sizes.items()
            if least <= most
        }
        return StripeSummary(
            longest_run=self.longest_run,
            seen=self.seen,
            measured=measured,
            predicted=self.states["predicted"],
            sizes=sizes,
        )


class Statistics:
    def __init__(self, has_odometry: bool) -> None:
        self.stripes = StripeStatistics(0), StripeStatistics(1)
        self.junctions: list[Junction] = []
        self.standstills = Standstills(has_odometry)
        self.samples: list[list[Profile | None]] = []
        """The stripes of frames that are evenly spread over the source."""
        self.unplaced, self.reach_mm = 0, (math.inf, -math.inf)
        """How many frames have no distance, and the least and the most of the others."""
        self._every, self._distances = 1, deque[float | None](maxlen=RECENT_FRAMES)
        self._frame = 0
        self.last_image: Array | None = None
        """To tell why no stripe was found, if none was."""

    def add(self, reading: Reading, capture: Capture) -> None:
        self.last_image = capture.image
        for stripe, weld, profile in zip(self.stripes, reading.welds, reading.profiles, strict=True):
            stripe.add(weld, profile is not None)
        self.standstills.add(reading)
        if reading.frame % self._every == 0:
            self.samples.append(reading.profiles)
            if len(self.samples) > SAMPLES:
                self.samples, self._every = self.samples[::2], 2 * self._every
        self._frame = reading.frame
        self._distances.append(at_mm := reading.distance_mm)
        if at_mm is None:
            self.unplaced += 1
        else:
            self.reach_mm = min(self.reach_mm[0], at_mm), max(self.reach_mm[1], at_mm)
        if reading.junction:
            self._meet(reading.junction)

    def _meet(self, junction: Junction) -> None:
        since = (
            min(self._frame - frame + 1, len(self._distances)) for frame in (junction.first_frame, junction.last_frame)
        )
        first, last = (self._distances[-frames] for frames in since)
        at_mm = None if first is None or last is None else round((first + last) / 2, 1)
        if len(self.junctions) < MAX_LISTED:
            self.junctions.append(junction.model_copy(update={"distance_mm": at_mm}))

    def finish(self, open_junction: Junction | None) -> None:
        """The footage may end in a junction, or in a stretch without a weld."""
        if open_junction:
            self._meet(open_junction)
        self.standstills.end(is_last=True)
        for stripe in self.stripes:
            stripe.end_stretch()

    def followed(self) -> StripeStatistics:
        """The stripe across the weld being followed: the one that met the junctions, or else had a weld longest."""
        met = Counter(junction.stripe for junction in self.junctions)
        return max(self.stripes, key=lambda each: (met[each.name], each.states["measured"], each.seen))
