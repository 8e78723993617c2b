"""The report's pages: one for each part, and one for the run. They need no network."""

import base64
import mimetypes
import os
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PackageLoader, StrictUndefined, Template

from flawline.core.inspection import AnyInspection, Inspections
from flawline.core.record import Decided, Record
from flawline.core.verdict import Verdict
from flawline.core.wording import counted, numbered
from flawline.outputs.folder import read_records

MAX_EMBEDDED_FINDINGS = 60  # the pictures of the rest are linked, or a page of many could not be mailed

_templates = Environment(
    loader=PackageLoader("flawline.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(counted=counted, numbered=numbered, max_embedded=MAX_EMBEDDED_FINDINGS)


@cache
def _own_template(path: Path) -> Template:
    """It may include the files beside it, and extend those here."""
    loader = ChoiceLoader([FileSystemLoader(path.parent), PackageLoader("flawline.report")])
    return _templates.overlay(loader=loader).get_template(path.name)


def stored_file(name: str | None, out: Path) -> Path | None:
    """If it is still there. A folder from elsewhere cannot name a file outside itself."""
    path = out / (name or "")
    return path if path.is_file() and path.resolve().is_relative_to(out.resolve()) else None


def part_page(inspection: AnyInspection, record: Record, out: Path, own: str, decisions: Sequence[Decided] = ()) -> str:
    """`own` leads from the page to the part's folder."""

    def embedded(name: str | None) -> str:
        """So that the page still shows its evidence when it is sent on alone."""
        if not (path := stored_file(name, out)):
            return "data:,"
        return f"data:{mimetypes.types_map[path.suffix]};base64,{base64.b64encode(path.read_bytes()).decode()}"

    page = inspection.page()
    template = _own_template(page.template) if page else _templates.get_template("part.html")
    return template.render(page.values if page else {}, record=record, own=own, decisions=decisions, embedded=embedded)


def write_part_page(inspection: AnyInspection, record: Record, out: Path, page: Path) -> None:
    own = Path(os.path.relpath((out / record.files["report"]).parent, page.parent)).as_posix()
    page.write_text(part_page(inspection, record, out, own), encoding="utf-8")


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
    def of(cls, record: Record) -> Entry:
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


def write_front_page(entries: list[Entry], expected: int, out: Path, inspections: Inspections) -> None:
    """One part's own report; or the parts with the worst first, as a gallery if they have pictures, else as a list."""
    if len(entries) == expected == 1:
        *_, record = read_records(out, inspections)  # any before it were of the same part
        return write_part_page(inspections[record.inspection], record, out, out / "report.html")
    ordered = sorted(entries, key=lambda entry: list(Verdict).index(entry.verdict))
    html = _templates.get_template("run.html").stream(
        entries=ordered,
        counts=Counter(entry.verdict for entry in ordered),
        defects=Counter(defect for entry in ordered for defect in entry.defects),
        is_gallery=sum(entry.picture is not None for entry in entries) > len(entries) / 2,
        expected=expected,
    )
    return html.dump(str(out / "report.html"), encoding="utf-8")
