"""Height profiles as the stripes of a camera so far away that it has no perspective, for the same stages to read."""

import math
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np

from flawline.arrays import Array
from flawline.core.errors import InputError
from flawline.sources.files.hashes import hash_files
from flawline.sources.scans.heights import Heights, is_cloud
from flawline.sources.scans.tables import read_table
from flawline.sources.tables.odometry import Pose
from flawline.weld.inputs.source import Capture, WeldSource
from flawline.weld.recipe import WeldRecipe
from flawline.weld.rig import Rig
from flawline.weld.stripes.curves import fit_curve
from flawline.weld.stripes.profile import DIM, Profile
from flawline.weld.tracking.temporal import GOES_ON_MM

FAR_MM = 1e6
FINEST_MM, STRIPE_MM = 0.1, 0.5  # a pixel at the least, and the blur that the toes' fit allows for
MAX_SAMPLES = 1600
SPIKE_MM = 0.15  # between points, below which three of them are narrower than any notch that is graded
STEEPEST_DEG = 78.0  # of a plate
PLAUSIBLE_MM = (3.0, 2000.0)  # across a profile


def _read(path: Path) -> list[Heights]:
    if not is_cloud(path):
        return read_table(path)
    from flawline.sources.scans.clouds import read_cloud  # SciPy is slow to import

    return read_cloud(path)


def _facing_the_corner(profiles: list[Heights]) -> list[Heights]:
    """A T joint is often stored with its web upright. That has many heights at one x, until it is turned by 45°."""
    fullest = max(profiles, key=lambda each: len(each.x_mm))
    turns = np.exp(1j * np.radians([0, 45, -45]))
    lengths = [np.abs(np.diff(np.sort(turn * (fullest.x_mm + 1j * fullest.z_mm)))).sum() for turn in turns]
    steepest = np.quantile(np.abs(np.angle(np.diff((fullest.x_mm + 1j * fullest.z_mm)[::5]))), 0.9)
    if lengths[0] < 1.3 * min(lengths) and steepest < np.radians(STEEPEST_DEG):
        return profiles
    turn = turns[1 + int(lengths[2] < lengths[1])]
    turned = [np.sort(turn * (each.x_mm + 1j * each.z_mm)) for each in profiles]
    return [Heights(each.y_mm, points.real, points.imag) for each, points in zip(profiles, turned, strict=True)]


