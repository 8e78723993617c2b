"""The file of a taught casting."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured, unstructured_to_structured

from flawline.casting.candidates.candidate import strongest_apart
from flawline.casting.candidates.net import find_at_level
from flawline.casting.candidates.search import by_size
from flawline.casting.comparison.examples import SPOT, Example, ImageQuality, spots_of, travel_of
from flawline.casting.comparison.taught import TaughtPart
from flawline.casting.motion.flow import motion_by_flow
from flawline.casting.observations import Observations
from flawline.casting.quality.exposure import measure_exposure
from flawline.core.context import Threads
from flawline.core.errors import InputError
from flawline.sources.files.archives import reading_archive

TAUGHT_FORMAT = 2


def save_taught(path: Path, taught: TaughtPart) -> None:
    arrays: dict[str, Any] = {"spreads": taught.spreads, "peaks": taught.peaks}
    for n, each in enumerate(taught.examples):
        arrays |= {f"thumbnails_{n}": each.thumbnails, f"live_{n}": each.live}
        arrays |= {f"travel_{n}": each.travel, f"side_{n}": each.side_px}
        arrays |= {f"spots_{n}": structured_to_unstructured(each.spots), f"facts_{n}": each.quality}
    with path.open("xb") as file:
        np.savez_compressed(file, format=TAUGHT_FORMAT, examples=len(taught.examples), **arrays)


def load_taught(path: Path) -> TaughtPart:
    with reading_archive(path, "flawline teach casting"):
        return _load(path, path.stat().st_mtime_ns)


def _from_format_1(example: Example) -> Example:
    """It has no travel and no wide candidates, and its thumbnails give both."""
    views = list(example.thumbnails)
    exposure = measure_exposure(views, negative=False)
    found = [
        by_size(strongest_apart(*find_at_level(exposure.scale(view), exposure, True, number)), exposure)
        for number, view in enumerate(views)
    ]
    observed = Observations(views, exposure, found, motion_by_flow(views, exposure, Threads()))
    return replace(example, spots=np.concatenate([example.spots, spots_of(observed)]), travel=travel_of(observed))


@lru_cache(4)
def _load(path: Path, changed: int) -> TaughtPart:
    with np.load(path) as stored:
        if (version := stored["format"]) not in (1, TAUGHT_FORMAT):
            raise InputError(f"{path} has format {version}, and this version reads up to {TAUGHT_FORMAT}.")
        examples = [
            Example(
                stored[f"thumbnails_{n}"],
                stored[f"live_{n}"],
                unstructured_to_structured(stored[f"spots_{n}"], SPOT),
                ImageQuality(*stored[f"facts_{n}"].tolist()),
                float(stored.get(f"travel_{n}", 0)),
                int(stored.get(f"side_{n}", max(stored[f"live_{n}"].shape))),
            )
            for n in range(stored["examples"])
        ]
        if version == 1:
            return TaughtPart.learn(list(map(_from_format_1, examples)), Threads())
        return TaughtPart(examples, stored["spreads"], stored["peaks"])
