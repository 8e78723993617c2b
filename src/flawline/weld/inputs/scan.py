"""Height profiles as the stripes of a camera so far away that it has no perspective, for the same stages to read."""

import math

import numpy as np

from flawline.core.errors import InputError
from flawline.sources.tables.heights import Heights
from flawline.weld.rig import Rig
from flawline.weld.stripes.curves import fit_curve
from flawline.weld.stripes.profile import Profile

FAR_MM = 1e6
FINEST_MM, STRIPE_MM = 0.1, 0.5  # a pixel at the least, and the blur that the toes' fit allows for
MAX_SAMPLES = 1600
PLAUSIBLE_MM = (3.0, 2000.0)  # across a profile


class Scanner:
    def __init__(self, name: str, profiles: list[Heights]) -> None:
        whole = [each for each in profiles if len(each.x_mm)]
        left, right = min(each.x_mm[0] for each in whole), max(each.x_mm[-1] for each in whole)
        if not PLAUSIBLE_MM[0] < right - left < PLAUSIBLE_MM[1]:
            raise InputError(f"The profiles of {name} are {right - left:g} mm across. Are they in mm?")
        self._spacing = float(np.median([np.ptp(each.x_mm) / (len(each.x_mm) - 1) for each in whole]))
        self._pitch = max(self._spacing, FINEST_MM, (right - left) / MAX_SAMPLES)
        self._left, width = left, int((right - left) / self._pitch) + 1
        self._level, height = float(np.median([np.median(each.z_mm) for each in whole])), max(width // 2, 120)
        focal = FAR_MM / self._pitch
        matrix = ((focal, 0, -left / self._pitch), (0, focal * math.sqrt(2), height / 2), (0, 0, 1))
        laser = {"colour": "mono", "planes": {"horizontal": (0, -1, 1, -FAR_MM)}}
        self.rig = Rig.model_validate({"camera": {"size_px": (width, height), "matrix": matrix}, "laser": laser})
        self.canvas = np.full((height, width, 1), 30, np.uint8)

    def profile(self, heights: Heights) -> Profile | None:
        if not len(heights.x_mm):
            return None
        width, height = self.rig.camera.size_px
        places, rows = (
            (heights.x_mm - self._left) / self._pitch,
            height / 2 - (heights.z_mm - self._level) / self._pitch,
        )
        # Points are averaged within a sample, at their own mean place, which keeps a slope straight.
        cells = np.rint(places).astype(int)
        counts = np.bincount(cells)
        at, means = (np.bincount(cells, each)[counts > 0] / counts[counts > 0] for each in (places, rows))
        grid = np.arange(width)
        after = np.clip(np.searchsorted(at, grid), 1, max(len(at) - 1, 1))
        gaps = np.append(at, np.inf)[after] - at[after - 1]
        weight = (gaps * self._pitch < max(0.5, 3 * self._spacing)) & (grid >= at[0]) & (grid <= at[-1])
        if weight.sum() < 12:
            return None
        raw = np.interp(grid, at, means)
        curve, noise = fit_curve(raw, weight.astype(float))
        return Profile(1, raw, weight.astype(float), curve, max(noise, 0.3), max(STRIPE_MM / self._pitch, 1.5))
