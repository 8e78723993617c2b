"""Draw joints.png: the sizes that are measured on each joint.

uv run python docs/pictures/draw_joints.py
"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from flawline.weld.simulate.seam import Flaw, Seam

INK = "#b3261e"
SEAMS = {
    "butt": Seam(width_mm=16, height_mm=2.4, flaws=(Flaw("undercut", size_mm=0.9),)),
    "fillet": Seam("fillet", height_mm=1.0, legs_mm=(11, 11)),
    "lap": Seam("lap", height_mm=0.7, legs_mm=(11, 8), edge_mm=2),
}


def size(plot, start: complex, end: complex, name: str, shift: complex) -> None:
    plot.annotate(
        "",
        (start.real, start.imag),
        (end.real, end.imag),
        arrowprops={"arrowstyle": "<->", "color": INK, "shrinkA": 0, "shrinkB": 0},
    )
    place = (start + end) / 2 + shift
    plot.text(place.real, place.imag, name, color=INK, ha="center", va="center")


figure = Figure((11, 3.2), 90, layout="constrained")
for plot, (joint, seam) in zip(figure.subplots(1, 3), SEAMS.items(), strict=True):
    x, (a, b) = np.arange(-16, 16, 0.05), map(complex, seam.toes())
    plot.fill_between(x, seam.heights(x, np.zeros(1))[0], -5, color="0.85", edgecolor="0.3")
    plot.plot([a.real, b.real], [a.imag, b.imag], "o", color="black", markersize=4)
    if joint == "butt":
        size(plot, a - 1.5j, b - 1.5j, "width", -1.2j)
        size(plot, 0j, 1j * seam.height_mm, "excess metal", 2.4j)
        plot.annotate("undercut", (9.5, -0.8), (9, 3), color=INK, arrowprops={"arrowstyle": "->", "color": INK})
    else:
        bisector = (a / abs(a) + b / abs(b)) / abs(a / abs(a) + b / abs(b))
        size(plot, 0j, a, "leg A", 2j * a / abs(a))
        size(plot, 0j, b, "leg B", -2.6j * b / abs(b))
        size(plot, 0j, seam.throat_mm * bisector, "throat", (seam.throat_mm / 2 + 3) * bisector)
        plot.text(0.5, -1.8, "root", ha="center")
    plot.set(title=joint, xlim=(-16, 16), ylim=(-5, 14), aspect="equal")
    plot.axis("off")
figure.savefig(Path(__file__).with_name("joints.png"))
