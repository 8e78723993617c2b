"""The arrays that stages pass to each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# OpenCV's stubs do not keep dtypes, so a narrower type would need a cast at every call.
Array = NDArray[Any]


def longest_run(flags: Array) -> int:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return int((edges[1::2] - edges[::2]).max(initial=0))
