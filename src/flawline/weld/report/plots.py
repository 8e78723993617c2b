"""A weld's plots: along it, from above, a crawler's path, and a calibration's residuals."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from flawline.arrays import Array, arc_lengths
from flawline.report.figures import LINE, PAST, save_figure
from flawline.weld.record import Halt, Junction, Span, Stretch, WeldRecord
from flawline.weld.report.surface import Surface

BUCKETS, LABELLED_STOPS = 1000, 200
LOST, JUNCTION = "#d5dade", "#ffe08a"


def _envelopes(record: WeldRecord, table: Path, columns: list[str]) -> tuple[Array, Array, Array]:
    """The least and the most in each bucket of frames, so that a single frame's spike still shows."""
    size = -(-record.frames // BUCKETS)
    frames = np.arange(0, record.frames, size) + (size - 1) / 2
    least, most = np.full((2, len(frames), len(columns)), np.nan)
    with table.open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        pick = itemgetter(*map(next(rows).index, ("frame", "stripe", "state", *columns)))
        for frame, stripe, state, *cells in map(pick, rows):
            if stripe == record.followed_stripe and state == "measured":
                bucket, values = int(frame) // size, list(map(float, cells))
                least[bucket], most[bucket] = np.fmin(least[bucket], values), np.fmax(most[bucket], values)
    return frames, least.T, most.T


def _shade(
    plot: Axes, stretches: Sequence[Span | Stretch | Junction], rows: tuple[float, float], colour: str, label: str
) -> None:
    if spans := [(each.first_frame - 0.5, each.last_frame - each.first_frame + 1) for each in stretches]:
        plot.broken_barh(spans, rows, transform=plot.get_xaxis_transform(), color=colour, zorder=0, label=label)


def along_the_weld(record: WeldRecord, table: Path, surface: Surface | None, path: Path) -> Path:
    columns = ["width_px", "bulge_px", "offset_px"]
    if record.rig:
        sizes = record.stripes[record.followed_stripe or ""].sizes
        is_groove = bool(sizes) and sizes["depth_mm"].mean > sizes["height_mm"].mean
        columns = ["width_mm", "depth_mm" if is_groove else "height_mm", "offset_mm"]
        columns = ["leg_a_mm", "leg_b_mm", "throat_mm"] if "throat_mm" in sizes else columns
    figure = Figure((10, 8), 100)
    layout = {"left": 0.08, "right": 0.9, "top": 0.95, "bottom": 0.06, "hspace": 0.1}
    *plots, below = figure.subplots(4, sharex=True, height_ratios=(1, 1, 1, 2.4), gridspec_kw=layout)
    frames, least, most = _envelopes(record, table, columns)
    marked: list[tuple[str, str, Sequence[Span | Stretch]]] = [
        ("not graded", LOST, record.ungraded()) if record.has_limits() else ("not measured", LOST, record.lost),
        ("near a limit", "#fbd9a8", record.borderline),
        ("past a limit", "#f3b9b4", record.imperfections or []),
    ]
    for plot, column, low, high in zip(plots, columns, least, most, strict=True):
        plot.fill_between(frames, low, high, color=LINE, linewidth=1.3)
        plot.set_ylabel(", ".join(column.rsplit("_", 1)).replace("_", " "))
        for label, colour, stretches in marked:
            _shade(plot, stretches, (0, 1), colour, label)
        _shade(plot, record.junctions, (0.9, 0.1), JUNCTION, "junction")
    if plots[0].get_legend_handles_labels()[0]:
        plots[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False, borderaxespad=0)
    if surface:
        low, high = np.nanpercentile(surface.heights, [0.5, 99.7])
        half = (surface.frames[1] - surface.frames[0]) / 2
        extent = (-half, surface.frames[-1] + half, surface.across[-1], surface.across[0])
        image = below.imshow(
            surface.heights.T, aspect="auto", extent=extent, vmin=low, vmax=high, interpolation="nearest"
        )
        figure.colorbar(image, below.inset_axes((1.015, 0, 0.018, 1)), label=f"height, {surface.unit}")
        below.set_ylabel(f"across the weld, {surface.unit}")
    below.set(xlabel="frame", xlim=(-0.5, record.frames - 0.5))
    return save_figure(figure, path)


def weld_map(record: WeldRecord, rows: Array, path: Path) -> Path:
    """From above. `rows` are some of path.csv."""
    figure = Figure((10, 5), 100, layout="constrained")
    plot, frames, weld = figure.subplots(), rows["frame"], rows["weld_x_mm"] + 1j * rows["weld_y_mm"]
    plot.plot(rows["robot_x_mm"], rows["robot_y_mm"], color="0.55", linestyle="--", label="the robot's path")
    plot.plot(weld.real, weld.imag, ".", color=LINE, markersize=3, label="weld")
    if "crossing_x_mm" in (rows.dtype.names or ()):
        plot.plot(rows["crossing_x_mm"], rows["crossing_y_mm"], ".", color=LINE, markersize=3)
    spans = [np.searchsorted(frames, (each.first_frame, each.last_frame)) for each in record.imperfections or []]
    past = np.concatenate([[], *(weld[first : last + 1] for first, last in spans)])
    if len(past):
        plot.plot(past.real, past.imag, "o", color=PAST, markersize=5, label="past a limit")
    if record.junctions and (known := np.isfinite(weld)).any():
        places = np.interp(
            [(each.first_frame + each.last_frame) / 2 for each in record.junctions], frames[known], weld[known]
        )
        plot.plot(places.real, places.imag, "D", color=JUNCTION, markeredgecolor="black", label="junction")
    plot.set(xlabel="x, mm", ylabel="y, mm")
    plot.set_aspect("equal", "datalim")
    plot.legend()
    return save_figure(figure, path)


def steered_path(rows: Array, halts: list[Halt], path: Path) -> Path:
    """From above. `rows` are some of steering.csv."""
    figure = Figure((10, 4.5), 100, layout="constrained")
    plot = figure.subplots()
    plot.plot(rows["weld_x_mm"], rows["weld_y_mm"], ".", color="0.8", markersize=12, label="weld")
    plot.plot(rows["x_mm"], rows["y_mm"], color=LINE, label="the robot's path")
    plot.plot([each.x_mm for each in halts], [each.y_mm for each in halts], "8", color=PAST, markersize=9, label="stop")
    numbers = defaultdict(list)
    for number, halt in enumerate(halts[:LABELLED_STOPS], 1):
        numbers[round(halt.x_mm / 5) * 5, round(halt.y_mm / 5) * 5].append(str(number))
    for place, near in numbers.items():
        plot.annotate(", ".join(near), place, (0, 12), textcoords="offset points", color=PAST, ha="center")
    plot.set(xlabel="x, mm", ylabel="y, mm")
    plot.set_aspect("equal", "datalim")
    plot.legend()
    return save_figure(figure, path)


def crawler_path(welds: list[Array], robot: Array, errors_mm: Array, probe_mm: float, path: Path) -> Path:
    """A simulated crawler against the true welds. Points are x + iy."""
    figure = Figure((10, 4.2), 100, layout="constrained")
    above, along = figure.subplots(1, 2)
    for number, line in enumerate(welds):
        above.plot(line.real, line.imag, color="0.8", linewidth=9, label=None if number else "weld")
    above.plot(robot.real, robot.imag, color=LINE, label="crawler")
    above.set(xlabel="x, mm", ylabel="y, mm", title="Simulated, and steered by rendered frames alone")
    above.set_aspect("equal", "datalim")
    above.legend()
    along.plot(arc_lengths(robot), errors_mm, color=LINE)
    along.axhline(probe_mm, color=PAST, linestyle=":", label="the probe's reach")
    along.set(xlabel="travel, mm", ylabel="off the weld, mm")
    along.legend()
    return save_figure(figure, path)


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
    return save_figure(figure, path)
