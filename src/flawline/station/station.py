"""The station's one path for a part, however it came: keep its input, inspect it, store the record."""

import math
import os
import re
import shutil
import sqlite3
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import BinaryIO

import cv2

from flawline.arrays import Array
from flawline.batch.part import Job, error_record, with_files
from flawline.batch.worker import Task, WorkerLost
from flawline.batch.workers import Pool
from flawline.core.errors import InputError
from flawline.core.finding import Coverage, doubt
from flawline.core.inspection import AnyInspection, Inspections
from flawline.core.part import Part, PartForm
from flawline.core.record import MAYBE_INCOMPLETE, VIEWS_MISSING, Record
from flawline.core.verdict import Verdict
from flawline.core.wording import printable
from flawline.outputs.durable import sync_folders
from flawline.sources.files.hashes import hash_files
from flawline.sources.files.images import is_image
from flawline.sources.parts import expand, in_order
from flawline.station.settings import StationSettings
from flawline.station.store.database import Store, Stored, Ticket
from flawline.station.store.decisions import Reasons
from flawline.station.store.recipes import Recipes
from flawline.station.store.users import Users

REST_S = 5.0  # of not being ready after a write has failed
WATCHED_S = 5.0  # after the page has asked for the live picture, one is still drawn
MOST_WORKERS = 8  # each holds its own nets in memory
NAME_FIELDS = ("serial", "lot", "recipe")
MARKER = "done"


class Busy(Exception):
    """The queue is full."""


class NotReady(Exception):
    """The message says why."""


def _cannot_write(error: Exception) -> str:
    return f"The data cannot be written: {getattr(error, 'strerror', error)}."


def same_input(identity: str) -> str:
    return f"Some or all of its input is that of {identity}. Is the camera frozen, or was a file sent twice?"


def name_pattern(names: str) -> re.Pattern[str]:
    pieces = re.split(r"\{(\w*)\}", names)
    fields = [field for field in pieces[1::2] if field]
    if not fields or set(fields) - set(NAME_FIELDS) or len(set(fields)) < len(fields):
        raise InputError("--names must hold some of {serial}, {lot} and {recipe}, once each, and {} for anything else.")
    return re.compile(
        "".join(re.escape(p) if n % 2 == 0 else f"(?P<{p}>.+?)" if p else ".*?" for n, p in enumerate(pieces))
    )


