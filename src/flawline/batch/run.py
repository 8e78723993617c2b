"""Inspect parts one after another, and go on after a bad one."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import NamedTuple

from flawline.inspections import INSPECTIONS
from flawline.model.errors import InputError
from flawline.model.recipe import Recipe
from flawline.model.record import Record
from flawline.model.verdict import Verdict
from flawline.model.work import Work
from flawline.outputs.folder import OutputFolder
from flawline.report.pages import Entry, pictures_for, write_part_page, write_run_page
from flawline.sources.address import without_secrets
from flawline.sources.parts import Part, printable


class Job(NamedTuple):
    inspection: str
    part: Part
    recipe: Recipe
    extras: Mapping[str, object] = {}


def _inspect(job: Job, folder: OutputFolder, work: Work) -> Record:
    name, part, recipe, extras = job
    inspection, started = INSPECTIONS[name], time.perf_counter()
    own = folder.next_part(part.name)
    files = {"report": own / "report.html"}
    pictures = pictures_for(name, own, recipe, work)
    try:
        with closing(pictures):
            record = inspection.run(part, recipe, work, pictures, **extras)
    except Exception as error:  # even a fault of ours costs only this part
        reason = str(error) if isinstance(error, InputError) else f"{part.shown} could not be inspected: {error!r}"
        record = inspection.record(
            inspection=name,
            part=part.name,
            source=part.shown,
            verdict=Verdict.ERROR,
            reasons=[printable(without_secrets(reason) if part.address else reason)],
            recipe=recipe.model_dump(mode="json"),
            seconds=round(time.perf_counter() - started, 3),
        )
    else:
        files |= pictures.finish(record)
    relative = {key: path.relative_to(folder.path).as_posix() for key, path in files.items()}
    return record.model_copy(update={"files": relative})


def run_batch(jobs: Sequence[Job], folder: OutputFolder, work: Work) -> Iterator[Record]:
    """Yield each part's record once it is stored. The report is written even if the run is cut short."""
    entries = []
    try:
        for job in jobs:
            record = _inspect(job, folder, work)
            folder.append(record)
            entries.append(Entry.of(record))
            write_part_page(record, folder.path, folder.path / record.files["report"])
            if len(jobs) == 1:
                write_part_page(record, folder.path, folder.path / "report.html")
            work.on_progress("Parts", len(entries), len(jobs))
            yield record
    finally:
        if len(jobs) > 1 or not entries:
            write_run_page(entries, len(jobs), folder.path)
