"""Labelled boxes round flaws, and the table that holds them."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from flawline.casting.record import Flaw, Sighting
from flawline.core.labels import LabelRow, defect_in
from flawline.sources.tables.rows import read_rows

MARGIN_PX = 3


class Box(NamedTuple):
    view: int
    x0: float
    y0: float
    x1: float
    y1: float
    flaw: str = ""
    """The same name in every view of one physical flaw; may be empty."""

    def holds(self, x: float, y: float) -> bool:
        return self.x0 - MARGIN_PX <= x <= self.x1 + MARGIN_PX and self.y0 - MARGIN_PX <= y <= self.y1 + MARGIN_PX

    def middle(self) -> tuple[float, float]:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    def side_px(self) -> float:
        return max(self.x1 - self.x0, self.y1 - self.y0, 1)


def hit_by(sighting: Sighting, boxes: Sequence[Box]) -> list[int]:
    """The numbers of the boxes that hold its centre."""
    return [n for n, box in enumerate(boxes) if box.view == sighting.view and box.holds(sighting.x_px, sighting.y_px)]


def is_among(flaw: Flaw, boxes: Sequence[Box]) -> bool:
    """A third of its sightings or more lie in them."""
    return 3 * sum(bool(hit_by(each, boxes)) for each in flaw.sightings) >= len(flaw.sightings)


COLUMNS = Box._fields[:5]


def write_boxes(path: Path, boxes: Iterable[Box]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ((box.view, *(round(value, 1) for value in box[1:5]), box.flaw) for box in boxes)
        csv.writer(file).writerows([Box._fields, *rows])


def box_of(row: LabelRow) -> Box:
    x0, y0, x1, y1 = map(row.number, COLUMNS[1:])
    if x1 < x0 or y1 < y0:
        raise row.error("the box must run from its top left (x0, y0) to its bottom right (x1, y1)")
    return Box(row.whole("view"), x0, y0, x1, y1, row.text("flaw"))


def boxed(rows: Iterable[LabelRow], decision: str = "confirmed") -> list[LabelRow]:
    """The rows with a box round a flaw; or, for "struck", round what was reported as one and is none."""
    chosen = []
    for row in rows:
        if (own := row.text("decision").lower() or "confirmed") not in ("confirmed", "struck"):
            raise row.error(f"decision is {own!r}. Use confirmed or struck")
        if own == decision and defect_in(row, "view"):
            chosen.append(row)
    return chosen


def read_boxes(path: Path) -> list[Box]:
    return [box_of(row) for row in boxed(read_rows(path, COLUMNS))]
