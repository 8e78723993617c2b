"""One profile's imperfections, in mm and degrees."""

import math
from typing import NamedTuple

import numpy as np

from flawline.arrays import Array, longest_run
from flawline.weld.candidates.toes import curvature, fit_plate
from flawline.weld.candidates.triangulation import Optics, points_in_space
from flawline.weld.stripes.profile import Profile

UNDERCUT_MM = 3.5  # how far outside a toe its undercut is looked for
MIN_PLATE_MM, PLATE_MM = 2.0, 16.0
FLANK_MM = 0.5  # over which a toe's angle is taken, and the least width of an undercut
STEP_LIKE = 0.7  # a flank that gains this share of the height in one span may be any steeper
# The most that may be hidden beside a toe and on the bead: in mm, or for a coarse rig in samples.
HIDDEN_AT_TOE, HIDDEN_ON_BEAD = (0.5, 1), (1.0, 3)


class Section(NamedTuple):
    """Along the stripe, so not yet square to the weld. A is the left or the upper side."""

    width_mm: float
    excess_metal_mm: float
    undercut_a_mm: float
    undercut_b_mm: float
    misalignment_mm: float
    """Of plate B above plate A."""
    toe_angle_a_deg: float
    toe_angle_b_deg: float
    underfill_mm: float
    kink_deg: float
    resolution_mm: float
    """The least depth that stands clear of the noise."""
    pitch_mm: float
    flank_unresolved: float


def _deepest(below: Array, weight: Array, span: int, noise: float) -> float:
    """The curve takes a narrow groove for noise, so the samples themselves count too, less their own noise."""
    trust = np.minimum(weight, 1) + 0.01
    dips, shares = (np.convolve(each, np.ones(span), "valid") for each in (trust * below, trust))
    return float((dips / shares - noise / np.sqrt(shares)).max())


def take_section(optics: Optics, profile: Profile, toes: Array, along_weld: Array) -> Section | None:
    """`toes` is (2, 3) and `along_weld` a direction in the plate, in the camera's frame. None if some is hidden."""
    across = (toes[1] - toes[0]) / (width := float(np.linalg.norm(toes[1] - toes[0])))
    up = np.cross(across, along_weld)
    up *= -np.sign(up @ toes[0]) / np.linalg.norm(up)
    places = profile.places()
    smooth, raw, shifted = (
        points_in_space(optics, places, each) - toes[0] for each in (profile.curve, profile.raw, profile.curve + 1)
    )
    x, shows = np.maximum.accumulate(smooth @ across), np.flatnonzero(profile.weight > 0)
    pitch = (x[shows[-1]] - x[shows[0]]) / max(shows[-1] - shows[0], 1)
    if not pitch > 0 or min(-x[shows[0]], x[shows[-1]] - width) < UNDERCUT_MM + MIN_PLATE_MM:
        return None
    grid = np.arange(x[shows[0]], x[shows[-1]], pitch)
    z, weight = np.interp(grid, x, smooth @ up), np.interp(grid, x, profile.weight)
    shown = np.interp(grid, x, profile.weight > 0) > 0.5
    noisy = np.interp(grid, x, np.where(profile.weight > 0, raw @ up, smooth @ up))
    a, b, beside = round(-grid[0] / pitch), round((width - grid[0]) / pitch), math.ceil(UNDERCUT_MM / pitch)
    if b - a < 4 or a < beside + 2 or b > len(grid) - beside - 3:
        return None
    if longest_run(~shown[a : b + 1]) > max(HIDDEN_ON_BEAD[0] / pitch, HIDDEN_ON_BEAD[1]):
        return None
    bow = curvature(z, 0, len(z) - 1) * (np.arange(len(z)) - (a + b) / 2) ** 2  # of a pipe or a tank
    z, noisy = z - bow, noisy - bow
    mm_per_px = abs(float((shifted - smooth)[np.searchsorted(x, width / 2)] @ up))
    noise, reach, flank = profile.noise_px * mm_per_px, round(PLATE_MM / pitch), max(round(FLANK_MM / pitch), 2)

    sides = []
    for toe, out, end in ((a, -1, max(a - beside - reach, 0)), (b, 1, min(b + beside + reach, len(z) - 1))):
        near = np.sort([toe - out * flank, toe + out * beside])
        if longest_run(~shown[near[0] : near[1] + 1]) > max(HIDDEN_AT_TOE[0] / pitch, HIDDEN_AT_TOE[1]):
            return None
        # In pixels, which the fit's tolerances are in.
        start = toe + out * min(beside, abs(end - toe) // 2)
        level, slope, _ = fit_plate(noisy / mm_per_px, weight, z / mm_per_px, start, end, profile.noise_px)
        plate = (level + slope * np.arange(len(z))) * mm_per_px
        rise = (z - plate)[toe + out * np.arange(beside, -min(2 * flank, b - a) - 1, -1)]  # from the plate inwards
        steepest = (rise[flank:] - rise[:-flank])[max(beside - flank // 2, 0) :].max(initial=0) / (flank * pitch)
        outside = toe + out * np.arange(1 - flank, beside + 1)
        undercut = max(-rise[: beside + 1].min(), _deepest((plate - noisy)[outside], weight[outside], flank, noise), 0)
        sides.append((undercut, steepest, plate, slope * mm_per_px / pitch))
    (undercut_a, steep_a, plate_a, slope_a), (undercut_b, steep_b, plate_b, slope_b) = sides
    upright, middle = math.cos(math.atan((slope_a + slope_b) / 2)), (a + b) // 2
    above = z[a : b + 1] - np.linspace(plate_a[a], plate_b[b], b - a + 1)
    return Section(
        width,
        max(float(above.max()), 0.0),
        undercut_a * upright,
        undercut_b * upright,
        float(plate_b[middle] - plate_a[middle]) * upright,
        180 - math.degrees(math.atan(steep_a)),
        180 - math.degrees(math.atan(steep_b)),
        max(-float(above.min()), _deepest((z - noisy)[a : b + 1] - above, weight[a : b + 1], flank, noise), 0.0),
        math.degrees(abs(math.atan(slope_a) - math.atan(slope_b))),
        max(2.5 * noise, 0.35 * mm_per_px),
        pitch,
        max(steep_a, steep_b) * flank * pitch > max(STEP_LIKE * above.max(), 8 * noise, 0.5),
    )
