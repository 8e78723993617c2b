"""The tables that belong to the followed stripe: path.csv and grades.csv."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from flawline.arrays import Array


class FollowedTable:
    """Which stripe is the followed one is known only at the end, so rows are written for both, and one file is kept."""

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self._path, self._columns = path, ("frame", *columns)
        self._files = [path.with_suffix(f".{axis}.tmp").open("w", encoding="utf-8", newline="") for axis in (0, 1)]
        for file in self._files:
            file.write(",".join(self._columns) + "\n")

    def add(self, axis: int, frame: int, values: Iterable[float]) -> None:
        self._files[axis].write(f"{frame},{','.join(['' if math.isnan(each) else f'{each:.3f}' for each in values])}\n")

    def close(self, followed_axis: int | None) -> Path | None:
        """With None, neither is kept."""
        for axis, file in enumerate(self._files):
            file.close()
            if axis == followed_axis:
                Path(file.name).replace(self._path)
            Path(file.name).unlink(missing_ok=True)
        return None if followed_axis is None else self._path


def read_some(table: Path, every: int) -> Array:
    """Evenly spread rows of a table of numbers, as a structured array."""
    with table.open(encoding="utf-8") as file:
        names = next(file).strip().split(",")
        return np.atleast_1d(np.genfromtxt(islice(file, 0, None, every), delimiter=",", names=names))
