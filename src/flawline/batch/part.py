"""One part, from its files to its record and its pictures. Even a fault of ours costs only this part."""

import errno
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import cv2

from flawline.core.context import Context
from flawline.core.errors import InputError
from flawline.core.finding import NOT_INSPECTED, Coverage, doubt
from flawline.core.inspection import AnyInspection
from flawline.core.part import Part
from flawline.core.recipe import Recipe
from flawline.core.record import Record
from flawline.core.wording import printable
from flawline.report.findings import with_pictures
from flawline.report.pages import write_part_page
from flawline.sources.files.hashes import hash_files
from flawline.sources.live.address import without_secrets
from flawline.sources.parts import files_of

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Job(NamedTuple):
    inspection: AnyInspection
    part: Part
    recipe: Recipe


def error_record(job: Job, reason: str, seconds: float = 0.0) -> Record:
    record: Record = job.inspection.record(
        inspection=job.inspection.name,
        part=job.part.name,
        source=job.part.shown,
        findings=[doubt(NOT_INSPECTED, printable(without_secrets(reason) if job.part.address else reason))],
        coverage=Coverage.of(0),
        recipe=job.recipe.model_dump(mode="json"),
        seconds=round(seconds, 3),
    )
    return record


def with_files(record: Record, job: Job, files: dict[str, Path], own: Path, out: Path) -> Record:
    """The record as it is stored."""
    named = {key: path.relative_to(out).as_posix() for key, path in ({"report": own / "report.html"} | files).items()}
    return record.model_copy(update={"files": named, "location": job.part.location})


def with_page(record: Record, job: Job, out: Path) -> Record:
    (page := out / record.files["report"]).parent.mkdir(parents=True, exist_ok=True)
    write_part_page(job.inspection, record, out, page)
    return record


def hash_part(part: Part) -> str | None:
    """A part that cannot be read has the hash of nothing, until it can."""
    if part.address:
        return None
    with suppress(InputError, OSError):
        return hash_files(filter(Path.is_file, files_of(part)))
    return hash_files([])


def inspect_job(job: Job, context: Context, out: Path) -> Record:
    """The context's folder lies under `out`. A full disk is raised: it is not the part's fault."""
    hashed = hash_part(job.part)  # first, so that a file which changes meanwhile is inspected again
    return _inspect(job, context, out).model_copy(update={"files_sha256": hashed})


def _inspect(job: Job, context: Context, out: Path) -> Record:
    started, own, files = time.perf_counter(), context.folder, dict[str, Path]()
    if own.exists():  # a cluster tries a part again
        shutil.rmtree(own)
    own.mkdir(parents=True)
    try:
        inspected = job.inspection.inspect(job.part, job.recipe, context)
    except Exception as error:
        if isinstance(error, OSError) and error.errno in DISK_FULL:
            raise
        reason = str(error) if isinstance(error, InputError) else f"{job.part.shown} could not be inspected: {error!r}"
        return with_files(error_record(job, reason, time.perf_counter() - started), job, files, own, out)
    record = inspected.record
    try:
        files = inspected.write_files()
        record = record.with_findings(with_pictures(inspected, own, out))
    except (
        ValueError,
        ArithmeticError,
        LookupError,
        MemoryError,
        cv2.error,
    ) as error:  # the verdict stands without them
        warning = printable(f"Not all its pictures could be drawn: {error!r}")
        record = record.model_copy(update={"warnings": [*record.warnings, warning]})
    return with_files(record, job, files, own, out)