class Station:
    def __init__(self, inspection: AnyInspection, settings: StationSettings, inspections: Inspections) -> None:
        """The data folder may also hold records of the other `inspections`."""
        self.inspection, self.settings, self.data = inspection, settings, settings.data.resolve()
        self._inspections, self.store = inspections, Store(self.data, inspections)
        self.users = Users(self.store.database)
        self.reasons = Reasons.load(settings.reasons)
        self.recipes = Recipes(inspection.recipe, self.data, settings.recipe, self.store.database)
        self.listeners: list[Callable[[int, Stored], None]] = []
        """Each is told of every new part: its id, and what was stored."""
        self.faults: list[Callable[[], str | None]] = []
        """Each says why the station is not ready, if it is not."""
        self.stalls: list[Callable[[], str | None]] = []
        """Each says so if something of its own has stopped making progress."""
        self.notices: list[Callable[[], str | None]] = []
        """Each says what the operator should know, if anything."""
        self.announced: Callable[[Ticket, float], tuple[Ticket, str | None]] = lambda ticket, began_s: (ticket, None)
        """Adds what the PLC has said of a part that began to arrive then, and says if the two disagree."""
        self.recipe_for: Callable[[Ticket], str] = lambda ticket: ticket.recipe
        """The name of the recipe that a part would get now."""
        self.preview: Array | None = None
        """The frame that was last in hand."""
        self.watched_s = -math.inf
        """When the page last asked for that."""
        self._names = name_pattern(settings.names) if settings.names else None
        cores = settings.jobs or cv2.getNumberOfCPUs()
        # A picture takes one core. A sequence takes them all, so that its own answer comes soonest.
        count = min(cores, MOST_WORKERS) if inspection.form == PartForm.PICTURE else 1
        self.workers = Pool(count, cores if inspection.form != PartForm.PICTURE else 1, settings.stall_s)
        self._in_hand, self._failure, self._lock, self._storing = 0, (-math.inf, ""), threading.Lock(), threading.Lock()

    def inspection_of(self, stored: Stored) -> AnyInspection:
        return self._inspections[stored.record.inspection]

    def stuck(self) -> str | None:
        return next(filter(None, (check() for check in self.stalls)), None)

    def fault(self) -> str | None:
        """Why no part could be inspected now."""
        if (free_mb := shutil.disk_usage(self.data).free / 1e6) < self.settings.min_free_mb:
            return f"The disk is full: {free_mb:,.0f} MB are left, and {self.settings.min_free_mb:,.0f} are needed."
        if time.monotonic() < self._failure[0] + REST_S:
            return self._failure[1]
        try:
            self.recipes.get("default")
        except InputError as error:
            return f"The default recipe is wrong: {str(error).split(os.sep)[-1]}"
        except (OSError, sqlite3.OperationalError) as error:
            return _cannot_write(error)
        return next(filter(None, (check() for check in self.faults)), None)

    def why_not_ready(self) -> str | None:
        """Why the next part might not be, by whichever way it comes."""
        return self.fault() or self.stuck() or self._fullness()

    def _fullness(self) -> str | None:
        return (
            f"{self._in_hand} parts are in hand already. Try again."
            if self._in_hand >= self.settings.max_queue
            else None
        )

    @contextmanager
    def admitted(self) -> Iterator[None]:
        """A place in the queue, or a quick refusal."""
        if fault := self.fault():
            raise NotReady(fault)
        with self._lock:
            if full := self._fullness():
                raise Busy(full)
            self._in_hand += 1
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            self._failure = time.monotonic(), _cannot_write(error)
            raise NotReady(self._failure[1]) from error
        except WorkerLost as error:
            raise NotReady("The station is shutting down.") from error
        finally:
            with self._lock:
                self._in_hand -= 1

    def ticket(self, name: str, serial: str = "", lot: str = "", recipe: str = "") -> Ticket:
        """What is given stands over what the name holds."""
        found = self._names.fullmatch(name) if self._names else None
        if self._names and not found and not serial:
            raise InputError(f"The name {name!r} does not fit {self.settings.names}.")
        told = (found.groupdict() if found else {}) | {
            k: v for k, v in zip(NAME_FIELDS, (serial, lot, recipe), strict=True) if v
        }
        return Ticket(printable(name), told.get("serial"), told.get("lot"), told.get("recipe"))

    def new_folder(self) -> Path:
        (folder := self.data / "parts" / date.today().isoformat() / uuid.uuid4().hex[:16] / "input").mkdir(parents=True)
        return folder

    def keep(self, files: Iterable[tuple[str, BinaryIO]]) -> list[Path]:
        """Under their own last names, in a new folder."""
        folder, paths = self.new_folder(), []
        for name, source in files:
            paths.append(folder / plain_name(name))
            with paths[-1].open("xb") as file:
                shutil.copyfileobj(source, file)
        return paths

    def inspect(self, inputs: list[Path], ticket: Ticket, began_s: float, failure: str | None = None) -> int:
        """`began_s` is when the first of its files began to arrive. With a `failure`, it only leaves its record."""
        ticket, conflict = self.announced(ticket, began_s)
        try:
            if failure or conflict:
                raise InputError(failure or conflict)
            frozen = ticket.frozen or self.recipes.get(ticket.recipe)
        except InputError as error:
            job = Job(self.inspection, Part((inputs[0] if inputs else self.data,)), self.inspection.recipe())
            return self._store(error_record(job, str(error)), ticket, inputs, None)
        return self._run(inputs, ticket, frozen)

    def rerun(self, number: int, stored: Stored, current_recipe: bool) -> int:
        if stored.recipe is None or stored.record.inspection != self.inspection.name:
            raise InputError("This part never reached this station's inspection, so it cannot be run again.")
        ticket = stored.ticket._replace(rerun_of=stored.ticket.rerun_of or number)
        frozen = self.recipes.get(ticket.recipe) if current_recipe else self.data / stored.recipe
        return self._run([self.data / each for each in stored.inputs], ticket, frozen)

    def _run(self, inputs: list[Path], ticket: Ticket, frozen: Path) -> int:
        job = Job(self.inspection, Part(tuple(in_order(expand(inputs)))), self.recipes.frozen(frozen))
        own = inputs[0].parent.with_name(f"run-{uuid.uuid4().hex[:8]}")
        ticket = ticket._replace(views=max(ticket.views, self.settings.views or 0))
        task = Task(job, own, self.data, has_page=False, has_preview=time.monotonic() < self.watched_s + WATCHED_S)
        record = self._if_whole(self.workers.inspect(task, self._set_preview), ticket)
        self.preview = None  # the page now shows what decided the part, not its last frame
        views = inputs if ticket.identity and self.inspection.form == PartForm.VIEWS else []
        hashes = [*filter(None, [record.input_sha256]), *(hash_files([path]) for path in views if is_image(path))]
        with self._storing:
            if earlier := self.store.other_owner(hashes, ticket.identity):
                record = with_files(error_record(job, same_input(earlier)), job, {}, own, self.data)
            return self._store(record, ticket, list(job.part.paths), frozen, hashes)

    def _set_preview(self, picture: Array) -> None:
        self.preview = picture

    def _if_whole(self, record: Record, ticket: Ticket) -> Record:
        """With the doubt that only the station can have: that these were not all of the part's files."""
        if record.verdict == Verdict.ERROR or not record.has_limits() or not record.coverage:
            return record
        count, needed = record.frame_count(), ticket.views
        if self.inspection.form == PartForm.VIEWS and count < needed:
            missing = doubt(VIEWS_MISSING, f"It has {count} views, and should have {needed}.")
            record = record.model_copy(update={"coverage": Coverage.of(min(record.coverage.share, count / needed))})
            return record.with_findings([missing.measured(count, needed, "views"), *record.findings])
        if ticket.maybe_incomplete and not record.shows_whole_part():
            message = (
                f"Nothing shows that all its files were there. Set --views, or write a file named '{MARKER}' last; "
                f"beside a single file, 'NAME.{MARKER}'."
            )
            return record.with_findings([doubt(MAYBE_INCOMPLETE, message), *record.findings])
        return record

    def _store(
        self, record: Record, ticket: Ticket, inputs: list[Path], frozen: Path | None, hashes: Sequence[str] = ()
    ) -> int:
        for path in inputs:
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        for folder in {path.parent for path in inputs}:
            sync_folders(folder)
        names, root = [path.relative_to(self.data).as_posix() for path in inputs], f"{self.data}{os.sep}"
        inside = f"{inputs[0].parent}{os.sep}" if inputs else root
        findings = [
            each.model_copy(update={"message": each.message.replace(inside, "").replace(root, "")})
            for each in record.findings
        ]
        told = {
            "part": ticket.part,
            "source": Path(record.source.removeprefix(root)).as_posix() if inputs else ticket.part,
            "location": None,
            "identity": record.identity | {name: v for name in ("serial", "lot") if (v := getattr(ticket, name))},
        }
        stored = Stored(
            record.with_findings(findings).model_copy(update=told),
            ticket,
            names,
            frozen.relative_to(self.data).as_posix() if frozen else None,
            hashes,
        )
        number = self.store.add(stored)
        for listener in self.listeners if ticket.rerun_of is None else ():
            listener(number, stored)
        return number


def plain_name(name: str) -> str:
    """A client's name for a file, as one that stays in its folder on any system."""
    last = re.sub(r'[\x00-\x1f<>:"|?*]', "_", printable(re.split(r"[/\\]", name)[-1])).strip(" .") or "file"
    return last.encode()[-200:].decode(errors="ignore")
