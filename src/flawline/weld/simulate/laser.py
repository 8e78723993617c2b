"""A camera and its laser, rendered: what they see of any surface, and of a calibration board."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.weld.rig import Colour, Rig

LIGHT = {"red": (1.0, 0.16, 0.16), "green": (0.15, 1.0, 0.3), "blue": (0.12, 0.2, 1.0), "mono": (1.0, 1.0, 1.0)}
SHEET_MM = 1.5  # the laser's thickness, at half its brightness
CAMERA_MM = np.array([-110.0, -150.0, 200.0])


class Head:
    """A camera that looks at the plate's origin from off both laser planes, which stand square to the plate.

    The plate's frame is in mm: x across the weld, y the way the robot goes, z up.
    """

    def __init__(self, size: tuple[int, int] = (640, 480), colour: Colour = "red", cross: bool = True) -> None:
        self.size, self.colour = size, colour
        forward = -CAMERA_MM / np.linalg.norm(CAMERA_MM)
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
        planes = {name: [*(self.turn @ normal), normal @ CAMERA_MM] for name, normal in self.normals.items()}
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
        seen = (points - CAMERA_MM) @ self.turn.T
        return cv2.projectPoints(seen, np.zeros(3), np.zeros(3), self.matrix, self.distortion)[0].reshape(-1, 2)

    def meet(self, height: Callable[[Array, Array], Array]) -> tuple[Array, Array]:
        """x and y where each ray meets a gentle surface."""
        (x0, y0, z0), z = CAMERA_MM.tolist(), np.zeros(1, np.float32)
        sideways, onwards = self.rays[0] / self.rays[2], self.rays[1] / self.rays[2]
        for _ in range(4):
            z = height(x0 + sideways * (z - z0), y0 + onwards * (z - z0))
        return x0 + sideways * (z - z0), y0 + onwards * (z - z0)

    def expose(self, ambient: Array, x: Array, y: Array, gain: Array | float, rng: np.random.Generator) -> Array:
        """8 bits, RGB or grey: the ambient picture, and the laser with its speckle."""
        off_sheets = (y, x)[: len(self.normals)]
        sheets = sum(np.exp(-np.minimum(2.77 * (off / SHEET_MM) ** 2, 30)) for off in off_sheets)
        speckle = cv2.GaussianBlur(rng.standard_normal(x.shape, np.float32), (0, 0), 0.7)
        laser = sheets * gain * np.exp(0.6 * speckle)
        light = cv2.GaussianBlur(ambient + laser[..., None] * np.array(LIGHT[self.colour], np.float32), (0, 0), 0.7)
        light += 2 * rng.standard_normal(x.shape, np.float32)[..., None]
        return np.asarray(np.clip(light.mean(axis=2) if self.colour == "mono" else light, 0, 255), np.uint8)


def board_pictures(
    head: Head,
    seed: int,
    poses: int = 8,
    travel_mm: float = 25.0,
    corners: tuple[int, int] = (7, 6),
    square_mm: float = 15.0,
) -> Iterator[tuple[Array, Array]]:
    """For each pose, the board in the room's light, and the laser on it with the exposure cut."""
    rng = np.random.default_rng(seed)
    for level in np.linspace(-travel_mm, travel_mm, poses):
        axes = cv2.Rodrigues(rng.uniform(-1, 1, 3) * (0.4, 0.4, 0.5) + (0.3, -0.2, 0))[0]
        if not travel_mm:  # flat on the plate
            axes = cv2.Rodrigues(np.array([0, 0, rng.uniform(-0.5, 0.5)]))[0]
        centre = np.array([*rng.uniform(-10, 10, 2), level])
        reach = (centre - CAMERA_MM) @ axes[:, 2] / np.tensordot(axes[:, 2], head.rays, 1)
        points = (CAMERA_MM[:, None, None] + head.rays * reach).astype(np.float32)
        u, v = np.tensordot(axes[:, :2].T, points - centre[:, None, None], 1) / square_mm
        u, v = u + (corners[0] + 1) / 2, v + (corners[1] + 1) / 2
        # Each square's edge is a ramp about a pixel wide, or it would snap to whole pixels.
        waves = [np.sin(np.pi * each) / np.pi / np.hypot(*np.gradient(each)) for each in (u, v)]
        squares = np.clip(waves[0], -1, 1) * np.clip(waves[1], -1, 1)
        inside = (u > 0) & (u < corners[0] + 1) & (v > 0) & (v < corners[1] + 1)
        white = np.where(inside, 0.55 + 0.4 * squares, 0.95).astype(np.float32)
        ambient = np.repeat(200 * white[..., None], 3, axis=2)
        x, y = points[0], points[1]
        yield head.expose(ambient, x, y, 0.0, rng), head.expose(0 * ambient + 5, x, y, 220 * white, rng)


def save_board_pictures(poses: Iterable[tuple[Array, Array]], folder: Path) -> None:
    folder.mkdir(parents=True)
    for number, pair in enumerate(poses, 1):
        for name, image in zip(("checker", "laser"), pair, strict=True):
            stored = image if image.ndim == 2 else image[..., ::-1]
            (folder / f"{name}_{number:02d}.png").write_bytes(cv2.imencode(".png", stored)[1].tobytes())
