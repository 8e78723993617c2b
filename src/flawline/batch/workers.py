"""Where a batch's parts run: in processes of this machine, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from flawline.batch.part import Job, inspect_job, with_page
from flawline.core.context import Context
from flawline.core.errors import InputError, needs_extra
from flawline.core.record import Record
from flawline.vision.threads import configure_opencv, thread_pool

CONNECT_S = 10


class Workers(NamedTuple):
    submit: Callable[[Job, Path, Path], Future[Record]]
    size: int
    death: type[Exception]
    """What a part's future raises if its worker died."""


def _work_on(job: Job, own: Path, out: Path, cores: int, folder: str) -> Record:
    os.chdir(folder)
    configure_opencv()
    with thread_pool(cores) as threads:
        return with_page(inspect_job(job, Context(own, threads), out), job, out)


def _serve_parent() -> None:
    """Ctrl-C is the parent's business, and a worker must not outlive it to write into a resumed run."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def processes(count: int, cores_each: int) -> Iterator[Workers]:
    """A pool for each worker, because one death breaks a pool and all that it was working on."""
    pools: dict[int, ProcessPoolExecutor] = {}
    closing = threading.Event()

    def run(job: Job, own: Path, out: Path) -> Record:
        if (slot := threading.get_ident()) not in pools and not closing.is_set():
            pools[slot] = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _serve_parent)
        try:
            return pools[slot].submit(_work_on, job, own, out, cores_each, os.getcwd()).result()
        except BrokenProcessPool:
            pools.pop(slot).shutdown()
            raise

    others, drivers = set(multiprocessing.active_children()), ThreadPoolExecutor(count)
    try:
        yield Workers(lambda *task: drivers.submit(run, *task), count, BrokenProcessPool)
    finally:
        closing.set()
        drivers.shutdown(wait=False, cancel_futures=True)
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        drivers.shutdown()
        for pool in pools.values():
            pool.shutdown()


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
            yield Workers(lambda *task: executor.submit(_work_on, *task, 1, os.getcwd()), count, KilledWorker)
        finally:
            executor.shutdown(wait=False)
