"""The threads that stages run on."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from flawline.core.context import OnProgress, Threads, no_progress
from flawline.core.errors import InputError

MAX_JOBS = 1024


def configure_opencv() -> None:
    """Views and parts are spread over the cores, which OpenCV's own threads would only fight for."""
    import cv2

    cv2.setNumThreads(1)
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


@contextmanager
def thread_pool(jobs: int, on_progress: OnProgress = no_progress) -> Iterator[Threads]:
    """Threads are enough: the time goes on OpenCV and NumPy, which let go of the interpreter's lock."""
    if not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"jobs is {jobs}, and must be from 1 to {MAX_JOBS}.")
    with ThreadPoolExecutor(jobs) as executor:
        yield Threads(executor if jobs > 1 else None, on_progress, jobs)
