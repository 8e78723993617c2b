"""The plots of probability of detection against size, and of a gauge's readings."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from flawline.arrays import Array
from flawline.report.figures import LINE, PAST, save_figure

MOST_NAMED, LONGEST_NAME = 30, 14


def detection_curve(
    sizes: Array, hits: Array, curve: Callable[[Array], Array] | None, marks: dict[str, float], unit: str, path: Path
) -> Path:
    figure = Figure((7, 4.5), 110, layout="constrained")
    plot = figure.subplots()
    plot.plot(sizes, hits, "|", color=LINE, markersize=12, label="a flaw, found or missed")
    if curve:
        shown = np.geomspace(0.8 * sizes.min(), 1.2 * max([sizes.max(), *marks.values()]), 200)
        plot.plot(shown, curve(shown), color=LINE, label="logistic fit")
    for (name, size), style in zip(marks.items(), ("--", ":"), strict=False):
        plot.axvline(size, color=PAST, linestyle=style, label=f"{name}: {size:.3g}")
    plot.axhline(0.9, color="0.7", linewidth=0.8)
    plot.set(xlabel=f"size, {unit}", ylabel="probability of detection", ylim=(-0.05, 1.05))
    plot.legend(loc="center right")
    return save_figure(figure, path)


def readings_by_specimen(measures: dict[str, dict[str, list[list[float]]]], appraisers: list[str], path: Path) -> Path:
    """A plot for each measure. Its readings are by specimen, and by appraiser."""
    figure = Figure((9, 0.6 + 2.0 * len(measures)), 110, layout="constrained")
    for plot, (name, specimens) in zip(
        figure.subplots(len(measures), squeeze=False).flat, measures.items(), strict=True
    ):
        for number, appraiser in enumerate(appraisers):
            aside = 0.5 * (number + 0.5) / len(appraisers) - 0.25
            points = [(at + aside, value) for at, cells in enumerate(specimens.values()) for value in cells[number]]
            plot.plot(*np.transpose(points), "o", markersize=4, alpha=0.7, label=_plain(appraiser))
        named = list(enumerate(specimens))[:: len(specimens) // MOST_NAMED + 1]
        plot.set_xticks([at for at, _ in named], [_plain(each) for _, each in named], rotation=30, ha="right", size=7)
        plot.set_title(name, loc="left", size=10)
    if len(appraisers) > 1:
        figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=6)
    return save_figure(figure, path)


def _plain(name: str) -> str:
    """Matplotlib would read dollars as mathematics."""
    return name[-LONGEST_NAME:].replace("$", r"\$")
