"""A socket repeats round its axis, so its ring is round, and each sector looks like the others."""

from collections.abc import Iterator

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.connector.comparison.unwrapped import COLUMNS, points_of, unwrap
from flawline.connector.judging.peers import MIN_PEERS
from flawline.connector.judging.places import Places
from flawline.connector.locating.circle import look_up
from flawline.connector.locating.pose import CROP_MIDDLE, CROP_RING_PX, CROP_SIDE
from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.tracing.trace import Traced
from flawline.core.finding import Finding, doubt
from flawline.vision.comparison import CELL_PX

# Under one sound simulated part in a hundred is past any of these.
MOST_OUT_OF_ROUND = 0.085  # radii. A tilt of 10° gives 0.015
MOST_TINT = 0.2  # a log ratio of two colours
MOST_DARK_LINE = 0.3  # a log ratio of the wall and the line
ON_WALL = np.s_[:, 2:6]
ON_SOCKET = np.s_[:, 2:-1]  # of the cells: the floor and the housing have colours of their own
SAMPLES = CELL_PX // 2  # along a cell's side
THIN = np.ones((5, 5), np.uint8)  # a line is what this does not fit into, in the crop
BORE = slice(CROP_SIDE // 4, -CROP_SIDE // 4)
DIM = 0.1  # of the bore's light: what is darker is mostly noise


def _in_other_sectors(cells: Array, sectors: int) -> Array:
    """(places, rows, columns): for each cell, the same place and those beside it in each other sector."""
    shifts = (np.arange(1, sectors)[:, None] * (len(cells) // sectors) + np.arange(-1, 2)).ravel()
    return cells.take(np.arange(len(cells)) + shifts[:, None], axis=0, mode="wrap")


def tints(crop: Array, points: Array, sectors: int) -> Array:
    """For each cell: how far its hue is from the nearest of the same place in the other sectors."""
    cells = cv2.resize(unwrap(crop, points), None, fx=1 / SAMPLES, fy=1 / SAMPLES, interpolation=cv2.INTER_AREA)
    hues = (cells[..., 1] + 1j * cells[..., 2])[ON_SOCKET]
    return np.asarray(np.abs(_in_other_sectors(hues, sectors) - hues).min(axis=0))


def dark_lines(crop: Array, points: Array, sectors: int) -> Array:
    """For each cell of the wall: by how much a thin line in it is darker than any in the same place of another sector.

    The net takes one that runs down the wall for a wire's shadow, but every wire casts one.
    """
    grey = np.maximum(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), 0, dtype=np.float32)
    light = cv2.log(grey + np.float32(DIM * cv2.mean(grey[BORE, BORE])[0] + 1e-12))
    lines = cv2.dilate(cv2.morphologyEx(light, cv2.MORPH_BLACKHAT, THIN), np.ones((3, 3), np.uint8))
    darkness = look_up(lines, CROP_MIDDLE + CROP_RING_PX * points).reshape(-1, SAMPLES, COLUMNS // CELL_PX, SAMPLES)
    cells = darkness.max(axis=1).mean(axis=2)[ON_WALL]
    return np.asarray(np.maximum(cells - _in_other_sectors(cells, sectors).max(axis=0), 0))


def judge_sectors(traced: Traced, crop: Array, places: Places, recipe: ConnectorRecipe) -> Iterator[Finding]:
    off_round = traced.bore.out_of_round or 0
    if off_round > MOST_OUT_OF_ROUND and not recipe.roundness_limit_mm:
        oval = doubt("ring_not_round", f"The ring's radius varies by {off_round:.0%}. Is it squashed?", places.whole())
        yield oval.measured(round(off_round, 3), MOST_OUT_OF_ROUND, "radii")
    if (sectors := len(traced.wires)) < MIN_PEERS:
        return
    points = points_of(sectors, traced.bore.lens)[::2, ::2]
    middles = points[SAMPLES // 2 :: SAMPLES, SAMPLES // 2 :: SAMPLES]
    if (apart := tints(crop, points, sectors)).max() > MOST_TINT:
        place = places.spot(*middles[ON_SOCKET][apart > max(MOST_TINT, 0.7 * apart.max())])
        tinted = doubt("discoloured", "One sector has another colour than the rest: is it stained or oily?", place)
        yield tinted.measured(round(float(apart.max()), 3), MOST_TINT, "log ratio")
    darker = dark_lines(crop, points, sectors)
    down_the_wall = np.maximum(darker, np.roll(darker, 1, axis=0)).mean(axis=1)  # it may slant into the next row
    if down_the_wall.max() > MOST_DARK_LINE:
        place = places.spot(*middles[ON_WALL][darker > 0.5 * darker.max()])
        fibre = doubt("dark_line", "One sector has a dark line that the rest lack: is it a fibre or a scratch?", place)
        yield fibre.measured(round(float(down_the_wall.max()), 3), MOST_DARK_LINE, "log ratio")
