"""A line scanner's table of x_mm (across), y_mm (along) and z_mm (up) becomes height profiles."""

import math
from array import array
from pathlib import Path
from typing import NamedTuple

import numpy as np

from flawline.arrays import Array
from flawline.core.errors import InputError
from flawline.sources.tables.rows import read_rows

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".txt"})
# With what stands in a row of units under the header.
NOT_MEASURED = frozenset(
    {"", "mm", "[mm]", "(mm)", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "invalid", "inf", "-inf", "-", "--"}
)
MARKER_MM = 60.0  # a height this far from all the rest stands for a missing point, as do these when they stand apart
MARKERS = (0, 32.767, 32.768, 99, 99.9, 99.99, 99.999, 99.9999, 100)
MIN_POINTS = 20


class Heights(NamedTuple):
    y_mm: float
    x_mm: Array
    z_mm: Array


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES


def _without_markers(z: Array) -> Array:
    """Scanners write such as -999.999, -32.768 or 0 where they saw nothing."""
    values, counts = np.unique(z[np.isfinite(z)], return_counts=True)
    if len(values) < 3:
        return z
    for value, count, nearest in ((values[0], counts[0], values[1]), (values[-1], counts[-1], values[-2])):
        gap = abs(value - nearest)
        if gap > MARKER_MM or (count > 2 and gap > 1 and abs(value) in MARKERS):
            return _without_markers(np.where(z == value, np.nan, z))
    return z


def read_heights(path: Path) -> list[Heights]:
    """In order along the weld. Rows of one y_mm are one profile; one without enough points has none."""
    numbers = array("d")
    for row in read_rows(path, ["x_mm", "y_mm", "z_mm"]):
        if row.text("z_mm").lower() not in NOT_MEASURED and row.text("x_mm").lower() not in NOT_MEASURED:
            numbers.extend((row.number("x_mm"), row.number("y_mm"), row.number("z_mm")))
        elif row.text("y_mm").lower() not in NOT_MEASURED:
            numbers.extend((0.0, row.number("y_mm"), math.nan))
    x, y, z_mm = np.reshape(numbers, (-1, 3)).T
    z_mm = _without_markers(z_mm)
    order = np.lexsort((x, y))
    groups = np.split(order, 1 + np.flatnonzero(np.diff(y[order])))
    if np.median([len(group) for group in groups]) < MIN_POINTS:
        raise InputError(f"{path} holds no profiles: each needs {MIN_POINTS} rows or more with the same y_mm.")
    seen = [group[np.isfinite(z_mm[group])] for group in groups]
    seen = [own if len(own) >= MIN_POINTS else own[:0] for own in seen]
    if not any(map(len, seen)):
        raise InputError(f"{path} holds no profile with {MIN_POINTS} measured points.")
    return [Heights(float(y[group[0]]), x[own], z_mm[own]) for group, own in zip(groups, seen, strict=True)]
