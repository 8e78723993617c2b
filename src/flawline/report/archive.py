"""The archive copy: a PDF with a section to sign for each part. It leaves nothing out in silence."""

from collections.abc import Iterable, Iterator
from itertools import batched, count
from pathlib import Path
from typing import Any

from flawline.core.finding import NOT_INSPECTED
from flawline.core.record import Record, Table
from flawline.core.wording import heading, in_words, settings_in_words
from flawline.report.pdf import pictured, typeset

PARTS_A_FILE = 200


def _tables(record: Record) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    facts: Table = {"source": record.source, "inspected": record.inspected_at.isoformat(" ")}
    facts["by"] = f"Flawline {record.version}, {record.inspection}"
    facts["coverage"] = f"{record.coverage.share:.1%}" if record.coverage else None
    own = record.tables()
    tables: dict[str, Table] = {
        **own,
        "Part": {**facts, **dict(zip(record.COLUMNS, record.summary(), strict=True))},
        "Technique": {**record.identity, **own.get("Technique", {}), "recipe": settings_in_words(record.recipe)},
        "SHA-256": {"input": record.input_sha256, "model": record.model_sha256},
    }
    for title, table in tables.items():
        if rows := [(heading(key), in_words(value)) for key, value in table.items() if value not in (None, "", [])]:
            yield title, rows


def _section(record: Record, out: Path) -> dict[str, Any]:
    findings = [
        {
            **each.model_dump(include={"outcome", "message"}, mode="json"),
            **dict(zip(("value", "limit"), each.figures(), strict=True)),
            "title": each.title,
            "picture": pictured("", each.picture, out) if each.place else None,
        }
        for each in record.findings
        if each.code != NOT_INSPECTED
    ]
    others = {
        name: path for name, path in record.files.items() if path.endswith((".jpg", ".png")) and name != "thumbnail"
    }
    return record.model_dump(include={"part", "verdict", "warnings"}, mode="json") | {
        "reasons": record.reasons,
        "lead": pictured("", lead, out) if (lead := record.lead_picture()) else None,
        "findings": findings,
        "pictures": [pictured(heading(name), path, out) for name, path in others.items() if path != lead],
        "tables": list(_tables(record)),
    }


def write_archive(records: Iterable[Record], out: Path) -> Iterator[Path]:
    """Never over an earlier copy, which may have been signed."""
    names = (out / ("report.pdf" if number == 1 else f"report-{number}.pdf") for number in count(1))
    for some in batched((_section(record, out) for record in records), PARTS_A_FILE, strict=False):
        pdf = typeset("archive.typ", list(some), out)
        (path := next(name for name in names if not name.exists())).write_bytes(pdf)
        yield path
