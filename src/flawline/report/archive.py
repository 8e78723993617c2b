"""The archive copy: a PDF with a section to sign for each part, typeset by Typst."""

import json
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

from flawline.casting.record import CastingRecord
from flawline.core.errors import needs_extra
from flawline.core.record import Record
from flawline.report.pages import stored_file
from flawline.weld.grading.findings import past_limit
from flawline.weld.record import WeldRecord

TEMPLATE = Path(__file__).parent / "templates" / "archive.typ"
PARTS_A_FILE = 200


def _words(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_words(each)}" for key, each in value.items() if each is not None) + "}"
    return f"[{', '.join(map(_words, value))}]" if isinstance(value, list | tuple) else str(value)


def _findings(record: Record) -> dict[str, str]:
    """All of them, where the reasons name only the first and those that fail."""
    rows = {}
    if isinstance(record, CastingRecord):
        for noun, flaws in (("Flaw", record.flaws), ("Indication", record.undecided)):
            for flaw in flaws:
                zones = f"; zone {' or '.join(flaw.zones)}" if flaw.zones else ""
                outcome = "undecided" if noun == "Indication" and flaw.outcome.endswith("limit") else flaw.outcome
                rows[f"{noun} {flaw.id}"] = f"{outcome}: {flaw.particulars()}; score {flaw.score}{zones}"
    elif isinstance(record, WeldRecord):
        rows = {f"Imperfection {n}": past_limit(each) for n, each in enumerate(record.imperfections or [], 1)}
    return rows


def _section(record: Record, out: Path) -> dict[str, Any]:
    """Typst gets it as data, so a name or a tag is never read as markup."""
    own = zip(record.COLUMNS, record.summary(), strict=True)
    technique = record.identity | record.model_dump(include={"size_px", "mm_per_px", "rig"}, exclude_none=True)
    facts = {"source": record.source, "inspected": record.inspected_at.isoformat(" ")}
    facts |= {"by": f"Flawline {record.version}, {record.inspection}"}
    tables: dict[str, dict[str, Any]] = {
        "Part": facts | {name: value for name, value in own if value not in (None, "")},
        "Findings": (findings := _findings(record)),
        "Technique": technique,
        "Recipe": {name: value for name, value in record.recipe.items() if value not in (None, [])},
        "SHA-256": record.model_dump(include={"input_sha256", "model_sha256"}, exclude_none=True),
    }
    pictures = [
        {
            "caption": next((key for key in findings if name == f"flaw_{key.split()[-1]}"), name.capitalize()),
            "path": f"/{path}",
        }
        for name, path in record.files.items()
        if path.endswith((".jpg", ".png")) and name != "thumbnail" and stored_file(record, name, out)
    ]
    listed = [[title, [[key, _words(value)] for key, value in rows.items()]] for title, rows in tables.items() if rows]
    shown = record.model_dump(include={"part", "verdict", "reasons", "warnings"}, mode="json")
    return shown | {"tables": listed, "pictures": pictures}


def write_archive(records: Iterable[Record], out: Path) -> Iterator[Path]:
    """Never over an earlier copy, which may have been signed."""
    try:
        import typst
    except ModuleNotFoundError as error:
        raise needs_extra("--pdf", "pdf") from error
    names = (out / ("report.pdf" if number == 1 else f"report-{number}.pdf") for number in count(1))
    sections = (_section(record, out) for record in records)
    while some := list(islice(sections, PARTS_A_FILE)):
        pdf = typst.compile(TEMPLATE.read_bytes(), root=out, sys_inputs={"parts": json.dumps(some)})  # type: ignore[type-var]
        (path := next(name for name in names if not name.exists())).write_bytes(pdf)
        yield path
