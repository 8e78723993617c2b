"""What the sound examples say of a part being inspected."""

from collections.abc import Iterator
from functools import cache, cached_property

import cv2
import numpy as np

from flawline.casting.candidates.candidate import Candidates, distances
from flawline.casting.comparison.examples import Example, ImageQuality
from flawline.casting.judging.measure import measure_spot
from flawline.casting.motion.flow import Alignment, textures_of
from flawline.casting.motion.poses import count_unlike
from flawline.casting.motion.step import apply_homography
from flawline.casting.observations import Observations
from flawline.casting.tracking.track import Node
from flawline.core.finding import Finding, Place, doubt
from flawline.core.record import VIEWS_MISSING
from flawline.core.wording import counted

TRIED_VIEWS = 3  # of each example, for a wheel's spokes look alike and its lettering is on one
NEAR = 0.012  # of a view's longer side
LOGIT_SPREAD = 2.5  # by which the same structure differs from part to part
MAX_CONTRAST, MAX_NOISE, MIN_RANGE, MAX_CLIPPED = 1.7, 1.5, 0.6, 0.12  # against the examples'


class Comparison:
    """One part beside the examples. Views are aligned only when they are asked about."""

    def __init__(self, observed: Observations, examples: list[Example]) -> None:
        self._observed, self._examples, self._matches = observed, examples, cache(self._match)

    def _match(self, view: int, most: int) -> list[tuple[Example, int, Alignment]]:
        matches = []
        for example in self._examples:
            thumbnail = cv2.resize(self._observed.exposure.thumbnails[view], example.live.shape[::-1])
            (texture,) = textures_of([thumbnail], example.live)
            matches += [(example, *each) for each in example.poses.find(thumbnail, texture, view, most)]
            if matches and most == 1:
                break
        return matches

    @cached_property
    def strange_views(self) -> list[int]:
        views = range(len(self._observed.views))
        return [view for view in views if not self._matches(view, 1) and not self._matches(view, TRIED_VIEWS)]

    @property
    def is_another_part(self) -> bool:
        return 2 * len(self.strange_views) > len(self._observed.views)

    def shown_share(self) -> float:
        """Of the views that the taught part has, the share that this one has and that match it."""
        needed = min(len(each.thumbnails) for each in self._examples)
        return (len(self._observed.views) - len(self.strange_views)) / max(needed, len(self._observed.views))

    def doubts(self) -> Iterator[Finding]:
        if self.is_another_part:
            yield doubt(
                "other_part", "The views do not match the taught part. Is it the right part, in the right pose?"
            )
            return
        own, taught = ImageQuality.of(self._observed), [each.quality for each in self._examples]
        count, needed = len(self._observed.views), min(len(each.thumbnails) for each in self._examples)
        if count < needed:
            message = f"Views are missing: it has {count}, and the taught part has {needed}."
            yield doubt(VIEWS_MISSING, message).measured(count, needed, "views")
        elif own.poses < 0.9 * (poses := min(each.poses for each in taught)):
            message = f"Views are missing: it shows {counted(int(own.poses), 'pose')}, and was taught {poses:.0f}."
            yield doubt(VIEWS_MISSING, message).measured(own.poses, poses, "poses")
        elif count_unlike(self._observed.exposure.thumbnails) < 0.7 * min(
            count_unlike(list(each.thumbnails)) for each in self._examples
        ):
            message = "Views are missing: many of these repeat earlier ones, and the taught part's do not."
            yield doubt(VIEWS_MISSING, message)
        for view in self.strange_views if len(self.strange_views) > 0.1 * count else ():
            place = Place.whole(view, self._observed.exposure.size)
            yield doubt("view_unmatched", f"No view of the taught part matches view {view}.", place)
        if own.grey_range < MIN_RANGE * min(each.grey_range for each in taught):
            yield doubt("exposure_differs", "The views are darker than the taught part's: too little exposure.")
        elif own.noise > MAX_NOISE * max(each.noise for each in taught):
            message = "The views are noisier than the taught part's: too little exposure, or too much gain."
            yield doubt("exposure_differs", message)
        if own.clipped_share > max(each.clipped_share for each in taught) + MAX_CLIPPED:
            message = "More of the views is black or white than in the taught part's. Check the exposure."
            yield doubt("exposure_differs", message)

    def is_regular(self, node: Node) -> bool:
        """Whether an example has as much in the same place."""
        view, index = node
        found: Candidates = self._observed.found[view].take(np.array([index]))
        exposure, logit = self._observed.exposure, found.scores[0]
        contrast = measure_spot(self._observed.views[view], exposure, found.points[0], found.half_sizes[0]).contrast
        for example, other, alignment in self._matches(view, TRIED_VIEWS):
            zoom = np.divide(exposure.size, example.live.shape[::-1])
            place = apply_homography(alignment.homography, (found.points + 0.5) / zoom - 0.5)
            spots, half = example.spots[example.spots["view"] == other], float((found.half_sizes / zoom).mean())
            same = distances(place, spots["point"])[0] < NEAR * max(example.live.shape) + half / 2
            same &= (np.abs(np.log(spots["half_size"] / half)) < 0.5) & (spots["logit"] > logit - LOGIT_SPREAD)
            if (same & (MAX_CONTRAST * np.abs(spots["contrast"]) + 0.01 > abs(contrast))).any():
                return True
        return False
