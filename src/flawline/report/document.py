"""A study, as sections of sentences, a table and pictures. Its page and its PDF are made from the same sections."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from flawline.report.html import embedded, templates
from flawline.report.pdf import pictured, typeset


class Picture(NamedTuple):
    caption: str
    name: str | None
    """Under the document's folder. None if it is missing."""


class Section(NamedTuple):
    title: str
    sentences: Sequence[str] = ()
    table: Sequence[Sequence[str]] = ()
    """Its first row is the header."""
    pictures: Sequence[Picture] = ()


class Document(NamedTuple):
    title: str
    sections: list[Section]
    signers: Sequence[str] = ()

    def write_page(self, path: Path) -> Path:
        page = templates.get_template("document.html").render(document=self, embedded=partial(embedded, path.parent))
        path.write_text(page, encoding="utf-8")
        return path

    def write_pdf(self, path: Path) -> Path:
        sections: list[Any] = [
            section._asdict() | {"pictures": [pictured(*each, path.parent) for each in section.pictures]}
            for section in self.sections
        ]
        path.write_bytes(typeset("document.typ", self._asdict() | {"sections": sections}, path.parent))
        return path
