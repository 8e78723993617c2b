"""Inspect many parts, store their records in order, and go on after a bad one."""

import hashlib
import json
import time
from collections import Counter, deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from itertools import islice
from pathlib import Path

from flawline.batch.part import Job, error_record, inspect_job, with_files, with_page
from flawline.batch.workers import Workers, cluster, processes
from flawline.core.context import Context, Threads
from flawline.core.errors import InputError
from flawline.core.part import Part
from flawline.core.record import Record
from flawline.outputs.folder import OutputFolder
from flawline.report.pages import Entry, write_front_page
from flawline.sources.parts import files_of

AHEAD = 8  # parts for each worker, so that one slow part does not leave the others idle


def fingerprint(jobs: Sequence[Job]) -> str:
    """Of the recipes, with the contents of the files that they name and not their paths."""

    def contents(path: Path) -> str:
        return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""

    recipes = {id(job.recipe): [job.inspection.name, job.recipe.model_dump(exclude_defaults=True)] for job in jobs}
    return hashlib.sha256(json.dumps(list(recipes.values()), default=contents).encode()).hexdigest()


def _changed_since(part: Part, time_s: float) -> bool:
    """A part that was pictured again is a new part. A file dated in the future has only a wrong clock."""
    with suppress(InputError, OSError):
        return any(time_s + 2 < path.stat().st_mtime <= time.time() for path in files_of(part))
    return False


def _spread(placed: list[tuple[Job, Path]], out: Path, workers: Workers) -> Iterator[Record]:
    coming = ((job, own, workers.submit(job, own, out)) for job, own in placed)
    running: deque[tuple[Job, Path, Future[Record]]] = deque(islice(coming, AHEAD * workers.size))
    while running:
        job, own, future = running.popleft()
        try:
            record = future.result()
        except workers.death:
            reason = f"The worker died on {job.part.shown}. It may have run out of memory."
            record = with_page(with_files(error_record(job, reason), job, {}, own, out), job, out)
        running.extend(islice(coming, 1))
        yield record


def _inspect_all(
    jobs: list[Job], folder: OutputFolder, threads: Threads, scheduler: str | None, alone: bool
) -> Iterator[Record]:
    placed = [(job, folder.part_folder(number, job.part.name)) for number, job in enumerate(jobs, folder.records + 1)]
    if alone and not scheduler:
        for job, own in placed:
            yield with_page(inspect_job(job, Context(own, threads), folder.path), job, folder.path)
    elif placed:
        count = min(threads.jobs, len(placed))
        with cluster(scheduler) if scheduler else processes(count, threads.jobs // count) as workers:
            yield from _spread(placed, folder.path, workers)


def run_batch(
    jobs: Sequence[Job], folder: OutputFolder, threads: Threads, entries: list[Entry], scheduler: str | None = None
) -> Generator[Record]:
    """Yield each new record once it is stored. `entries` gets every part's, those of the run being resumed first."""
    done: Counter[str | None] = Counter()
    inspected: dict[str | None, float] = {}
    for record in folder.recover():
        entries.append(Entry.of(record))
        done[record.location] += 1
        inspected[record.location] = record.inspected_at.timestamp()
    left = []
    for job in jobs:
        done[job.part.location] -= 1
        if done[job.part.location] < 0 or _changed_since(job.part, inspected[job.part.location]):
            left.append(job)
    folder.expect(expected := len(entries) + len(left))
    try:
        for record in _inspect_all(left, folder, threads, scheduler, alone=len(jobs) == 1):
            folder.append(record)
            entries.append(Entry.of(record))
            threads.on_progress("Parts", len(entries), expected)
            yield record
    except BaseException:
        with suppress(OSError):  # the disk may be what failed
            write_front_page(entries, expected, folder.path, folder.inspections)
        raise
    write_front_page(entries, expected, folder.path, folder.inspections)
