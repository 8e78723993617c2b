"""The report's pages: one for each part, and one for the run. They need no network."""

import base64
import mimetypes
import os
from collections import Counter
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from jinja2 import Environment, PackageLoader, StrictUndefined

from flawline.core.recipe import Recipe
from flawline.core.record import Record
from flawline.core.verdict import Verdict
from flawline.core.wording import counted, numbered
from flawline.outputs.folder import read_records
from flawline.vision.threads import Threads


class Pictures(Protocol):
    """Each inspection's module here has a class of this name, which writes a part's pictures and tables."""

    add: Callable[..., None]

    def close(self) -> None:
        """The evidence has ended, or the inspection has failed."""

    def finish(self, record: Any) -> dict[str, Path]:
        """Write the rest, and name the files."""


def pictures_for(inspection: str, folder: Path, recipe: Recipe, threads: Threads) -> Pictures:
    pictures: Pictures = import_module(f"flawline.report.{inspection}").Pictures(folder, recipe, threads)
    return pictures


_templates = Environment(
    loader=PackageLoader("flawline.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(counted=counted, numbered=numbered)


def stored_file(record: Record, name: str, out: Path) -> Path | None:
    """If it is still there. A folder from elsewhere cannot name a file outside itself."""
    path = out / record.files.get(name, "")
    return path if path.is_file() and path.resolve().is_relative_to(out.resolve()) else None


def part_page(record: Record, out: Path, own: str) -> str:
    """`own` leads from the page to the part's folder."""

    def embedded(name: str) -> str:
        """So that the page still shows its evidence when it is sent on alone."""
        if not (path := stored_file(record, name, out)):
            return "data:,"
        return f"data:{mimetypes.types_map[path.suffix]};base64,{base64.b64encode(path.read_bytes()).decode()}"

    return _templates.get_template(f"{record.inspection}.html").render(
        record=record,
        own=own,
        embedded=embedded,
        drawn=import_module(f"flawline.report.{record.inspection}"),
    )


def write_part_page(record: Record, out: Path, page: Path) -> None:
    own = Path(os.path.relpath((out / record.files["report"]).parent, page.parent)).as_posix()
    page.write_text(part_page(record, out, own), encoding="utf-8")


class Entry(NamedTuple):
    """As much of a record as the run's page needs, so that ten thousand parts take little memory."""

    part: str
    source: str
    verdict: Verdict
    reason: str
    defects: list[str]
    page: str
    picture: str | None

    @classmethod
    def of(cls, record: Record) -> "Entry":
        defects, files = record.defect_kinds(), record.files
        return cls(
            record.part,
            record.source,
            record.verdict,
            record.reasons[0],
            defects,
            files["report"],
            files.get("thumbnail"),
        )


def write_front_page(entries: list[Entry], expected: int, out: Path) -> None:
    """One part's own report; or the parts with the worst first, as a gallery if they have pictures, else as a list."""
    if len(entries) == expected == 1:
        return write_part_page(next(read_records(out)), out, out / "report.html")
    ordered = sorted(entries, key=lambda entry: list(Verdict).index(entry.verdict))
    html = _templates.get_template("run.html").stream(
        entries=ordered,
        counts=Counter(entry.verdict for entry in ordered),
        defects=Counter(defect for entry in ordered for defect in entry.defects),
        is_gallery=sum(entry.picture is not None for entry in entries) > len(entries) / 2,
        expected=expected,
    )
    return html.dump(str(out / "report.html"), encoding="utf-8")
