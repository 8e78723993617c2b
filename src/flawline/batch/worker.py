"""One process that inspects parts. If it crashes or hangs, that costs its part and nothing else."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from flawline.arrays import Array
from flawline.batch.part import Job, inspect_job, with_page
from flawline.core.context import Context
from flawline.core.inspection import AnyInspection
from flawline.core.record import Record
from flawline.vision.threads import configure_opencv, thread_pool

BEAT_S, PREVIEW_S = 0.5, 0.1
START_S = 60.0  # the least time to start and load its libraries, or to compile
BUSY_SHARE = 0.02  # of a core: with less, a worker is waiting and not working
BUSY_STALLS = 10  # a worker that is busy, but gets no further, has this many times as long


class Task(NamedTuple):
    job: Job
    own: Path
    out: Path
    has_page: bool = True
    has_preview: bool = False


class WorkerLost(Exception):
    """The message says what became of it, as in 'died'."""


def work_on(task: Task, cores: int, folder: str, tell: Callable[[object], None] = lambda news: None) -> Record:
    """`tell` hears of each step of progress as True, and gets the pictures of a preview."""
    os.chdir(folder)
    configure_opencv()
    drawn_s = 0.0

    def preview(draw: Callable[[], Array]) -> None:
        nonlocal drawn_s
        if task.has_preview and time.monotonic() > drawn_s + PREVIEW_S:
            drawn_s = time.monotonic()
            tell(draw())

    with thread_pool(cores) as threads:
        context = Context(task.own, replace(threads, on_progress=lambda *_: tell(True)), preview)
        record = inspect_job(task.job, context, task.out)
    return with_page(record, task.job, task.out) if task.has_page else record


def _serve(parent: Connection, cores: int) -> None:
    """Ctrl-C is the parent's business, and a worker must not outlive it to write into a resumed run."""
    sending, working = threading.Lock(), threading.Event()

    def tell(news: object) -> None:
        with sending, suppress(OSError):
            parent.send(news)

    def beat() -> None:
        """False says that it is busy, which is less than progress."""
        process, used_s = multiprocessing.parent_process(), 0.0
        while process and process.is_alive():
            process.join(BEAT_S)
            if working.is_set() and time.process_time() - used_s > BUSY_SHARE * BEAT_S:
                tell(False)
            used_s = time.process_time()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    configure_opencv()
    threading.Thread(target=beat, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while order := parent.recv():
            task, folder = order
            working.set()
            try:
                answer = work_on(task, cores, folder, tell) if isinstance(task, Task) else task.warm_up()
            except Exception as error:
                answer = error
            working.clear()
            tell(answer)


class Worker:
    """It has a pipe of its own. A ProcessPoolExecutor waits for ever on a process that dies in mid-answer."""

    def __init__(self, cores: int, stall_s: float) -> None:
        context, self._stall_s = multiprocessing.get_context("spawn"), stall_s
        self._pipe, other_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(other_end, cores), daemon=True)
        self._due_s: float | None = None
        self._has_stalled, self._is_new = False, True
        with other_end:
            self._process.start()
        threading.Thread(target=self._guard, daemon=True).start()

    def is_alive(self) -> bool:
        return self._process.is_alive()

    def _guard(self) -> None:
        """From a thread of its own, for a worker may also stop halfway through a message."""
        while self.is_alive():
            time.sleep(BEAT_S / 2)
            if (due_s := self._due_s) is not None and time.monotonic() > due_s:
                self._has_stalled = True
                self._process.kill()

    def ask(
        self, order: Task | AnyInspection, on_preview: Callable[[Array], None] = lambda picture: None
    ) -> Record | None:
        """Inspect a task's part, or warm up for an inspection."""
        progressed_s = time.monotonic()
        self._due_s, self._is_new = progressed_s + max(self._stall_s, START_S * self._is_new), False
        try:
            self._pipe.send((order, os.getcwd()))
            while not isinstance(news := self._pipe.recv(), Record | Exception | None):
                progressed_s = progressed_s if news is False else time.monotonic()
                self._due_s = min(
                    time.monotonic() + self._stall_s, progressed_s + max(BUSY_STALLS * self._stall_s, START_S)
                )
                if not isinstance(news, bool):
                    on_preview(news)
        except (EOFError, OSError) as error:
            self.kill()
            raise WorkerLost(f"made no progress for {self._stall_s:g} s" if self._has_stalled else "died") from error
        finally:
            self._due_s = None
        if isinstance(news, Exception):
            raise news
        return news

    def kill(self) -> None:
        self._process.kill()
        self._process.join(1)  # one that waits on a dead share may not end at once
