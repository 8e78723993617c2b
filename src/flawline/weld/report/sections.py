"""A finding's cross-section: the profile, its toes, the plates' lines, and the limit. Points are x + iz, in mm.

It is drawn with OpenCV, since a long weld may have thousands.
"""

import cmath
import math
from itertools import pairwise

import cv2
import numpy as np

from flawline.arrays import Array, runs
from flawline.core.wording import quantity
from flawline.weld.grading.breaches import ON_PLATE
from flawline.weld.grading.stretches import Stretch
from flawline.weld.recipe import WeldRecipe
from flawline.weld.surface.plate import FROM_TOE_MM
from flawline.weld.surface.section import Cut
from flawline.weld.surface.unrolling import FACE, ON_FACE, PLATES

HEIGHT_PX, SIDE_PX, TOP_PX, BOTTOM_PX = 250, 14, 36, 40
PLATE_MM = 7.0  # of each plate that is shown
STRETCHES = (4, 3, 2, 1)  # of heights: the first that fits is taken
PROFILE, METAL, PLATE, TOE, LIMIT, TEXT = (
    (23, 81, 126), (221, 228, 234), (90, 99, 108), (27, 130, 60), (205, 38, 30), (28, 35, 41)
)  # fmt: skip
SHIFT, DASH_PX = 4, 7  # OpenCV draws to sixteenths of a pixel
Line = tuple[complex, complex]


class _Joint:
    """A cut, square to the weld, with toe A at 0 and toe B on the real axis."""

    def __init__(self, cut: Cut) -> None:
        self.cut, self.toes = cut, (0j, complex(cut.sine * cut.shape.width_mm))
        ways = [complex(cut.sine * way.real, way.imag) for way in cut.shape.ways()]
        self.ways = [way / abs(way) for way in ways]
        self.ups = [-1j * self.ways[0], 1j * self.ways[1]]

    def on_plate(self, side: int, out_mm: float, up_mm: float = 0.0) -> complex:
        return self.toes[side] + out_mm * self.ways[side] + up_mm * self.ups[side]

    def profile(self, plate_mm: float) -> Array:
        shown = plate_mm > FROM_TOE_MM
        a, b = (
            (toe + FROM_TOE_MM * way + self.cut.heights[plate] * up)[shown]
            for toe, way, up, plate in zip(self.toes, self.ways, self.ups, PLATES, strict=True)
        )
        return np.concatenate([a[::-1], ON_FACE * self.toes[1] + 1j * self.cut.heights[FACE], b])


def _limit_lines(joint: _Joint, code: str, limit: float, recipe: WeldRecipe) -> list[Line]:
    """Where the surface may go, and no further."""
    (a, b), width = joint.toes, joint.toes[1].real
    root = joint.cut.shape.root(recipe.joint, joint.cut.sine)
    match code:
        case "undercut":
            return [(joint.on_plate(side, -1, -limit), joint.on_plate(side, PLATE_MM, -limit)) for side in (0, 1)]
        case "excess_metal" | "convexity" | "underfill":
            level = 1j * (-limit if code == "underfill" else limit)
            return [(a + level, b + level)]
        case "misalignment":  # plate A, carried on under plate B
            steps = (recipe.designed_step_mm - limit, recipe.designed_step_mm + limit)
            return [(joint.on_plate(0, 1 - width, up), joint.on_plate(0, -width - PLATE_MM, up)) for up in steps]
        case "toe_angle":
            turn = cmath.rect(width / 6, math.radians(limit))
            return [(a, a + joint.ways[0] * turn.conjugate()), (b, b + joint.ways[1] * turn)]
        case "insufficient_throat":
            bisector = cmath.exp(1j * cmath.phase(sum(cmath.exp(1j * cmath.phase(toe - root)) for toe in (a, b))))
            middle = root + bisector * ((recipe.throat_mm or 0) - limit)
            return [(middle - 0.5j * width * bisector, middle + 0.5j * width * bisector)]
        case "asymmetry":  # across the longer leg, where its toe may lie
            short, long = sorted((a - root, b - root), key=abs)
            along = cmath.exp(1j * cmath.phase(long))
            return [(root + along * (abs(short) + limit - 1.5j), root + along * (abs(short) + limit + 1.5j))]
        case "surface_pore" | "open_gap" if limit:  # as wide as it may be, over the middle of the weld
            above = width / 2 + 1j * (np.fmax.reduce(joint.cut.heights[FACE], initial=0) + 0.5)
            return [(above - limit / 2, above + limit / 2)]
    return []


