"""What the sound examples say of a part being inspected."""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.casting.candidates.candidate import Candidates, Regions, distances
from flawline.casting.candidates.masks import MaskMap
from flawline.casting.comparison.examples import Example
from flawline.casting.comparison.gallery import Placed
from flawline.casting.comparison.taught import TaughtPart
from flawline.casting.comparison.technique import exposure_doubts, shown_share, why_views_are_missing
from flawline.casting.judging.measure import measure_spot
from flawline.casting.motion.flow import Alignment, textures_of
from flawline.casting.motion.step import apply_homography
from flawline.casting.observations import Observations
from flawline.casting.record import KINDS, Flaw
from flawline.casting.tracking.track import Node
from flawline.core.context import Threads
from flawline.core.finding import Finding, Place, doubt

TRIED_VIEWS = 3  # of each example, for a wheel's spokes look alike and its lettering is on one
NEAR = 0.012  # of a view's longer side
LOGIT_SPREAD = 2.5  # by which the same structure differs from part to part
MAX_CONTRAST = 1.7  # against the example's
WIDEST_EXPLAINED = 0.2  # of a view's longer side
OUTLINE = 0.85  # of the limit: where a deviation ends
AT_LIMIT, PER_LOG = 1.95, 2.6  # a deviation's logit: by default it needs a look at the limit, and rejects a tenth past


class Comparison:
    """One part beside the examples."""

    def __init__(self, observed: Observations, taught: TaughtPart, threads: Threads) -> None:
        self._observed, self._taught, self._threads, self._matches = observed, taught, threads, cache(self._match)
        self._live = taught.gallery.fitted(observed.exposure.live) > 0.5
        compared = threads.map("Comparing with the taught part", self._compare, range(len(observed.views)))
        self.heat = [heat for heat, _ in compared]
        """For each view, a small picture of how far it deviates. The limit is 1."""
        self.strange_views = [view for view, (_, placed) in enumerate(compared) if placed and not placed.is_matched()]
        self._is_taught_pose = [placed is not None and taught.shows_pose_of(placed) for _, placed in compared]
        self.poorer_technique = list(exposure_doubts(observed, taught))

    def _compare(self, view: int, explained: Array | None = None) -> tuple[Array, Placed | None]:
        gallery, exposure = self._taught.gallery, self._observed.exposure
        if exposure.faults[view]:
            return np.zeros(self._live.shape, np.float32), None
        everything = np.arange(len(gallery.owners))
        placed = gallery.place(gallery.fitted(exposure.thumbnails[view]), self._live, everything, explained)
        return gallery.deviation(placed, self._taught.spreads) / self._taught.limit, placed

    @property
    def is_another_part(self) -> bool:
        return 2 * len(self.strange_views) > len(self._observed.views)

    def shown_share(self) -> float:
        return shown_share(self._observed, self._taught) * (1 - len(self.strange_views) / len(self._observed.views))

    def doubts(self) -> Iterator[Finding]:
        if self.is_another_part:
            message = "The views do not match the taught part. Is it the right part, in the right pose?"
            yield doubt("other_part", message)
            return
        if missing := why_views_are_missing(self._observed, self._taught):
            yield missing
        for view in self.strange_views:
            place = Place.whole(view, self._observed.exposure.size)
            yield doubt("view_unmatched", f"No view of the taught part matches view {view}.", place)
        yield from self.poorer_technique

    def deviations(self, flaws: list[Flaw]) -> list[Candidates]:
        """In each view, what differs from the examples and is none of those flaws.

        A wide flaw explains nothing: its box would cut one deviation into many.
        """
        flaws = [flaw for flaw in flaws if flaw.length_px < WIDEST_EXPLAINED * max(self._observed.exposure.size)]
        zoom = np.divide(self._observed.exposure.size, self._taught.gallery.size)

        def find(view: int) -> Candidates:
            if view in self.strange_views:  # everything differs there, and that is a doubt of its own
                return Candidates.none()
            heat, explained = self.heat[view], np.zeros(self._live.shape, np.float32)
            for each in (each for flaw in flaws for each in flaw.sightings if each.view == view):
                first, last = np.rint(np.reshape(each.box_px, (2, 2)) / zoom + [[-1], [1]]).astype(int).tolist()
                cv2.rectangle(explained, first, last, 1, cv2.FILLED)
            if explained.any() and heat.max() > OUTLINE:
                heat = np.minimum(heat, self._compare(view, explained)[0])
            regions = Regions.of(heat > OUTLINE)
            scores, on = AT_LIMIT + PER_LOG * np.log(regions.peaks(heat)), MaskMap(20 * (heat - OUTLINE), zoom)
            if not self._is_taught_pose[view]:  # the pose may be all that differs, so it needs a look and no more
                scores = np.minimum(scores, AT_LIMIT + 0.1)
            return Candidates.on_map(
                on, regions.centres, regions.half_sizes, scores, np.zeros((len(scores), len(KINDS)))
            )

        return self._threads.map("Finding deviations", find, range(len(self.heat)))

    def _match(self, view: int) -> list[tuple[Example, int, Alignment]]:
        matches = []
        for example in self._taught.examples:
            thumbnail = cv2.resize(self._observed.exposure.thumbnails[view], example.live.shape[::-1])
            (texture,) = textures_of([thumbnail], example.live)
            matches += [(example, *each) for each in example.poses.find(thumbnail, texture, view, TRIED_VIEWS)]
        return matches

    def is_regular(self, node: Node) -> bool:
        """Whether an example has as much in the same place."""
        view, index = node
        found: Candidates = self._observed.found[view].take(np.array([index]))
        exposure, logit = self._observed.exposure, found.scores[0]
        contrast = measure_spot(self._observed.views[view], exposure, found.points[0], found.half_sizes[0]).contrast
        for example, other, alignment in self._matches(view):
            zoom = np.divide(exposure.size, example.live.shape[::-1])
            place = apply_homography(alignment.homography, (found.points + 0.5) / zoom - 0.5)
            spots, half = example.spots[example.spots["view"] == other], float((found.half_sizes / zoom).mean())
            same = distances(place, spots["point"])[0] < NEAR * max(example.live.shape) + half / 2
            same &= (np.abs(np.log(spots["half_size"] / half)) < 0.5) & (spots["logit"] > logit - LOGIT_SPREAD)
            if (same & (MAX_CONTRAST * np.abs(spots["contrast"]) + 0.01 > abs(contrast))).any():
                return True
        return False
