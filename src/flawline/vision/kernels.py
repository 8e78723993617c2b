"""How the inner loops are compiled.

Numba's cache misses an edit to a callee in another file, so kernels that call each other share a file.
Numba compiles a kernel anew for each constant that another passes to it, unless that is np.int64(2) or bool(True).
"""

import multiprocessing
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

NOTICE_GIVEN = "FLAWLINE_COMPILING"
FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}  # all but the flags that assume away NaN and infinity


class _Notice(event.Listener):
    """Says once why the first run is slow. Loading from the cache is not compiling."""

    def on_start(self, started: event.Event) -> None:
        is_ours = started.data["dispatcher"].py_func.__module__.startswith("flawline.")
        is_first = multiprocessing.current_process().name in ("MainProcess", "SpawnProcess-1")
        if is_ours and is_first and NOTICE_GIVEN not in os.environ:
            os.environ[NOTICE_GIVEN] = "1"  # workers that start later inherit it
            print("Compiling Flawline's inner loops. That takes up to 20 s, once.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())


class _QuickCache(FunctionCache):
    """Numba's own first loads all that it takes to compile, which is a third of a short command's time."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)  # compiled code needs only its allocator
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def _compiled[Function: Callable[..., object]](function: Function, **options: Any) -> Function:
    dispatcher = njit(fastmath=FAST_MATH, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # no folder can be written, so each run compiles anew
        dispatcher._cache = _QuickCache(function)
    return cast(Function, dispatcher)


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    return _compiled(function, nogil=True)


def inner_kernel[Function: Callable[..., object]](function: Function) -> Function:
    """For one that a kernel calls in its innermost loop. It cannot make arrays, and counts no references to them."""
    return _compiled(function, forceinline=True, _nrt=False)