class _Canvas:
    def __init__(self, width_px: int, points: Array, level: complex) -> None:
        """`level` is the direction that is drawn horizontal."""
        self._turn = cmath.exp(-1j * cmath.phase(level))
        points = points * self._turn
        self.image = np.full((HEIGHT_PX, width_px, 3), 255, np.uint8)
        across, high = np.ptp(points.real), np.ptp(points.imag) + 0.5
        room = HEIGHT_PX - TOP_PX - BOTTOM_PX
        self.zoom = min((width_px - 2 * SIDE_PX) / across, room / high)
        self.stretch = next(each for each in STRETCHES if each == 1 or each * self.zoom * high <= room)
        self._middle = complex(*((each.min() + each.max()) / 2 for each in (points.real, points.imag)))

    def placed(self, points: object) -> Array:
        off = self.zoom * (np.asarray(points) * self._turn - self._middle)
        middle_px = (self.image.shape[1] / 2, (HEIGHT_PX + TOP_PX - BOTTOM_PX) / 2)
        return np.asarray(np.column_stack((off.real, -self.stretch * off.imag)) + middle_px)

    def line(self, pixels: Array, ink: tuple[int, int, int], thickness: int) -> None:
        cv2.polylines(self.image, [(pixels * 2**SHIFT).astype(np.int32)], False, ink, thickness, cv2.LINE_AA, SHIFT)

    def dashes(self, ends: Line, ink: tuple[int, int, int]) -> None:
        first, last = self.placed(ends)
        for dash in list(pairwise(np.linspace(first, last, 2 * int(math.dist(first, last) / DASH_PX / 2) + 2)))[::2]:
            self.line(np.array(dash), ink, 2)

    def write(self, text: str, x: int, y: int, ink: tuple[int, int, int] = TEXT) -> int:
        """Gives where the next words go."""
        cv2.putText(self.image, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.5, ink, 1, cv2.LINE_AA)
        return x + cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.5, 1)[0][0] + 16


def draw_section(stretch: Stretch, recipe: WeldRecipe, width_px: int) -> Array | None:
    """RGB. None if its worst frame has no profile."""
    if not stretch.cut:
        return None
    joint = _Joint(stretch.cut)
    if not np.isfinite(profile := joint.profile(math.inf if ON_PLATE in stretch.remark else PLATE_MM)).any():
        return None
    limits = [] if stretch.limit is None else _limit_lines(joint, stretch.code, stretch.limit, recipe)
    inwards = -joint.toes[1].real / 2
    plates = [(joint.on_plate(side, PLATE_MM), joint.on_plate(side, inwards)) for side in (0, 1)]
    seen = profile[np.isfinite(profile)]
    canvas = _Canvas(width_px, np.concatenate([seen, np.ravel(plates + limits)]), joint.ways[1] - joint.ways[0])

    floor = [[canvas.placed(seen)[end, 0], HEIGHT_PX - BOTTOM_PX + 12] for end in (-1, 0)]
    cv2.fillPoly(canvas.image, [np.vstack([canvas.placed(seen), floor]).round().astype(np.int32)], METAL)
    for line in plates:
        canvas.line(canvas.placed(line), PLATE, 1)
    for first, last in runs(np.isfinite(profile)):
        canvas.line(canvas.placed(profile[first : last + 1]), PROFILE, 2)
    for line in limits:
        canvas.dashes(line, LIMIT)
    for toe in canvas.placed(joint.toes):
        canvas.line(toe + np.array([[0, -8], [0, -26]]), TOE, 3)

    stretched = f", heights x{canvas.stretch}" * (canvas.stretch > 1)
    canvas.write(f"Cross-section of frame {stretch.frame}{stretched}", SIDE_PX, 22)
    limit = quantity(round(stretch.limit or 0, 2), "degrees" if stretch.code == "toe_angle" else "mm")
    x = SIDE_PX
    for text, ink in (
        ("profile", PROFILE),
        ("toes", TOE),
        ("plates", PLATE),
        *[(f"limit {limit}", LIMIT)] * bool(limits),
    ):
        x = canvas.write(text, x, HEIGHT_PX - 8, ink)
    right = width_px - SIDE_PX
    canvas.line(np.array([[right - 5 * canvas.zoom, 28], [right, 28]]), TEXT, 2)
    canvas.write("5 mm", right - 42, 22)
    return canvas.image
