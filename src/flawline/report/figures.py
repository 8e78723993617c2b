"""What all plots share. They are drawn by Matplotlib, without a screen."""

import warnings
from pathlib import Path

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

LINE, PAST = "#17517e", "#b3261e"


def save_figure(figure: Figure, path: Path) -> Path:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a part's name may be in a script that the font lacks
        FigureCanvasAgg(figure).print_png(path)  # type: ignore[no-untyped-call,unused-ignore]
    return path
