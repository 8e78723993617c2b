"""The archive copy: a PDF with a section to sign for each part, typeset by Typst."""

import json
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path

from PIL import Image
from pydantic import JsonValue

from flawline.core.errors import needs_extra
from flawline.core.record import Record, Table
from flawline.report.pages import stored_file

TEMPLATE = Path(__file__).parent / "templates" / "archive.typ"
PARTS_A_FILE = 200


def _words(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_words(each)}" for key, each in value.items() if each is not None) + "}"
    return f"[{', '.join(map(_words, value))}]" if isinstance(value, list | tuple) else str(value)


def _pictures(record: Record, out: Path) -> Iterator[JsonValue]:
    captions = {each.picture: f"Finding {n}: {each.message}" for n, each in enumerate(record.findings, 1)}
    captions |= {
        path: name.replace("_", " ").capitalize() for name, path in record.files.items() if name != "thumbnail"
    }
    for name, caption in captions.items():
        if (path := stored_file(name, out)) and path.suffix in (".jpg", ".png"):
            with Image.open(path) as image:
                yield {"caption": caption, "path": f"/{name}", "width": image.width, "height": image.height}


def _section(record: Record, out: Path) -> JsonValue:
    """Typst gets it as data, so a name or a tag is never read as markup."""
    facts: Table = {"source": record.source, "inspected": record.inspected_at.isoformat(" ")}
    facts["by"] = f"Flawline {record.version}, {record.inspection}"
    facts["coverage"] = f"{record.coverage.share:.1%}" if record.coverage else None
    own = record.tables()
    tables: dict[str, Table] = {
        "Part": {**facts, **dict(zip(record.COLUMNS, record.summary(), strict=True))},
        "Findings": {f"Finding {n}": f"{each.outcome}: {each.message}" for n, each in enumerate(record.findings, 1)},
        **own,
        "Technique": {**record.identity, **own.get("Technique", {})},
        "Recipe": record.recipe,
        "SHA-256": record.model_dump(include={"input_sha256", "model_sha256"}),
    }
    listed: list[JsonValue] = []
    for title, table in tables.items():
        rows: list[JsonValue] = [[key, _words(value)] for key, value in table.items() if value not in (None, "", [])]
        if rows:
            listed.append([title, rows])
    shown = record.model_dump(include={"part", "verdict", "reasons", "warnings"}, mode="json")
    return shown | {"tables": listed, "pictures": list(_pictures(record, out))}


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
