"""Views with a map laid over them: what was seen, and what differs from the taught part."""

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.casting.quality.coverage import Seen
from flawline.report.images import Layer, heat_layers, tinted

TILE_PX, COLUMNS, MOST_TILES = 320, 3, 6
BLACK, NOISY, WHITE = (30, 110, 255), (255, 150, 0), (200, 225, 255)


def _tile(thumbnail: Array, view: int, layers: list[Layer]) -> Array:
    size = [max(round(side * TILE_PX / max(thumbnail.shape)), 1) for side in thumbnail.shape[::-1]]
    tile = 255 * np.dstack([np.clip(cv2.resize(thumbnail, size), 0, 1) ** 0.7] * 3)
    drawn = np.pad(tinted(tile, layers), ((20, 2), (2, 2), (0, 0)), constant_values=255)
    return cv2.putText(drawn, f"view {view}", (2, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (40, 40, 40), 1, cv2.LINE_AA)


def _sheet(tiles: list[Array]) -> Array:
    tiles += [np.full_like(tiles[0], 255)] * (-len(tiles) % COLUMNS if len(tiles) > COLUMNS else 0)
    return np.vstack([np.hstack(tiles[first : first + COLUMNS]) for first in range(0, len(tiles), COLUMNS)])


def coverage_map(thumbnails: list[Array], seen: Seen) -> Array:
    """Of a few views, spread over the sequence."""
    unseen, tiles = seen.is_metal & ~seen.is_seen(), []
    for view in np.unique(np.linspace(0, len(thumbnails) - 1, MOST_TILES).round().astype(int)).tolist():
        layers = [(unseen[view] & seen.is_black[view], BLACK), (unseen[view] & ~seen.is_black[view], NOISY)]
        tiles.append(_tile(thumbnails[view], view, [*layers, (seen.is_white[view], WHITE)]))
    return _sheet(tiles)


def heat_map(thumbnails: list[Array], heat: list[Array]) -> Array:
    """Of the views that deviate most."""
    views = sorted(np.argsort([-each.max() for each in heat], kind="stable")[:MOST_TILES].tolist())
    return _sheet([_tile(thumbnails[view], view, heat_layers(heat[view])) for view in views])
