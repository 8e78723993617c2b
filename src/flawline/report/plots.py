"""Plots, by Matplotlib without a screen."""

import csv
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from flawline.model.arrays import Array
from flawline.report.weld_surface import Surface
from flawline.weld.record import WeldRecord

BUCKETS = 1000
LINE, LOST, JUNCTION = "#17517e", "#f3b9b4", "#ffe08a"


def _envelopes(record: WeldRecord, table: Path, columns: list[str]) -> tuple[Array, Array, Array]:
    """The least and the most in each bucket of frames, so that a single frame's spike still shows."""
    size = -(-record.frames // BUCKETS)
    frames = np.arange(0, record.frames, size) + (size - 1) / 2
    least, most = np.full((2, len(frames), len(columns)), np.nan)
    with table.open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        places = list(map(next(rows).index, columns))
        for row in rows:
            if row[2] == record.followed_stripe and row[3] == "measured":
                bucket, values = int(row[0]) // size, [float(row[place]) for place in places]
                least[bucket], most[bucket] = np.fmin(least[bucket], values), np.fmax(most[bucket], values)
    return frames, least.T, most.T


def along_the_weld(record: WeldRecord, table: Path, surface: Surface | None, path: Path) -> Path:
    columns = ["width_px", "bulge_px", "offset_px"]
    if record.rig:
        sizes = record.stripes[record.followed_stripe or ""].sizes
        is_groove = bool(sizes) and sizes["depth_mm"].mean > sizes["height_mm"].mean
        columns = ["width_mm", "depth_mm" if is_groove else "height_mm", "offset_mm"]
    figure = Figure((10, 8), 100)
    layout = {"left": 0.08, "right": 0.9, "top": 0.95, "bottom": 0.06, "hspace": 0.1}
    *plots, below = figure.subplots(4, sharex=True, height_ratios=(1, 1, 1, 2.4), gridspec_kw=layout)
    frames, least, most = _envelopes(record, table, columns)
    for plot, column, low, high in zip(plots, columns, least, most, strict=True):
        plot.fill_between(frames, low, high, color=LINE, linewidth=1.3)
        plot.set_ylabel(column.replace("_", ", "))
        for label, colour, stretches in (("not measured", LOST, record.lost), ("junction", JUNCTION, record.junctions)):
            spans = [(each.first_frame - 0.5, each.last_frame - each.first_frame + 1) for each in stretches]
            plot.broken_barh(spans, (0, 1), transform=plot.get_xaxis_transform(), color=colour, zorder=0, label=label)
    plots[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, borderaxespad=0)
    if surface:
        low, high = np.nanpercentile(surface.heights, [0.5, 99.7])
        half = (surface.frames[1] - surface.frames[0]) / 2
        extent = (-half, surface.frames[-1] + half, surface.across[-1], surface.across[0])
        image = below.imshow(
            surface.heights.T, aspect="auto", extent=extent, vmin=low, vmax=high, interpolation="nearest"
        )
        figure.colorbar(image, below.inset_axes((1.015, 0, 0.018, 1)), label=f"above the plate, {surface.unit}")
        below.set_ylabel(f"across the weld, {surface.unit}")
    below.set(xlabel="frame", xlim=(-0.5, record.frames - 0.5))
    FigureCanvasAgg(figure).print_png(path)  # type: ignore[no-untyped-call,unused-ignore]
    return path


def calibration_residuals(corners_px: list[Array], planes_mm: dict[str, list[Array]], path: Path) -> Path:
    """Each picture's corner errors, and for each plane each picture's (place along the stripe, distance from it)."""
    figure = Figure((5 * (1 + len(planes_mm)), 4.6), 100, layout="constrained")
    first, *others = figure.subplots(1, 1 + len(planes_mm))
    for errors in corners_px:
        first.scatter(errors[:, 0], errors[:, 1], s=6)
    first.set(title="Corners: found less modelled", xlabel="x, px", ylabel="y, px", aspect="equal")
    for plot, (name, pictures) in zip(others, planes_mm.items(), strict=True):
        for residuals in pictures:
            plot.scatter(residuals[:, 0], residuals[:, 1], s=3)
        plot.set(title=f"The {name} stripe, a colour a picture", xlabel="along it, px", ylabel="off the plane, mm")
    FigureCanvasAgg(figure).print_png(path)  # type: ignore[no-untyped-call,unused-ignore]
    return path
