"""Casting sequences with their labels, from a user's folders or from the simulator."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from flawline.arrays import Array
from flawline.casting.labels import Box, read_boxes
from flawline.casting.simulate.turntable import simulate
from flawline.core.errors import InputError
from flawline.sources.parts import find_parts, truth_file
from flawline.sources.views import read_views
from flawline.vision.random_fields import log_uniform


def labelled_sequences(folders: Sequence[Path]) -> Iterator[tuple[list[Array], list[Box]]]:
    for part in find_parts(folders):
        views = read_views(part).images
        if (path := truth_file(part)) is None:
            raise InputError(f"{part.source} has no labels in a truth.csv. For a sound part, give the header alone.")
        boxes = read_boxes(path)
        height, width = views[0].shape
        for box in boxes:
            if box.view >= len(views):
                raise InputError(f"{path} has a box in view {box.view}, but the views run from 0 to {len(views) - 1}.")
            if box.x0 >= width or box.y0 >= height:
                raise InputError(f"{path} has a box at {box.x0:g}, {box.y0:g}, outside the views' {width}×{height} px.")
        yield views, boxes


def simulated_sequences(count: int, seed: int) -> Iterator[tuple[list[Array], list[Box]]]:
    """Wheels of several designs, sizes and exposures."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        width = 64 * int(rng.integers(8, 13))
        sequence = simulate(
            seed=int(rng.integers(1000, 2**31)),
            voids=20,
            views=16,
            step_deg=rng.uniform(4, 8),
            size=(width, 3 * width // 4),
            photons=log_uniform(rng, 1000, 40_000),
        )
        yield sequence.views, sequence.boxes
