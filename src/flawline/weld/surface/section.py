"""One cross-section's sizes, from its unrolled profile and those of its neighbours."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from flawline.arrays import Array, longest_run, runs
from flawline.weld.candidates.plates import throat
from flawline.weld.grading.limits import Joint
from flawline.weld.surface.misalignment import UNDERCUT_MM
from flawline.weld.surface.plate import PITCH_MM
from flawline.weld.surface.unrolling import FACE, FACE_COLUMNS, ON_FACE, PLATES, Unrolled

AT_TOE_MM = 1.5  # a dip that begins this near a toe is its undercut
INSIDE_TOE_MM = 1.0  # and may reach this far inside it, for a toe is not placed exactly
GROOVE_MM = 2.5  # an underfill that is deeper is an open groove or a gap
ALONE = 4.0  # a single frame's depth counts, less this many times its noise
STEP_LIKE = 0.7  # a flank that gains this share of the height in one span may be any steeper
# The most that may be hidden beside a toe and on the face: in mm, or for a coarse rig in samples.
HIDDEN_AT_TOE, HIDDEN_ON_FACE = (0.5, 1), (1.0, 3)


class Section(NamedTuple):
    """Square to the weld; NaN where a joint has no such size. A is the left or the upper side."""

    width_mm: float = math.nan
    excess_metal_mm: float = math.nan
    """Or a fillet's convexity."""
    undercut_a_mm: float = math.nan
    undercut_b_mm: float = math.nan
    misalignment_mm: float = math.nan
    """Of plate B above plate A."""
    toe_angle_a_deg: float = math.nan
    toe_angle_b_deg: float = math.nan
    underfill_mm: float = math.nan
    kink_deg: float = math.nan
    """By which the plates are out of line: 90 for a square corner."""
    resolution_mm: float = math.nan
    pitch_mm: float = math.nan
    flank_unresolved: float = math.nan
    leg_a_mm: float = math.nan
    leg_b_mm: float = math.nan
    throat_mm: float = math.nan
    notch_mm: float = math.nan
    """The narrowest that the rig resolves."""
    crown_mm2: float = math.nan
    """The cross-section above the line through the toes."""


class Shape(NamedTuple):
    """What one frame says of the plates. Angles are of the line through the toes, in radians."""

    width_mm: float
    rise_a: float
    """Of plate A, outwards."""
    rise_b: float
    kink: float
    """Of a butt joint, less what a pipe's bow makes of it."""
    toe_angle_a_deg: float
    toe_angle_b_deg: float
    flank_mm: float
    recess_a_mm: float
    recess_b_mm: float
    misalignment_mm: float

    @classmethod
    def of(cls, row: Unrolled) -> Shape:
        a, b = row.plates
        chord = b.toe - a.toe
        rises = -cmath.phase(-a.way / chord), cmath.phase(b.way / chord)
        flank_mm = max(a.flank_mm, b.flank_mm)
        return cls(
            abs(chord),
            *rises,
            row.alignment.kink,
            a.toe_angle_deg,
            b.toe_angle_deg,
            flank_mm,
            a.recess_mm or 0.0,
            b.recess_mm or 0.0,
            row.alignment.step_mm,
        )

    def ways(self) -> tuple[complex, complex]:
        """Of the plates, outwards. Toe A is at 0, and toe B lies along the real axis."""
        return -cmath.exp(-1j * self.rise_a), cmath.exp(1j * self.rise_b)

    def root(self, joint: Joint, sine: float) -> complex:
        """Of a fillet or a lap, square to the weld."""
        way_a, way_b = self.ways()
        if joint == "lap":  # its root lies beneath the upper toe
            way_a, way_b = (way_a, -1j * way_a) if self.rise_a > 0 else (1j * way_b, way_b)
        root = way_a * (self.width_mm / way_b).imag / ((way_a / way_b).imag or 1e-9)
        return complex(sine * root.real, root.imag)


class Cut(NamedTuple):
    """What a cross-section's sizes were taken from, kept so that a report can draw it."""

    heights: Array
    """Unrolled."""
    shape: Shape
    sine: float

    @classmethod
    def of(cls, row: Unrolled, pooled: Array, shape: Shape, sine: float) -> Cut:
        leeway = ALONE * row.noise_mm
        return cls(
            np.minimum(np.maximum(pooled, row.heights - leeway), row.heights + leeway).astype(np.float32), shape, sine
        )


