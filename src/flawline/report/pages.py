"""The report's pages: one for each part, and one for the run. They need no network."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from flawline.core.inspection import AnyInspection, Inspections
from flawline.core.record import Decided, Record
from flawline.core.verdict import Verdict
from flawline.outputs.folder import ORDER_FILE, read_records
from flawline.report.html import embedded, embedded_tile, own_template, templates


class AtStation(NamedTuple):
    page: str
    """The way back to the part on the station's page."""
    decisions: Sequence[Decided]


def part_page(
    inspection: AnyInspection,
    record: Record,
    out: Path,
    own: str,
    run: str | None = None,
    station: AtStation | None = None,
) -> str:
    """`own` leads from the page to the part's folder, and `run` to that of the run that it is one of."""
    page = inspection.page()
    template = own_template(page.template) if page else templates.get_template("part.html")
    values = {"record": record, "own": own, "run": run, "station": station}
    return template.render(page.values if page else {}, embedded=partial(embedded, out), **values)


def write_part_page(inspection: AnyInspection, record: Record, out: Path, page: Path) -> None:
    folders = ((out / record.files["report"]).parent, out)
    own, run = (Path(os.path.relpath(folder, page.parent)).as_posix() for folder in folders)
    page.write_text(part_page(inspection, record, out, own, run), encoding="utf-8")


class Entry(NamedTuple):
    """As much of a record as the run's page needs, so that ten thousand parts take little memory."""

    part: str
    source: str
    verdict: Verdict
    reasons: list[str]
    defects: list[str]
    page: str
    picture: str | None

    @classmethod
    def of(cls, record: Record) -> Entry:
        reasons, picture = (
            record.sentences() or record.reasons[:1],
            record.files.get("thumbnail") or record.lead_picture(),
        )
        defects, page = record.defect_kinds(), record.files["report"]
        return cls(record.part, record.source, record.verdict, reasons, defects, page, picture)


def write_front_page(entries: list[Entry], expected: int, out: Path, inspections: Inspections) -> None:
    """One part's own report, or a gallery with the worst first."""
    ordered = sorted(entries, key=lambda entry: list(Verdict).index(entry.verdict))
    # A part's page is written before the order is known, and takes its neighbours from this script.
    order = [[entry.page, entry.part, entry.verdict, entry.defects] for entry in ordered]
    (out / ORDER_FILE).write_text(f"const parts = {json.dumps(order)};\n", encoding="utf-8")
    if len(entries) == expected == 1:
        *_, record = read_records(out, inspections)  # any before it were of the same part
        return write_part_page(inspections[record.inspection], record, out, out / "report.html")
    html = templates.get_template("run.html").stream(
        entries=ordered,
        counts=Counter(entry.verdict for entry in ordered),
        defects=Counter(defect for entry in ordered for defect in entry.defects),
        expected=expected,
        embedded_tile=partial(embedded_tile, out),
    )
    return html.dump(str(out / "report.html"), encoding="utf-8")
