"""Sound examples of a part type, and their file."""

import zipfile
import zlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured, unstructured_to_structured

from flawline.arrays import Array
from flawline.casting.judging.measure import measure_spot
from flawline.casting.motion.poses import Poses
from flawline.casting.observations import Observations
from flawline.casting.quality.noise import noise_level
from flawline.core.errors import InputError

TAUGHT_FORMAT = 1
SPOT = np.dtype([("view", float), ("point", float, 2), ("half_size", float), ("logit", float), ("contrast", float)])


class ImageQuality(NamedTuple):
    poses: float
    noise: float
    grey_range: float
    clipped_share: float

    @classmethod
    def of(cls, observed: Observations) -> "ImageQuality":
        exposure, some = observed.exposure, observed.views[:: len(observed.views) // 12 + 1]
        noise = float(np.median([noise_level(exposure.scale(view)) for view in some]))
        return cls(exposure.poses, noise, abs(exposure.white - exposure.black), exposure.clipped_share())


@dataclass(frozen=True)
class Example:
    thumbnails: Array
    """(views, height, width), of 8 bits."""
    live: Array
    spots: Array
    """Each candidate as a SPOT, in a thumbnail's pixels."""
    quality: ImageQuality

    @classmethod
    def of(cls, observed: Observations) -> "Example":
        exposure, spots = observed.exposure, []
        for view, found in enumerate(observed.found):
            for point, half, logit in zip(found.points, found.half_sizes, found.scores, strict=True):
                contrast = measure_spot(observed.views[view], exposure, point, half).contrast
                spots.append(
                    (view, (point + 0.5) / exposure.zoom - 0.5, (half / exposure.zoom).mean(), logit, contrast)
                )
        thumbnails = np.clip(np.multiply(exposure.thumbnails, 255) + 0.5, 0, 255).astype(np.uint8)
        return cls(thumbnails, exposure.live, np.array(spots, SPOT), ImageQuality.of(observed))

    @cached_property
    def poses(self) -> Poses:
        return Poses(list(self.thumbnails / np.float32(255)), self.live)


def save_examples(path: Path, examples: list[Example]) -> None:
    arrays: dict[str, Any] = {}
    for n, each in enumerate(examples):
        arrays |= {f"thumbnails_{n}": each.thumbnails, f"live_{n}": each.live}
        arrays |= {f"spots_{n}": structured_to_unstructured(each.spots), f"facts_{n}": each.quality}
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
            Example(
                stored[f"thumbnails_{n}"],
                stored[f"live_{n}"],
                unstructured_to_structured(stored[f"spots_{n}"], SPOT),
                ImageQuality(*stored[f"facts_{n}"].tolist()),
            )
            for n in range(stored["examples"])
        ]
