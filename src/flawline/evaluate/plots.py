"""The plot of probability of detection against size."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from flawline.arrays import Array
from flawline.report.figures import LINE, PAST, save_figure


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
