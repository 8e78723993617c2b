"""The report's pages: one for each part, and one for the run. They need no network."""

import base64
import os
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from flawline.model.record import Record
from flawline.model.verdict import Verdict
from flawline.model.words import counted, numbered
from flawline.model.work import Work
from flawline.report import casting

# For each inspection: write a part's pictures and tables into its folder, and name them.
DRAW: dict[str, Callable[[Any, Any, Path, Work], dict[str, Path]]] = {"casting": casting.draw}

_templates = Environment(
    loader=PackageLoader("flawline.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(counted=counted, numbered=numbered, casting=casting)


def write_part_page(record: Record, out: Path, page: Path) -> None:
    def embedded(name: str) -> str:
        """So that the page still shows its evidence when it is sent on alone."""
        return "data:image/jpeg;base64," + base64.b64encode((out / record.files[name]).read_bytes()).decode()

    own = Path(os.path.relpath((out / record.files["report"]).parent, page.parent)).as_posix()
    html = _templates.get_template(f"{record.inspection}.html").render(record=record, own=own, embedded=embedded)
    page.write_text(html, encoding="utf-8")


def write_run_page(records: list[Record], expected: int, out: Path) -> None:
    """A lone part's own page, or else a list of the parts with the worst first."""
    page = out / "report.html"
    if len(records) == expected == 1:
        write_part_page(records[0], out, page)
        return
    ordered = sorted(records, key=lambda record: list(Verdict).index(record.verdict))
    counts = Counter(record.verdict for record in ordered)
    html = _templates.get_template("run.html").render(records=ordered, counts=counts, expected=expected)
    page.write_text(html, encoding="utf-8")
