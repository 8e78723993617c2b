"""Spreads a stage over threads and tells the caller how far it is, so that stages need know of neither."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from flawline.core.errors import InputError

MAX_JOBS = 1024
Item = TypeVar("Item")
Result = TypeVar("Result")
OnProgress = Callable[[str, int, int], None]  # what is being done, how much of it is done, and of how much


def _silent(label: str, done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class Threads:
    executor: Executor | None = None
    on_progress: OnProgress = _silent
    jobs: int = 1

    def map(self, label: str, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        results = []
        for result in self.executor.map(function, items) if self.executor else map(function, items):
            results.append(result)
            self.on_progress(label, len(results), len(items))
        return results


def configure_opencv() -> None:
    """Views and parts are spread over the cores, which OpenCV's own threads would only fight for."""
    import cv2

    cv2.setNumThreads(1)
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


@contextmanager
def thread_pool(jobs: int, on_progress: OnProgress = _silent) -> Iterator[Threads]:
    """Threads are enough: the time goes on OpenCV and NumPy, which let go of the interpreter's lock."""
    if not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"jobs is {jobs}, and must be from 1 to {MAX_JOBS}.")
    with ThreadPoolExecutor(jobs) as executor:
        yield Threads(executor if jobs > 1 else None, on_progress, jobs)
