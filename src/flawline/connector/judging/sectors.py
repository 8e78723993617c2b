"""A socket repeats round its axis, so its ring is round, and each sector has the colour of the others."""

from collections.abc import Iterator

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.connector.comparison.unwrapped import points_of, unwrap
from flawline.connector.judging.peers import MIN_PEERS
from flawline.connector.judging.places import Places
from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.tracing.trace import Traced
from flawline.core.finding import Finding, doubt
from flawline.vision.comparison import CELL_PX

# Under one sound simulated part in a hundred is past either.
MOST_OUT_OF_ROUND = 0.085  # radii. A tilt of 10° gives 0.015
MOST_TINT = 0.2  # a log ratio of two colours
ON_SOCKET = np.s_[:, 2:-1]  # of the cells: the floor and the housing have colours of their own


def tints(crop: Array, lens: complex, sectors: int) -> tuple[Array, Array]:
    """For each cell: how far its hue is from the nearest of the same place in the other sectors; and where it lies."""
    points = points_of(sectors, lens)[::2, ::2]
    cells = cv2.resize(unwrap(crop, points), None, fx=2 / CELL_PX, fy=2 / CELL_PX, interpolation=cv2.INTER_AREA)
    hues, rows = (cells[..., 1] + 1j * cells[..., 2])[ON_SOCKET], len(cells)
    shifts = (np.arange(1, sectors)[:, None] * (rows // sectors) + np.arange(-1, 2)).ravel()
    others = hues.take(np.arange(rows) + shifts[:, None], axis=0, mode="wrap")
    return np.abs(others - hues).min(axis=0), points[2 :: CELL_PX // 2, 2 :: CELL_PX // 2][ON_SOCKET]


def judge_sectors(traced: Traced, crop: Array, places: Places, recipe: ConnectorRecipe) -> Iterator[Finding]:
    off_round = traced.bore.out_of_round or 0
    if off_round > MOST_OUT_OF_ROUND and not recipe.roundness_limit_mm:
        oval = doubt("ring_not_round", f"The ring's radius varies by {off_round:.0%}. Is it squashed?", places.whole())
        yield oval.measured(round(off_round, 3), MOST_OUT_OF_ROUND, "radii")
    if len(traced.wires) >= MIN_PEERS:
        apart, points = tints(crop, traced.bore.lens, len(traced.wires))
        if apart.max() > MOST_TINT:
            place = places.spot(*points[apart > max(MOST_TINT, 0.7 * apart.max())])
            tinted = doubt("discoloured", "One sector has another colour than the rest: is it stained or oily?", place)
            yield tinted.measured(round(float(apart.max()), 3), MOST_TINT, "log ratio")
