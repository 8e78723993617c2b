"""Short names for the array types that stages pass to each other."""

from typing import Any

from numpy.typing import NDArray

# OpenCV's stubs do not keep dtypes, so a narrower type would need a cast at every call.
Array = NDArray[Any]