class Scan(WeldSource):
    rig: Rig
    has_travel = True

    def __init__(self, path: Path, recipe: WeldRecipe) -> None:
        if recipe.rig or recipe.speed_mm_s or recipe.odometry:
            raise InputError(
                f"{path} holds height profiles, which take no rig, speed or odometry. Use a recipe without them."
            )
        self._path, self._heights = path, _read(path)
        if recipe.joint == "fillet":
            self._heights = _facing_the_corner(self._heights)
        self.expected_frames = len(self._heights)
        whole = [each for each in self._heights if len(each.x_mm)]
        left, right = min(each.x_mm[0] for each in whole), max(each.x_mm[-1] for each in whole)
        if not PLAUSIBLE_MM[0] < right - left < PLAUSIBLE_MM[1]:
            raise InputError(f"The profiles of {path} are {right - left:g} mm across. Are they in mm?")
        self._spacing = float(np.median([np.ptp(each.x_mm) / (len(each.x_mm) - 1) for each in whole]))
        # Points that lie at random leave wider gaps than their spacing, and these are no holes.
        self._widest_mm = float(
            np.quantile(np.concatenate([np.diff(each.x_mm) for each in whole[:: len(whole) // 50 + 1]]), 0.9)
        )
        self._pitch = max(self._spacing, FINEST_MM, (right - left) / MAX_SAMPLES)
        self._left, width = left, int((right - left) / self._pitch) + 1
        low, high = np.median([np.quantile(each.z_mm, [0.02, 0.98]) for each in whole[:: len(whole) // 50 + 1]], axis=0)
        self._level, height = (
            float(low + high) / 2,
            min(max(width // 2, 120, int((high - low) / self._pitch) + 60), 2 * MAX_SAMPLES),
        )
        focal = FAR_MM / self._pitch
        matrix = ((focal, 0, -left / self._pitch), (0, focal * math.sqrt(2), height / 2), (0, 0, 1))
        laser = {"colour": "mono", "planes": {"horizontal": (0, -1, 1, -FAR_MM)}}
        self.rig = Rig.model_validate({"camera": {"size_px": (width, height), "matrix": matrix}, "laser": laser})
        self._canvas = np.full((height, width, 1), 30, np.uint8)

    def lag_frames(self, recipe: WeldRecipe) -> int:
        """Enough for a small weld to prove itself, however close the profiles lie."""
        pitch_mm = (self._heights[-1].y_mm - self._heights[0].y_mm) / len(self._heights)
        return recipe.lag_frames and max(recipe.lag_frames, min(math.ceil(1.2 * GOES_ON_MM / (pitch_mm + 1e-9)), 300))

    def captures(self) -> Iterator[Capture]:
        for each in self._heights:
            pose = Pose(each.y_mm, each.y_mm, 0, 0)
            yield Capture(self._canvas, str(self._path), pose=pose, profiles=[self._profile(each), None])

    def images(self, frames: Collection[int]) -> Iterator[tuple[int, Array]]:
        """The measured points, drawn as the stripe that the far camera would see."""
        for frame in sorted(frames):
            image = self._canvas.copy()
            columns, rows = np.rint(self._in_px(self._heights[frame])).astype(int)
            shown = (rows >= 0) & (rows < len(image))
            image[rows[shown], np.minimum(columns[shown], image.shape[1] - 1)] = 255
            yield frame, image

    def sha256(self) -> str:
        return hash_files([self._path])

    def _in_px(self, heights: Heights) -> tuple[Array, Array]:
        rows = len(self._canvas) / 2 - (heights.z_mm - self._level) / self._pitch
        return (heights.x_mm - self._left) / self._pitch, rows

    def _profile(self, heights: Heights) -> Profile | None:
        if not len(heights.x_mm):
            return None
        places, rows = self._in_px(heights)
        if self._spacing < SPIKE_MM:  # one stray point is a reflection, and no notch
            rows[1:-1] = np.sort([rows[:-2], rows[1:-1], rows[2:]], axis=0)[1]
        # Points are averaged within a sample, at their own mean place, which keeps a slope straight.
        cells = np.rint(places).astype(int)
        counts = np.bincount(cells)
        at, means = (np.bincount(cells, each)[counts > 0] / counts[counts > 0] for each in (places, rows))
        grid = np.arange(self._canvas.shape[1])
        after = np.clip(np.searchsorted(at, grid), 1, max(len(at) - 1, 1))
        gaps = np.append(at, np.inf)[after] - at[after - 1]
        weight = (
            (gaps * self._pitch < max(0.5, 3 * self._spacing, 4 * self._widest_mm)) & (grid >= at[0]) & (grid <= at[-1])
        )
        if weight.sum() < 12:
            return None
        raw = np.interp(grid, at, means)
        curve, noise = fit_curve(raw, weight.astype(float))
        # A hairline of missing points is bridged for the fits. But it is dark, and if it goes on it may be a crack.
        is_dark = gaps * self._pitch > 2.5 * self._widest_mm + 3 * max(self._widest_mm - self._spacing, 0)
        is_dark &= ~np.isin(grid, cells) & (gaps > 2.5)
        width_px = max(STRIPE_MM, 2 * self._widest_mm) / self._pitch
        return Profile(
            1, raw, weight.astype(float), curve, max(noise, 0.3), width_px, weight * np.where(is_dark, DIM / 2, 1.0)
        )


@lru_cache(1)
def kept_scan(path: Path, joint: str) -> Scan:
    """For stepping through the profiles of a file that no longer changes."""
    return Scan(path, WeldRecipe.load({"joint": joint}))
