"""What the speed benchmarks share."""

import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import httpx
import psutil

FLAWLINE = [sys.executable, "-m", "flawline"]


def memory_mb(process: psutil.Process) -> float:
    """With its workers'."""
    with suppress(psutil.Error):
        return sum(each.memory_info().rss for each in (process, *process.children(recursive=True))) / 1e6
    return 0.0


@contextmanager
def peak_of(process: psutil.Process) -> Iterator[list[float]]:
    peak, done = [0.0], threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            peak[0] = max(peak[0], memory_mb(process))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()


def command(*words: object, cores: int | None = None) -> tuple[float, float]:
    """One whole command's seconds and peak MB, in a scratch folder, and on so many cores if given."""
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        process = psutil.Popen([*FLAWLINE, *map(str, words)], cwd=scratch, stdout=subprocess.DEVNULL)
        if cores:
            process.cpu_affinity(process.cpu_affinity()[:cores])
        with peak_of(process) as peak:
            assert process.wait() != 2, words
        return time.perf_counter() - start, peak[0]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def station(*words: object, port: int | None = None) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    port = port or free_port()
    process = psutil.Popen([*FLAWLINE, "serve", *map(str, words), "--port", str(port)], stdout=subprocess.DEVNULL)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}/api", timeout=600, trust_env=False) as client:
            while process.poll() is None:
                with suppress(httpx.TransportError):
                    client.get("/health").raise_for_status()
                    break
                time.sleep(0.1)
            yield client, process
    finally:
        process.kill()
        process.wait()
