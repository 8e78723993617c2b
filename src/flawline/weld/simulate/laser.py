"""A camera and its laser, rendered: what they see of any surface, and of a calibration board."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.vision.kernels import inner_kernel, kernel
from flawline.weld.rig import Colour, Rig

LIGHT = {"red": (1.0, 0.16, 0.16), "green": (0.15, 1.0, 0.3), "blue": (0.12, 0.2, 1.0), "mono": (1.0, 1.0, 1.0)}
SHEET_MM = 1.5  # the laser's thickness, at half its brightness
CAMERA_BESIDE, CAMERA_BEHIND = (-110.0, -150.0, 200.0), (0.0, -150.0, 200.0)  # only the second sees into a corner
MARGIN_SQUARES, TABLE_MM = 3.5, -90.0  # round a board's pattern, and the level of the table beneath it
FINEST_STEP_MM = 0.25  # of a ray, downwards


class Relief(NamedTuple):
    """A map of heights, laid under the head."""

    heights: Array
    to_cell: Array
    """(2, 3): from x, y and 1 in the plate's frame to a column and a row."""
    lift_mm: float
    top_mm: float
    """No height is above this."""


@inner_kernel
def _height_at(relief: Relief, x: float, y: float) -> float:
    """Beyond the map's sides the surface goes on as it was sloping."""
    heights, to_cell = relief.heights, relief.to_cell
    u = to_cell[0, 0] * x + to_cell[0, 1] * y + to_cell[0, 2]
    v = min(max(to_cell[1, 0] * x + to_cell[1, 1] * y + to_cell[1, 2], 0.0), len(heights) - 1.001)
    column, row = min(max(int(u), 0), heights.shape[1] - 2), int(v)
    near = heights[row, column] + (u - column) * (heights[row, column + 1] - heights[row, column])
    far = heights[row + 1, column] + (u - column) * (heights[row + 1, column + 1] - heights[row + 1, column])
    return float(near + (v - row) * (far - near) + relief.lift_mm)


@kernel
def _cast(rays: Array, camera: Array, relief: Relief) -> Array:
    """(3, height, width): x and y where each ray first meets the surface, and how squarely that faces upwards."""
    hits = np.empty_like(rays)
    for row in range(rays.shape[1]):
        for column in range(rays.shape[2]):
            dx, dy = rays[0, row, column] / rays[2, row, column], rays[1, row, column] / rays[2, row, column]
            x0, y0 = camera[0] - dx * camera[2], camera[1] - dy * camera[2]
            z, step, above, before = relief.top_mm + relief.lift_mm, 0.0, 1.0, 1.0
            for _ in range(200):
                z -= step
                before, above = above, z - _height_at(relief, x0 + dx * z, y0 + dy * z)
                if above <= 0:
                    break
                step = max(above / (1 + 2 * abs(dx)), FINEST_STEP_MM)  # short of any wall that slopes by 2 or less
            if above <= 0:  # else it has grazed along a wall
                z -= step * above / (before - above)
            x, y = x0 + dx * z, y0 + dy * z
            slope = (_height_at(relief, x + 0.2, y) - _height_at(relief, x - 0.2, y)) / 0.4
            hits[0, row, column], hits[1, row, column], hits[2, row, column] = x, y, 1 / np.sqrt(1 + slope * slope)
    return hits