def is_hidden(row: Unrolled) -> bool:
    """Too much of the face, or of a plate beside its toe."""
    unseen, outside = np.isnan(row.heights), round(UNDERCUT_MM / PITCH_MM)
    if not unseen[FACE.start - outside : FACE.stop + outside].any():
        return False
    face_mm = longest_run(unseen[FACE]) * row.width_mm / FACE_COLUMNS
    if face_mm > max(HIDDEN_ON_FACE[0], (HIDDEN_ON_FACE[1] + 0.5) * row.pitch_mm) or unseen[FACE].all():
        return True
    inside = math.ceil(0.5 / row.width_mm * FACE_COLUMNS)
    toes = np.s_[FACE.start - outside : FACE.start + inside], np.s_[FACE.stop - inside : FACE.stop + outside]
    widths_mm = np.full(len(unseen), PITCH_MM)
    widths_mm[FACE] = row.width_mm / FACE_COLUMNS
    gaps_mm = [widths_mm[each][first : last + 1].sum() for each in toes for first, last in runs(unseen[each])]
    return max(gaps_mm, default=0.0) > max(HIDDEN_AT_TOE[0], (HIDDEN_AT_TOE[1] + 0.6) * row.pitch_mm)


def undercut_reach(plate: Array, row: Unrolled) -> int:
    """How many of a plate's columns belong to its toe: as far as a dip that begins there."""
    start = round(max(AT_TOE_MM, row.notch_mm) / PITCH_MM)
    return start + int(np.argmin(plate[start:] < -row.resolution_mm / 2))


def deepest(heights: Array) -> float:
    return -float(np.fmin.reduce(heights, initial=0)) + 0.0


def _corner(face: Array, shape: Shape, joint: Joint, sine: float) -> tuple[float, float, float]:
    """The legs and the throat."""
    root, toe_b = shape.root(joint, sine), complex(sine * shape.width_mm)
    points = (ON_FACE * toe_b + 1j * face)[np.isfinite(face)]
    return abs(root), abs(toe_b - root), throat(points, root, 0j, toe_b)


def take_section(row: Unrolled, pooled: Array, shape: Shape, joint: Joint, sine: float) -> Section:
    """`pooled` and `shape` are medians over neighbouring frames. `sine` is of the stripe's angle to the weld."""
    lowest = np.fmin(pooled, row.heights + ALONE * row.noise_mm)
    face = lowest[FACE]
    is_bead = joint == "butt" and np.nansum(pooled[FACE]) > 0
    inside = math.ceil(min(INSIDE_TOE_MM / shape.width_mm, 0.2) * FACE_COLUMNS) if is_bead else 0
    undercut_a, undercut_b = (
        max(deepest(lowest[plate][: undercut_reach(lowest[plate], row)]), deepest(flank[:inside]), recess_mm)
        for plate, flank, recess_mm in zip(
            PLATES, (face, face[::-1]), (shape.recess_a_mm, shape.recess_b_mm), strict=True
        )
    )
    angle_a, angle_b = (
        180 - math.degrees(math.atan2(math.sin(steep), sine * math.cos(steep)))
        for steep in (math.radians(180 - shape.toe_angle_a_deg), math.radians(180 - shape.toe_angle_b_deg))
    )
    height = deepest(-np.fmax(pooled[FACE], row.heights[FACE] - ALONE * row.noise_mm))
    section = Section(
        width_mm=sine * shape.width_mm,
        excess_metal_mm=height,
        undercut_a_mm=undercut_a,
        undercut_b_mm=undercut_b,
        toe_angle_a_deg=angle_a,
        toe_angle_b_deg=angle_b,
        kink_deg=abs(math.degrees(shape.kink if joint == "butt" else shape.rise_a + shape.rise_b)),
        resolution_mm=row.resolution_mm,
        pitch_mm=row.pitch_mm,
        flank_unresolved=joint == "butt" and shape.flank_mm > max(STEP_LIKE * height, 8 * row.noise_mm, 0.5),
        notch_mm=row.notch_mm,
        crown_mm2=float(np.nansum(pooled[FACE])) * sine * shape.width_mm / FACE_COLUMNS,
        misalignment_mm=shape.misalignment_mm,
    )
    if joint == "butt":
        underfill_mm = deepest(face[inside : FACE_COLUMNS - inside])
        if underfill_mm > GROOVE_MM and not is_bead:  # its own wall may lie just outside a toe
            section = section._replace(undercut_a_mm=0.0, undercut_b_mm=0.0)
        return section._replace(underfill_mm=underfill_mm)
    leg_a, leg_b, throat_mm = _corner(face, shape, joint, sine)
    return section._replace(leg_a_mm=leg_a, leg_b_mm=leg_b, throat_mm=throat_mm)
