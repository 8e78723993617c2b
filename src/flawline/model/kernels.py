"""How the inner loops are compiled.

Numba's cache misses an edit to a callee in another file, so kernels that call each other share a file.
"""

from collections.abc import Callable
from typing import TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., object])
FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}  # all but the flags that assume away NaN and infinity


def kernel(function: Function) -> Function:
    return cast(Function, njit(cache=True, nogil=True, fastmath=FAST_MATH, error_model="numpy")(function))