class Head:
    """A camera that looks at the plate's origin from off both laser planes, which stand square to the plate.

    The plate's frame is in mm: x across the weld, y the way the robot goes, z up.
    """

    def __init__(
        self,
        size: tuple[int, int] = (640, 480),
        colour: Colour = "red",
        cross: bool = True,
        camera_mm: tuple[float, float, float] = CAMERA_BESIDE,
    ) -> None:
        self.size, self.colour, self.camera_mm = size, colour, np.array(camera_mm)
        forward = -self.camera_mm / np.linalg.norm(self.camera_mm)
        right = np.array([1.0, 0, 0]) - forward[0] * forward
        right /= np.linalg.norm(right)
        self.turn = np.array([right, np.cross(forward, right), forward])
        focal = 1.25 * size[0]
        self.matrix = np.array([[focal, 0, size[0] / 2 + 3], [0, focal, size[1] / 2 - 4], [0, 0, 1]])
        self.distortion = np.array([-0.2, 0.05, 0.0, 0.0, 0.0])
        self.normals = {"horizontal": np.array([0.0, 1, 0]), "vertical": np.array([1.0, 0, 0])}
        if not cross:
            del self.normals["vertical"]

    @property
    def rig(self) -> Rig:
        planes = {name: [*(self.turn @ normal), normal @ self.camera_mm] for name, normal in self.normals.items()}
        camera = {"size_px": self.size, "matrix": self.matrix.tolist(), "distortion": self.distortion.tolist()}
        return Rig.model_validate({"camera": camera, "laser": {"colour": self.colour, "planes": planes}})

    @cached_property
    def rays(self) -> Array:
        """(3, height, width), in the plate's frame."""
        pixels = np.indices(self.size, np.float32).T.reshape(-1, 1, 2)
        flat = cv2.undistortPoints(pixels, self.matrix, self.distortion).reshape(*self.size[::-1], 2)
        return np.ascontiguousarray(
            np.moveaxis(np.dstack([flat, np.ones(flat.shape[:2])]) @ self.turn, 2, 0), np.float32
        )

    def project(self, points: Array) -> Array:
        seen = (points - self.camera_mm) @ self.turn.T
        return cv2.projectPoints(seen, np.zeros(3), np.zeros(3), self.matrix, self.distortion)[0].reshape(-1, 2)

    def meet(self, relief: Relief) -> Array:
        """x and y where each ray meets the surface, and the share of the light from above that it takes there."""
        return _cast(self.rays, self.camera_mm, relief)

    def expose(
        self,
        ambient: Array,
        x: Array,
        y: Array,
        gain: Array | float,
        rng: np.random.Generator,
        spot: np.random.Generator | None = None,
    ) -> Array:
        """8 bits, RGB or grey: the ambient picture, and the laser with its speckle, drawn from `spot` if given."""
        off_sheets = (y, x)[: len(self.normals)]
        sheets = sum(np.exp(-np.minimum(2.77 * (off / SHEET_MM) ** 2, 30)) for off in off_sheets)
        speckle = cv2.GaussianBlur((spot or rng).standard_normal(x.shape, np.float32), (0, 0), 0.7)
        laser = sheets * gain * np.exp(0.6 * speckle)
        light: Array = cv2.GaussianBlur(
            ambient + laser[..., None] * np.array(LIGHT[self.colour], np.float32), (0, 0), 0.7
        )
        light += 2 * rng.standard_normal(x.shape, np.float32)[..., None]
        return np.asarray(np.clip(light.mean(axis=2) if self.colour == "mono" else light, 0, 255), np.uint8)


def board_pictures(
    head: Head,
    seed: int,
    poses: int = 8,
    travel_mm: float = 25.0,
    corners: tuple[int, int] = (7, 6),
    square_mm: float = 15.0,
    aside_mm: float = 0.0,
) -> Iterator[tuple[Array, Array]]:
    """For each pose, the board in the room's light, and the laser on it with the exposure cut.

    The board lies `aside_mm` along the weld from the stripe across it, and is held over a table.
    """
    rng = np.random.default_rng(seed)
    for level in np.linspace(-travel_mm, travel_mm, poses):
        axes = cv2.Rodrigues(rng.uniform(-1, 1, 3) * (0.4, 0.4, 0.5) + (0.3, -0.2, 0))[0]
        if not travel_mm:  # flat on the plate
            axes = cv2.Rodrigues(np.array([0, 0, rng.uniform(-0.5, 0.5)]))[0]
        centre = np.array([*rng.uniform(-10, 10, 2), level]) + aside_mm * axes[:, 1]
        reach = (centre - head.camera_mm) @ axes[:, 2] / np.tensordot(axes[:, 2], head.rays, 1)
        points = (head.camera_mm[:, None, None] + head.rays * reach).astype(np.float32)
        u, v = np.tensordot(axes[:, :2].T, points - centre[:, None, None], 1) / square_mm
        u, v = u + (corners[0] + 1) / 2, v + (corners[1] + 1) / 2
        # Each square's edge is a ramp about a pixel wide, or it would snap to whole pixels.
        waves = [np.sin(np.pi * each) / np.pi / np.hypot(*np.gradient(each)) for each in (u, v)]
        squares = np.clip(waves[0], -1, 1) * np.clip(waves[1], -1, 1)
        inside = (u > 0) & (u < corners[0] + 1) & (v > 0) & (v < corners[1] + 1)
        white = np.where(inside, 0.55 + 0.4 * squares, 0.95).astype(np.float32)
        on_board = (
            np.maximum(
                np.abs(u - (corners[0] + 1) / 2) - corners[0] / 2, np.abs(v - (corners[1] + 1) / 2) - corners[1] / 2
            )
            < MARGIN_SQUARES
        )
        table = head.camera_mm[:, None, None] + head.rays * (TABLE_MM - head.camera_mm[2]) / head.rays[2]
        points, white = np.where(on_board, points, table.astype(np.float32)), np.where(on_board, white, np.float32(0.5))
        ambient = np.repeat(200 * white[..., None], 3, axis=2)
        x, y = points[0], points[1]
        yield head.expose(ambient, x, y, 0.0, rng), head.expose(0 * ambient + 5, x, y, 220 * white, rng)


def save_board_pictures(poses: Iterable[tuple[Array, Array]], folder: Path) -> None:
    folder.mkdir(parents=True)
    for number, pair in enumerate(poses, 1):
        for name, image in zip(("checker", "laser"), pair, strict=True):
            stored = image if image.ndim == 2 else image[..., ::-1]
            (folder / f"{name}_{number:02d}.png").write_bytes(cv2.imencode(".png", stored)[1].tobytes())
