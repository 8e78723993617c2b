"""One part, from its files to its record and its pictures. Even a fault of ours costs only this part."""

import errno
import shutil
import time
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from flawline.core.errors import InputError
from flawline.core.finding import NOT_INSPECTED, Coverage, doubt
from flawline.core.recipe import Recipe
from flawline.core.record import Record
from flawline.core.wording import printable
from flawline.registry import INSPECTIONS
from flawline.report.pages import pictures_for, write_part_page
from flawline.sources.live.address import without_secrets
from flawline.sources.parts import Part
from flawline.vision.threads import Threads

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Job(NamedTuple):
    inspection: str
    part: Part
    recipe: Recipe
    extras: Mapping[str, object] = {}


def error_record(job: Job, reason: str, seconds: float = 0.0) -> Record:
    return INSPECTIONS[job.inspection].record(
        inspection=job.inspection,
        part=job.part.name,
        source=job.part.shown,
        findings=[doubt(NOT_INSPECTED, printable(without_secrets(reason) if job.part.address else reason))],
        coverage=Coverage.of(0),
        recipe=job.recipe.model_dump(mode="json"),
        seconds=round(seconds, 3),
    )


def with_files(record: Record, job: Job, files: dict[str, Path], own: Path, out: Path) -> Record:
    """The record as it is stored."""
    named = {key: path.relative_to(out).as_posix() for key, path in ({"report": own / "report.html"} | files).items()}
    return record.model_copy(update={"files": named, "location": job.part.location})


def with_page(record: Record, out: Path) -> Record:
    (page := out / record.files["report"]).parent.mkdir(parents=True, exist_ok=True)
    write_part_page(record, out, page)
    return record


def inspect_job(job: Job, own: Path, out: Path, threads: Threads) -> Record:
    """`own` is the part's folder under `out`. A full disk is raised: it is not the part's fault."""
    started, files = time.perf_counter(), dict[str, Path]()
    if own.exists():  # a cluster tries a part again
        shutil.rmtree(own)
    own.mkdir(parents=True)
    pictures = pictures_for(job.inspection, own, job.recipe, threads)
    try:
        with closing(pictures):
            record = INSPECTIONS[job.inspection].run(job.part, job.recipe, threads, pictures, **job.extras)
    except Exception as error:
        if isinstance(error, OSError) and error.errno in DISK_FULL:
            raise
        reason = str(error) if isinstance(error, InputError) else f"{job.part.shown} could not be inspected: {error!r}"
        return with_files(error_record(job, reason, time.perf_counter() - started), job, files, own, out)
    try:
        files = pictures.finish(record)
    except (ValueError, ArithmeticError, LookupError, MemoryError) as error:  # the verdict stands without them
        record = record.model_copy(update={"warnings": [*record.warnings, f"No pictures could be drawn: {error!r}"]})
    return with_files(record, job, files, own, out)
