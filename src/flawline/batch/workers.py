"""Where parts run: in processes of this machine, or on a Dask cluster."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from queue import LifoQueue
from typing import NamedTuple

from flawline.arrays import Array
from flawline.batch.part import error_record, with_files, with_page
from flawline.batch.worker import Task, Worker, WorkerLost, work_on
from flawline.core.errors import InputError, needs_extra
from flawline.core.inspection import AnyInspection
from flawline.core.record import Record

CONNECT_S = 10


def lost_record(task: Task, how: str = "died") -> Record:
    cause = "It may have run out of memory." if how == "died" else "It was stopped."
    record = error_record(task.job, f"The worker {how} on {task.job.part.shown}. {cause}")
    record = with_files(record, task.job, {}, task.own, task.out)
    return with_page(record, task.job, task.out) if task.has_page else record


class Pool:
    """Workers that are started as they are needed, and replaced when they are lost."""

    def __init__(self, count: int, cores_each: int, stall_s: float) -> None:
        self._count, self._settings, self._lock = count, (cores_each, stall_s), threading.Lock()
        self._idle: LifoQueue[Worker | None] = LifoQueue()
        self._started: list[Worker] | None = []
        for _ in range(count):
            self._idle.put(None)

    def _alive(self, worker: Worker | None) -> Worker:
        with self._lock:
            if self._started is None:
                raise WorkerLost("died")
            if not (worker and worker.is_alive()):
                worker = Worker(*self._settings)
                self._started = [*filter(Worker.is_alive, self._started), worker]
            return worker

    def warm_up(self, inspection: AnyInspection) -> None:
        """One after the other, so that what the first compiles serves the rest."""
        for worker in [self._alive(self._idle.get()) for _ in range(self._count)]:
            with suppress(WorkerLost):
                worker.ask(inspection)
            self._idle.put(worker)

    def inspect(self, task: Task, on_preview: Callable[[Array], None] = lambda picture: None) -> Record:
        """It waits for a worker that is free."""
        worker = self._idle.get()
        try:
            record = (worker := self._alive(worker)).ask(task, on_preview)
        except WorkerLost as lost:
            if self._started is None:
                raise
            return lost_record(task, str(lost))
        finally:
            self._idle.put(worker)
        assert record
        return record

    def close(self) -> None:
        with self._lock:
            started, self._started = self._started or [], None
        for worker in started:
            worker.kill()


class Workers(NamedTuple):
    submit: Callable[[Task], Future[Record]]
    size: int
    death: type[Exception]
    """What a part's future raises if its worker died."""


@contextmanager
def processes(count: int, cores_each: int, stall_s: float) -> Iterator[Workers]:
    pool, drivers = Pool(count, cores_each, stall_s), ThreadPoolExecutor(count)
    try:
        yield Workers(lambda task: drivers.submit(pool.inspect, task), count, WorkerLost)
    finally:
        pool.close()
        drivers.shutdown(cancel_futures=True)


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
    except ModuleNotFoundError as error:
        raise needs_extra("--scheduler", "cluster") from error
    try:
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"No Dask scheduler answers at {address}.") from error
    with client:
        if not (count := sum(client.nthreads().values())):
            raise InputError(f"The Dask scheduler at {address} has no workers.")
        executor = client.get_executor(pure=False)
        try:
            yield Workers(lambda task: executor.submit(work_on, task, 1, os.getcwd()), count, KilledWorker)
        finally:
            executor.shutdown(wait=False)
