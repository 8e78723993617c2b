"""A casting's pictures and tables."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.casting.quality.captions import detector_range
from flawline.casting.record import CastingRecord, Flaw, Sighting
from flawline.core.context import Threads
from flawline.outputs.tables import append_rows
from flawline.report.images import save_jpeg, to_bytes

CROPS = 6  # a flaw
TILE_PX, GAP_PX = 120, 4
LONGEST_VIEW_PX = 1600


def cropped_sightings(flaw: Flaw, record: CastingRecord) -> list[Sighting]:
    """The sightings that get a crop, spread evenly along the track."""
    # A track that runs on from the last view to the first starts after its longest gap.
    gaps = np.diff([each.view for each in flaw.sightings], prepend=flaw.sightings[-1].view - len(record.view_names))
    start = int(gaps.argmax()) if record.full_turn else 0
    ordered = flaw.sightings[start:] + flaw.sightings[:start]
    return [ordered[round(pick)] for pick in np.linspace(0, len(ordered) - 1, min(CROPS, len(ordered)))]


def _tiles(view: Array, sighting: Sighting, length_px: float) -> Array:
    """The crop with its contrast stretched and, under it, with the surrounding structure taken away."""
    reach = max(20.0, 1.5 * length_px)
    scale = 2 * reach / TILE_PX
    place = np.array([[scale, 0, sighting.x_px - reach], [0, scale, sighting.y_px - reach]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(view, place, (TILE_PX, TILE_PX), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    crop = crop.astype(np.float32)
    # The range comes from the flaw's own neighbourhood, or air at the crop's edge would take all the greys.
    middle = np.s_[TILE_PX // 3 : -TILE_PX // 3, TILE_PX // 3 : -TILE_PX // 3]
    low, high = np.percentile(crop[middle], [2, 99])
    stretched = to_bytes(crop, low - 0.35 * (high - low), high + 0.35 * (high - low))
    # A median follows steps and ramps, but not a spot smaller than its window.
    smooth = cv2.GaussianBlur(stretched, (0, 0), max(length_px / scale / 10, 1.0))
    detail = smooth.astype(np.float32) - cv2.medianBlur(smooth, 2 * int(0.9 * length_px / scale) + 3)
    span = max(float(np.abs(detail[middle]).max()), 4.0)
    x, y = place[:, 2:] + scale * np.arange(TILE_PX)
    inside = ((x >= -0.5) & (x <= view.shape[1] - 0.5)) & ((y >= -0.5) & (y <= view.shape[0] - 0.5))[:, None]
    gap = np.full((GAP_PX, TILE_PX), 255, np.uint8)
    return np.vstack([stretched * inside, gap, to_bytes(detail, -0.8 * span, span) * inside])


def _locator(view: Array, sighting: Sighting) -> Array:
    """The whole view in a square of two tiles a side, with a ring round the flaw."""
    side = 2 * TILE_PX + GAP_PX
    zoom = side / max(view.shape)
    small = cv2.resize(view, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    small = to_bytes(small, float(small.min()), float(small.max()))
    for ink, thickness in ((0, 4), (255, 2)):
        cv2.circle(
            small, (round(sighting.x_px * zoom), round(sighting.y_px * zoom)), 11, (ink,), thickness, cv2.LINE_AA
        )
    return np.pad(
        small, [((side - length) // 2, (side - length + 1) // 2) for length in small.shape], constant_values=255
    )


def _sheet(flaw: Flaw, record: CastingRecord, views: list[Array]) -> Array:
    sightings = cropped_sightings(flaw, record)
    middle = sightings[len(sightings) // 2]
    tiles = [_locator(views[middle.view], middle), *(_tiles(views[s.view], s, flaw.length_px) for s in sightings)]
    return np.hstack([np.pad(tile, ((0, 0), (GAP_PX // 2, GAP_PX // 2)), constant_values=255) for tile in tiles])


def write_files(
    record: CastingRecord, images: list[Array], maps: dict[str, Callable[[], Array]], folder: Path, threads: Threads
) -> dict[str, Path]:
    black, white = 0, 255
    if images[0].dtype != np.uint8:
        black, white = np.percentile([each[::8, ::8] for each in images], [0, 99.9]).clip(*detector_range(images))
    shrink = min(LONGEST_VIEW_PX / max(images[0].shape), 1)
    size = [max(round(side * shrink), 1) for side in images[0].shape[::-1]]

    def save_view(view: int) -> Path:
        small = cv2.resize(images[view], size, interpolation=cv2.INTER_AREA)
        return save_jpeg(folder / f"view-{view}.jpg", to_bytes(small, black, white))

    def save_sheet(flaw: Flaw) -> tuple[str, Path]:
        return f"flaw_{flaw.id}", save_jpeg(folder / f"flaw-{flaw.id}.jpg", _sheet(flaw, record, images))

    threads.map("Saving views", save_view, range(len(images)))
    sheets = dict(threads.map("Drawing flaws", save_sheet, record.flaws + record.undecided))

    table = folder / "sightings.csv"
    header = ["flaw", "outcome", "score", "view", "view_name", "x_px", "y_px", "x0_px", "y0_px", "x1_px", "y1_px"]
    rows = [
        [flaw.id, outcome, flaw.score, each.view, record.view_names[each.view], each.x_px, each.y_px, *each.box_px]
        for outcome, flaws in (("flaw", record.flaws), ("undecided", record.undecided))
        for flaw in flaws
        for each in flaw.sightings
    ]
    append_rows(table, [header, *rows])
    fields = ["id", "kind", "score", "length_px", "length_mm", "contrast", "contrast_to_noise", "outcome"]
    listed = [
        [*(getattr(flaw, name) for name in fields), "; ".join(flaw.zones), flaw.area_px, flaw.area_mm2]
        for flaw in record.flaws
    ]
    append_rows(folder / "flaws.csv", [[*fields, "zones", "area_px", "area_mm2"], *listed], encoding="utf-8-sig")
    sheets |= {name: save_jpeg(folder / f"{name.replace('_', '-')}.jpg", draw()) for name, draw in maps.items()}
    return {"sightings": table, "flaws": folder / "flaws.csv", **sheets}
