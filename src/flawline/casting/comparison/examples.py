"""Sound examples of a part type, their file, and what they say of a part being inspected."""

import zipfile
import zlib
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.casting.candidates.candidate import Candidates, distances
from flawline.casting.candidates.channels import noise_level
from flawline.casting.judging.measure import Observations, measure_spot
from flawline.casting.motion.flow import Alignment, textures_of
from flawline.casting.motion.poses import Poses, count_unlike
from flawline.casting.motion.step import apply_homography
from flawline.casting.tracking.track import Node
from flawline.core.errors import InputError
from flawline.core.wording import counted, numbered

TAUGHT_FORMAT = 1
TRIED_VIEWS = 3  # of each example, for a wheel's spokes look alike and its lettering is on one
NEAR = 0.012  # of a view's longer side
LOGIT_SPREAD = 2.5  # by which the same structure differs from part to part
MAX_CONTRAST, MAX_NOISE, MIN_RANGE, MAX_CLIPPED = 1.7, 1.5, 0.6, 0.12  # against the examples'


@dataclass(frozen=True)
class Example:
    thumbnails: Array
    """(views, height, width), of 8 bits."""
    live: Array
    spots: Array
    """(n, 6): each candidate's view, place and half size in a thumbnail's pixels, logit and contrast."""
    facts: Array
    """Its poses, noise, range of greys and clipped share."""

    @classmethod
    def of(cls, observed: Observations) -> "Example":
        exposure, spots = observed.exposure, [np.zeros((0, 6))]
        for view, found in enumerate(observed.found):
            for point, half, logit in zip(found.points, found.half_sizes, found.features[:, 0], strict=True):
                contrast = measure_spot(observed.views[view], exposure, point, half)[0]
                small = (point + 0.5) / exposure.zoom - 0.5
                spots.append(np.array([[view, *small, (half / exposure.zoom).mean(), logit, contrast]]))
        thumbnails = np.clip(np.multiply(exposure.thumbnails, 255) + 0.5, 0, 255).astype(np.uint8)
        return cls(thumbnails, exposure.live, np.concatenate(spots), _facts(observed))

    @cached_property
    def poses(self) -> Poses:
        return Poses(list(self.thumbnails / np.float32(255)), self.live)


def _facts(observed: Observations) -> Array:
    exposure = observed.exposure
    noise = np.median([noise_level(exposure.scale(view)) for view in observed.views[:: len(observed.views) // 12 + 1]])
    return np.array([exposure.poses, noise, abs(exposure.white - exposure.black), exposure.clipped_share()])


def save_examples(path: Path, examples: list[Example]) -> None:
    arrays = {f"{name}_{n}": getattr(each, name) for n, each in enumerate(examples) for name in Example.__annotations__}
    with path.open("xb") as file:
        np.savez_compressed(file, format=TAUGHT_FORMAT, examples=len(examples), **arrays)


def load_examples(path: Path) -> list[Example]:
    try:
        return _load(path, path.stat().st_mtime_ns)
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, or not from `flawline teach casting`"
        raise error if isinstance(error, InputError) else InputError(f"{path} cannot be read: {cause}.") from None


@lru_cache(4)
def _load(path: Path, changed: int) -> list[Example]:
    with np.load(path) as stored:
        if stored["format"] != TAUGHT_FORMAT:
            raise InputError(f"{path} has format {stored['format']}, and this version reads {TAUGHT_FORMAT}.")
        return [
            Example(*(stored[f"{name}_{n}"] for name in Example.__annotations__)) for n in range(stored["examples"])
        ]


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

    def doubts(self) -> list[str]:
        if self.is_another_part:
            return ["The views do not match the taught part. Is it the right part, in the right pose?"]
        poses, noise, greys, clipped = _facts(self._observed)
        least, most = (bound([each.facts for each in self._examples], axis=0) for bound in (np.min, np.max))
        count, needed = len(self._observed.views), min(len(each.thumbnails) for each in self._examples)
        doubts = []
        if count < needed:
            doubts.append(f"Views are missing: it has {count}, and the taught part has {needed}.")
        elif poses < 0.9 * least[0]:
            doubts.append(f"Views are missing: it shows {counted(int(poses), 'pose')}, and was taught {least[0]:.0f}.")
        elif count_unlike(self._observed.exposure.thumbnails) < 0.7 * min(
            count_unlike(list(each.thumbnails)) for each in self._examples
        ):
            doubts.append("Views are missing: many of these repeat earlier ones, and the taught part's do not.")
        if len(self.strange_views) > 0.1 * count:
            doubts.append(f"No view of the taught part matches {numbered('view', self.strange_views)}.")
        if greys < MIN_RANGE * least[2]:
            doubts.append("The views are darker than the taught part's: too little exposure.")
        elif noise > MAX_NOISE * most[1]:
            doubts.append("The views are noisier than the taught part's: too little exposure, or too much gain.")
        if clipped > most[3] + MAX_CLIPPED:
            doubts.append("More of the views is black or white than in the taught part's. Check the exposure.")
        return doubts

    def is_regular(self, node: Node) -> bool:
        """Whether an example has as much in the same place."""
        view, index = node
        found: Candidates = self._observed.found[view].take(np.array([index]))
        exposure, logit = self._observed.exposure, found.features[0, 0]
        contrast = measure_spot(self._observed.views[view], exposure, found.points[0], found.half_sizes[0])[0]
        for example, other, alignment in self._matches(view, TRIED_VIEWS):
            zoom = np.divide(exposure.size, example.live.shape[::-1])
            place = apply_homography(alignment.homography, (found.points + 0.5) / zoom - 0.5)
            spots, half = example.spots[example.spots[:, 0] == other], float((found.half_sizes / zoom).mean())
            same = distances(place, spots[:, 1:3])[0] < NEAR * max(example.live.shape) + half / 2
            same &= (np.abs(np.log(spots[:, 3] / half)) < 0.5) & (spots[:, 4] > logit - LOGIT_SPREAD)
            if (same & (MAX_CONTRAST * np.abs(spots[:, 5]) + 0.01 > abs(contrast))).any():
                return True
        return False
