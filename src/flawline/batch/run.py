"""Inspect many parts, store their records in order, and go on after a bad one."""

import hashlib
import json
from collections import defaultdict, deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from flawline.batch.part import Job, hash_part, inspect_job, with_page
from flawline.batch.worker import Task
from flawline.batch.workers import Workers, cluster, lost_record, processes
from flawline.core.context import Context, Threads
from flawline.core.errors import InputError
from flawline.core.part import Part
from flawline.core.record import Record
from flawline.core.verdict import Verdict
from flawline.outputs.folder import OutputFolder
from flawline.report.pages import Entry, write_front_page
from flawline.sources.parts import files_of

AHEAD = 8  # parts for each worker, so that one slow part does not leave the others idle


class _Earlier(NamedTuple):
    """Of a record in the run that is resumed."""

    number: int
    entry: Entry
    files_sha256: str | None
    inspected_s: float


def fingerprint(jobs: Sequence[Job]) -> str:
    """Of the recipes, with the contents of the files that they name and not their paths."""

    def contents(path: Path) -> str:
        return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""

    recipes = {id(job.recipe): [job.inspection.name, job.recipe.model_dump(exclude_defaults=True)] for job in jobs}
    return hashlib.sha256(json.dumps(list(recipes.values()), default=contents).encode()).hexdigest()


def _stands(record: _Earlier, part: Part) -> bool:
    """Whether it is a record of what the part's files hold now. One of a lost worker has no hash, and never does."""
    if record.files_sha256 or record.entry.verdict == Verdict.ERROR:
        return record.files_sha256 == hash_part(part)
    with suppress(InputError, OSError):  # release 0.1.0 kept no hash
        return all(path.stat().st_ctime < record.inspected_s + 1 for path in files_of(part))
    return False


def _spread(tasks: list[Task], workers: Workers) -> Iterator[Record]:
    coming = ((task, workers.submit(task)) for task in tasks)
    running: deque[tuple[Task, Future[Record]]] = deque(islice(coming, AHEAD * workers.size))
    while running:
        task, future = running.popleft()
        try:
            record = future.result()
        except workers.death:
            record = lost_record(task)
        running.extend(islice(coming, 1))
        yield record


def _inspect_all(
    jobs: list[Job], folder: OutputFolder, threads: Threads, scheduler: str | None, stall_s: float, alone: bool
) -> Iterator[Record]:
    numbered = enumerate(jobs, folder.records + 1)
    tasks = [Task(job, folder.part_folder(number, job.part.name), folder.path) for number, job in numbered]
    if alone and not scheduler:
        for job, own, *_ in tasks:
            yield with_page(inspect_job(job, Context(own, threads), folder.path), job, folder.path)
    elif tasks:
        count = min(threads.jobs, len(tasks))
        with cluster(scheduler) if scheduler else processes(count, threads.jobs // count, stall_s) as workers:
            yield from _spread(tasks, workers)


def run_batch(
    jobs: Sequence[Job],
    folder: OutputFolder,
    threads: Threads,
    entries: list[Entry],
    scheduler: str | None,
    stall_s: float,
) -> Generator[Record]:
    """Yield each new record once it is stored. `entries` gets every part's, those of the run being resumed first.

    A record that a new one takes the place of stays in the folder, and is left out of `entries`.
    """
    earlier: defaultdict[str | None, list[_Earlier]] = defaultdict(list)
    for number, record in enumerate(folder.recover()):
        earlier[record.location].append(
            _Earlier(number, Entry.of(record), record.files_sha256, record.inspected_at.timestamp())
        )
    left, kept, asked = [], [], {job.part.location for job in jobs}
    for job in jobs:  # a part may be listed twice
        if (own := earlier[job.part.location]) and _stands(own[-1], job.part):
            kept.append(own.pop())
        else:
            left.append(job)
    kept += [own[-1] for location, own in earlier.items() if location not in asked]
    entries += [each.entry for each in sorted(kept)]
    folder.expect(folder.records + len(left))
    expected = len(entries) + len(left)
    try:
        for record in _inspect_all(left, folder, threads, scheduler, stall_s, alone=len(jobs) == 1):
            folder.append(record)
            entries.append(Entry.of(record))
            threads.on_progress("Parts", len(entries), expected)
            yield record
    except BaseException:
        with suppress(OSError):  # the disk may be what failed
            write_front_page(entries, expected, folder.path, folder.inspections)
        raise
    write_front_page(entries, expected, folder.path, folder.inspections)
