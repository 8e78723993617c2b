"""Typst makes the PDFs. It gets what it sets as data, so a name or a tag is never read as markup."""

import json
from pathlib import Path

from pydantic import JsonValue

from flawline.core.errors import needs_extra
from flawline.report.images import read_picture

TEMPLATES = Path(__file__).parent / "templates"


def pictured(caption: str, name: str | None, folder: Path) -> JsonValue:
    """For the templates' `picture`. One that is missing or damaged has no path, and is said to be so."""
    if (image := read_picture(name, folder)) is None:
        return {"caption": caption, "path": None}
    return {"caption": caption, "path": f"/{name}", "width": image.shape[1]}


def typeset(template: str, values: JsonValue, folder: Path) -> bytes:
    """The pictures lie under `folder`."""
    try:
        import typst
    except ModuleNotFoundError as error:
        raise needs_extra("A PDF", "pdf") from error
    source = b"".join((TEMPLATES / name).read_bytes() for name in ("common.typ", template))
    return typst.compile(source, root=folder, sys_inputs={"values": json.dumps(values)})  # type: ignore[type-var]
