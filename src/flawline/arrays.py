"""The arrays that stages pass to each other."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# OpenCV's stubs do not keep dtypes, so a narrower type would need a cast at every call.
Array = NDArray[Any]


def runs(flags: Array, bridged: int = 0) -> list[tuple[int, int]]:
    """The first and the last place of each. A break of up to `bridged` places does not end one."""
    if not len(places := np.flatnonzero(flags)):
        return []
    breaks = np.flatnonzero(np.diff(places) > 1 + bridged)
    firsts, lasts = places[np.append(0, breaks + 1)], places[np.append(breaks, -1)]
    return list(zip(firsts.tolist(), lasts.tolist(), strict=True))


def longest_run(flags: Array) -> int:
    return max((last + 1 - first for first, last in runs(flags)), default=0)


def arc_lengths(curve: ArrayLike) -> Array:
    """From the first of some complex points to each, along them."""
    return np.append(0, np.cumsum(np.abs(np.diff(curve))))
