"""The default candidate stage: what the net finds in each view, and what a view has that the part's others lack."""

from dataclasses import replace

import numpy as np

from flawline.arrays import Array
from flawline.casting.candidates.candidate import Candidates, strongest_apart
from flawline.casting.candidates.lines import find_passing_lines
from flawline.casting.candidates.net import WORKING_PX, find_by_net
from flawline.casting.candidates.steady import find_in_steady_metal
from flawline.casting.candidates.twins import find_missing_metal
from flawline.casting.motion.step import sample
from flawline.casting.quality.exposure import Exposure
from flawline.core.context import Threads

PER_LOG_SIZE = 0.8


def by_size(found: Candidates, exposure: Exposure) -> Candidates:
    """Real noise flashes more than simulated noise does, and only small candidates can be that.

    What the view's edge cuts off gains nothing by its size, for it may be the corner of an opening.
    """
    half_sizes = np.sqrt(found.half_sizes.prod(axis=1)) * WORKING_PX / max(exposure.size)
    is_cut = (np.minimum(found.points, exposure.size - found.points) < 1.5 * found.half_sizes).any(axis=1)
    bonus = PER_LOG_SIZE * np.log(np.clip(half_sizes, 2, np.where(is_cut, 5, 24)) / 5)
    return replace(found, scores=found.scores + bonus)


def find_candidates(views: list[Array], exposure: Exposure, threads: Threads) -> list[Candidates]:
    """A view that cannot be inspected has none."""
    unlike_the_rest = [search(exposure) for search in (find_in_steady_metal, find_passing_lines, find_missing_metal)]

    def find(view: int) -> Candidates:
        if exposure.faults[view]:
            return Candidates.none()
        spots, regions = find_by_net(views[view], exposure, view)
        regions = Candidates.joined([regions, *(each[view] for each in unlike_the_rest)])
        if exposure.painted is not None:
            spots = spots.take(sample(exposure.painted.astype(np.float32), spots.points / exposure.zoom - 0.5) == 0)
        return by_size(strongest_apart(spots, regions), exposure)

    return threads.map("Finding candidates", find, range(len(views)))
