"""Labelled boxes round flaws, and the table that holds them."""

import csv
import io
import math
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from flawline.model.errors import InputError
from flawline.model.files import read_text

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


COLUMNS = Box._fields[:5]


def write_boxes(path: Path, boxes: Iterable[Box]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ((box.view, *(round(value, 1) for value in box[1:5]), box.flaw) for box in boxes)
        csv.writer(file).writerows([Box._fields, *rows])


def _header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The header's line, delimiter and names. Spreadsheets put titles above it and pick their own delimiter."""
    for number, line in enumerate(lines[:50]):
        for delimiter in ",;\t":
            names = [name.strip().lower() for name in next(csv.reader([line], delimiter=delimiter), [])]
            if set(COLUMNS) <= set(names):
                if twice := [name for name in Box._fields if names.count(name) > 1]:
                    raise InputError(f"{path}, line {number + 1}: the column {twice[0]} stands twice.")
                return number, delimiter, names
    raise InputError(f"{path} has no header with the columns {', '.join(COLUMNS)}.")


def _box(cells: dict[str, str], delimiter: str) -> Box:
    values = []
    for name in COLUMNS:
        text = cells.get(name, "").strip()
        try:
            values.append(float(text if delimiter == "," else text.replace(",", ".")))
        except ValueError:
            values.append(math.nan)
        if not math.isfinite(values[-1]):
            raise ValueError(f"{name} is {text!r}, which is not a number")
    view, x0, y0, x1, y1 = values
    if x1 < x0 or y1 < y0:
        raise ValueError("the box must run from its top left (x0, y0) to its bottom right (x1, y1)")
    if view < 0 or not view.is_integer():
        raise ValueError(f"view is {view:g}, and must be a whole number from 0")
    return Box(int(view), x0, y0, x1, y1, cells.get("flaw", "").strip())


def read_boxes(path: Path) -> list[Box]:
    lines = io.StringIO(read_text(path)).readlines()
    try:
        header, delimiter, names = _header(path, lines)
        reader = csv.reader(lines[header + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
        boxes = []
        for row in reader:
            try:
                if any(cell.strip() for cell in row[len(names) :]):
                    raise ValueError("it has more cells than the header")
                if any(cell.strip() for cell in row):
                    boxes.append(_box(dict(zip(names, row, strict=False)), delimiter))
            except ValueError as error:
                raise InputError(f"{path}, line {header + 1 + reader.line_num}: {error}.") from error
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV table: {error}.") from error
    return boxes
