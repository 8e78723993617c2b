"""Parts from a watched folder: each once, and only when it is whole. Nothing in the folder is moved or deleted."""

import hashlib
import logging
import math
import os
import shutil
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from flawline.core.errors import InputError
from flawline.core.part import Part, PartForm
from flawline.core.wording import printable
from flawline.sources.files.hashes import hash_files
from flawline.sources.parts import files_of
from flawline.station.inputs.incoming import decodes, is_whole, parts_in
from flawline.station.station import Busy, NotReady, Station, plain_name
from flawline.station.store.database import Ticket
from flawline.station.store.watched import Taken, Watched

UNSURE_SETTLES, BROKEN_SETTLES = 5, 30  # how much longer a part is given that may be unfinished, or plainly is
MAX_TRIES = 3
STUCK_S, SLOWEST_MB_S = 15.0, 1.0  # in which the folder must answer, and the rate at which its files must read


@dataclass
class _Arrival:
    """A part that is being written, or has yet to settle."""

    stamps: str
    since_s: float
    """Unchanged."""
    began_s: dict[Path, float]
    """The earliest that each file's writing may have begun."""
    hashes: dict[str, str] | None = None


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Watcher:
    def __init__(self, station: Station, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}, the folder to watch, does not exist.")
        if station.data.is_relative_to(folder.resolve()) or folder.resolve().is_relative_to(station.data / "parts"):
            raise InputError("The data folder cannot lie in the watched one.")
        self._station, self._folder, self._watched = station, folder, Watched(station.store.database)
        self._arrivals: dict[Path, _Arrival] = {}
        self._taken: dict[Path, str | None] = {}
        self._stamps: dict[Path, dict[Path, tuple[int, int, int]]] = {}
        self._looked_s, self._due_s = -math.inf, math.inf
        self._failure: str | None = None
        self._troubles: dict[Path, str] = {}
        station.notices.append(self._notice)
        station.faults.append(lambda: self._failure)
        station.stalls.append(lambda: "The watched folder does not answer." if time.monotonic() > self._due_s else None)

    def _notice(self) -> str | None:
        for path, why in self._troubles.items():
            more = f" Nor are {len(self._troubles) - 1} more." * (len(self._troubles) > 1)
            return printable(f"Not inspected, in the watched folder: {path.relative_to(self._folder)}, as {why}.{more}")
        return None

    def _progress(self, size: float = 0) -> None:
        """The next step, which reads so many bytes, is due from now."""
        self._due_s = time.monotonic() + STUCK_S + size / 1e6 / SLOWEST_MB_S

    def run(self, closing: threading.Event) -> None:
        while not closing.is_set():
            started = time.thread_time()
            self._progress()
            try:
                self._look(closing)
                self._failure = None
            except InputError, OSError:
                self._failure = "The watched folder has gone, or cannot be read."
            self._progress()
            closing.wait(min(0.2 + 4 * (time.thread_time() - started), 5))

    def _look(self, closing: threading.Event) -> None:
        started_s, troubles, sources = time.monotonic(), dict[Path, str](), set()

        def note(path: Path, why: str | None) -> None:
            self._progress()
            troubles.update({path: why} if why else {})

        for part in list(parts_in(self._folder, self._station.inspection.form, note)):
            sources.add(part.source)
            try:
                if not closing.is_set():
                    self._progress()
                    self._consider(part)
            except InputError, FileNotFoundError, Busy, NotReady:  # empty so far, or moved away: next time
                continue
            except OSError as error:  # it may be locked by its writer
                note(part.source, str(error.strerror).lower())
            except Exception:  # one part must not end the watch
                note(part.source, "of a fault that the log shows")
                if part.source not in self._troubles:
                    logging.getLogger(__name__).exception("%s could not be taken.", part.shown)
        for known in (self._arrivals, self._taken, self._stamps):
            for gone in known.keys() - sources:
                del known[gone]
        self._looked_s, self._troubles = started_s, troubles

    def _arrival(self, source: Path, statuses: dict[Path, os.stat_result], stamps: str) -> _Arrival:
        """A file came since the last look. Its own clock says when, if that can be believed."""
        now_s, earlier, last = time.monotonic(), self._arrivals.get(source), self._stamps.get(source, {})
        if earlier and earlier.stamps == stamps:
            return earlier
        began_s, self._stamps[source] = {}, {path: _stamp(status) for path, status in statuses.items()}
        for path, status in statuses.items():
            age_s = time.time() - status.st_ctime
            changed_s = max(now_s - age_s, self._looked_s) if age_s >= 0 else self._looked_s
            is_old = last.get(path) == _stamp(status)
            known_s = earlier.began_s.get(path, -math.inf) if earlier else -math.inf
            began_s[path] = known_s if is_old or known_s > -math.inf else changed_s
        self._arrivals[source] = _Arrival(stamps, now_s, began_s)
        return self._arrivals[source]

    def _stat(self, part: Part) -> tuple[dict[Path, os.stat_result], str]:
        statuses = {path: path.stat() for path in files_of(part)}
        return statuses, hashlib.sha256(
            repr([(path.name, _stamp(each)) for path, each in statuses.items()]).encode()
        ).hexdigest()

    def _consider(self, part: Part) -> None:
        (statuses, stamps), name = self._stat(part), ascii(part.source.relative_to(self._folder).as_posix())
        if part.source not in self._taken:
            self._taken[part.source] = taken.stamps if (taken := self._watched.taken(name)) else None
        if self._taken[part.source] == stamps:
            if part.source not in self._stamps:
                self._stamps[part.source] = {path: _stamp(status) for path, status in statuses.items()}
            return
        arrival, paths = self._arrival(part.source, statuses, stamps), list(statuses)
        if (settles := (time.monotonic() - arrival.since_s) / self._station.settings.settle_s) < 1:
            return
        size = sum(each.st_size for each in statuses.values())
        self._progress(4 * size)
        hashes = arrival.hashes = arrival.hashes or {path.name: hash_files([path]) for path in paths}
        earlier = self._watched.taken(name)
        is_touched = earlier and earlier.hashes == hashes
        was_whole = earlier.was_whole if earlier and is_touched else self._take(part, paths, arrival, earlier, settles)
        if was_whole is None:
            return
        self._watched.take(name, Taken(stamps, hashes, was_whole))
        self._taken[part.source] = stamps
        del self._arrivals[part.source]

    def _take(
        self, part: Part, paths: list[Path], arrival: _Arrival, earlier: Taken | None, settles: float
    ) -> bool | None:
        """Once it has its record, whether it was known to be whole. Until then None."""
        try:
            ticket, failure = self._station.ticket(part.name), None
        except InputError as error:
            ticket, failure = Ticket(part.name), str(error)
        whole = is_whole(part, paths, self._station.inspection.form, self._views(ticket))
        # A short set of views may be added to. Otherwise this is another shot, and nothing of the last may be left.
        kept = [name for name, each in (arrival.hashes or {}).items() if earlier and earlier.hashes.get(name) == each]
        if earlier and kept and (earlier.was_whole or len(kept) < len(earlier.hashes)):
            whole = False
            failure = failure or f"It was shot again, and {printable(kept[0])} is still that of the shot before."
        if settles < (BROKEN_SETTLES if whole is False else UNSURE_SETTLES if whole is None else 1):
            return None
        if settles < BROKEN_SETTLES and not decodes(paths[-1]):
            return None
        if self._watched.has_record(contents := hash_files(paths, first=part.name.encode())):  # it was only moved
            return bool(whole)
        with self._station.admitted():
            folder = self._station.new_folder()
            if not (inputs := self._copied(part, paths, arrival, folder)):
                shutil.rmtree(folder.parent)
                return None
            if self._watched.begin(contents) > MAX_TRIES:
                failure = f"The station died {MAX_TRIES} times while inspecting {printable(part.name)}."
            self._due_s = math.inf  # its worker has a deadline of its own
            ticket = ticket._replace(signature=contents, maybe_incomplete=not whole)
            self._station.inspect(inputs, ticket, min(arrival.began_s.values()), failure)
        self._progress()
        return bool(whole)

    def _copied(self, part: Part, paths: list[Path], arrival: _Arrival, folder: Path) -> list[Path] | None:
        """None if its writer has gone on meanwhile."""
        with suppress(FileNotFoundError, PermissionError, InputError):
            inputs = [Path(shutil.copyfile(path, folder / plain_name(path.name))) for path in paths]
            return inputs if self._stat(part)[1] == arrival.stamps else None
        return None

    def _views(self, ticket: Ticket) -> int | None:
        station = self._station
        if station.settings.views or station.inspection.form == PartForm.PICTURE:
            return station.settings.views
        with suppress(InputError):
            return station.inspection.expected_views(
                station.recipes.frozen(station.recipes.get(station.recipe_for(ticket)))
            )
        return None
