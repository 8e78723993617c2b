"""A robot's run along a weld, rendered through a laser head, with its truth."""

import csv
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from flawline.arrays import Array
from flawline.vision.random_fields import smooth_field
from flawline.weld.rig import Colour
from flawline.weld.simulate.laser import CAMERA_BEHIND, Head, Relief
from flawline.weld.simulate.seam import FINE_MM, Seam

RATE = 20  # frames a second
STEP_MM = 1.5  # a frame
MAP_MM, ROW_MM, MAP_FRAMES = 58.0, 0.3, 100  # a map of heights reaches this far to each side, and lasts this long
BEHIND_MM, AHEAD_MM = 60.0, 150.0  # of the stripe, as far as the camera sees
TEXTURE_PX, TEXTURE_MM = 512, 0.6
STEEL, RUST = np.array([0.5, 0.51, 0.53], np.float32), np.array([0.6, 0.34, 0.19], np.float32)


class Truth(NamedTuple):
    """`state` is weld, none, dark (the laser is off) or ignore (in a junction, or at the end of a weld)."""

    frame: int
    stripe: str
    state: str
    toe_a_x_px: float | None = None
    toe_a_y_px: float | None = None
    toe_b_x_px: float | None = None
    toe_b_y_px: float | None = None
    width_mm: float | None = None
    height_mm: float | None = None


def _tiled(texture: Array, u: Array, v: Array) -> Array:
    """Its values, where it is mirrored without end. OpenCV's own mirroring takes ten times as long."""
    period = 2 * TEXTURE_PX
    u, v = (np.abs(each - period * np.rint(each / period)) - 0.5 for each in (u + 0.5, v + 0.5))
    return cv2.remap(texture, u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


class Plate:
    """Rusty steel, indoors or in the sun."""

    def __init__(self, rng: np.random.Generator, sun: bool) -> None:
        rust = np.clip(3 * (smooth_field(rng, TEXTURE_PX, 70) + 0.4 * smooth_field(rng, TEXTURE_PX, 14) - 0.7), 0, 1)
        grain = 1 + 0.05 * smooth_field(rng, TEXTURE_PX, 6)
        self._paint = (STEEL + rust[..., None] * (RUST - STEEL)) * grain[..., None]
        self._shade = np.clip(0.7 + 3 * smooth_field(rng, TEXTURE_PX, 160), 0.4, 1)
        self._sun, self.laser_gain = sun, 130.0 if sun else 190.0

    def ambient(self, x: Array, y: Array, frame: int, from_flank_mm: Array) -> Array:
        u, v = x / TEXTURE_MM, y / TEXTURE_MM
        ambient = _tiled(self._paint, u, v) * np.float32(130)
        if self._sun:
            sunlight = _tiled(self._shade, u + 2 * frame, v)
            ambient *= 2.4 * sunlight[..., None]
            # Sunlight glints on the ripples of one flank.
            flank = np.exp(-np.minimum(from_flank_mm**2 / 3, 30))
            ambient += (250 * flank * np.square(np.square(np.maximum(np.sin(v + u / 2), 0))) * (sunlight > 0.9))[
                ..., None
            ]
        return np.asarray(ambient)


@dataclass(frozen=True)
class Run:
    head: Head = field(default_factory=Head)
    seed: int = 0
    frames: int = 80
    seam: Seam = field(default_factory=Seam)
    """In frame n the stripe across it lies n × STEP_MM along."""
    side_mm: float = 32.0
    """How far the weld lies from the vertical stripe."""
    sun: bool = False
    dark: range = range(0)
    """Frames without the laser."""

    def _middle(self, frame: int) -> float:
        return self.side_mm + 3 * math.sin(frame / 17 + self.seed)

    @staticmethod
    def _bounce(frame: int) -> float:
        return 0.2 * math.sin(frame / 3)

    def _reliefs(self) -> Iterator[Relief]:
        x = np.arange(-MAP_MM, MAP_MM, FINE_MM)
        for first in range(0, self.frames, MAP_FRAMES):
            frames = range(first, min(first + MAP_FRAMES, self.frames))
            y = np.arange(first * STEP_MM - BEHIND_MM, frames[-1] * STEP_MM + AHEAD_MM, ROW_MM)
            heights = self.seam.heights(x, y).astype(np.float32)
            top_mm = float(heights.max())
            for frame in frames:
                shifts = np.array([[1, 0, MAP_MM - self._middle(frame)], [0, 1, frame * STEP_MM - y[0]]])
                yield Relief(heights, shifts / [[FINE_MM], [ROW_MM]], self._bounce(frame), top_mm)

    def images(self) -> Iterator[Array]:
        rng = np.random.default_rng(self.seed)
        plate = Plate(rng, self.sun)
        for frame, relief in enumerate(self._reliefs()):
            x, y, lit = self.head.meet(relief)
            across = x - self._middle(frame)
            from_flank = across - (self.seam.width_mm / 4 if self.seam.height_mm else 1e3)
            ambient = plate.ambient(across, y + frame * STEP_MM, frame, from_flank) * lit[..., None]
            yield self.head.expose(ambient, x, y, plate.laser_gain * (frame not in self.dark) * lit, rng)

    def _toes(self, frame: int, stripe: str) -> Truth:
        """Of the weld under the horizontal stripe, or of a square branch under the vertical one."""
        seam, middle, travelled = self.seam, self._middle(frame), frame * STEP_MM
        x, y = np.linspace(seam.toes()[0].real, seam.toes()[1].real, 101), np.array([travelled])
        if stripe == "vertical" and seam.branch:
            x, y = np.array([-middle]), seam.branch.along_mm - x
        z = seam.heights(x, y).ravel() + self._bounce(frame)
        points = np.column_stack(np.broadcast_arrays(x + middle, y - travelled, z))
        toes, margin = self.head.project(points[[0, -1]]), 0.12 * min(self.head.size)
        if not ((toes > margin) & (toes < np.subtract(self.head.size, margin))).all():
            return Truth(frame, stripe, "ignore")
        width = math.dist(points[0], points[-1])
        height = float((z - np.linspace(z[0], z[-1], 101)).max()) * math.dist(points[0, :2], points[-1, :2]) / width
        return Truth._make((frame, stripe, "weld", *np.round([*toes.ravel(), width, height], 3).tolist()))

    def _truth(self, frame: int, stripe: str) -> Truth:
        seam, travelled = self.seam, frame * STEP_MM
        ends_in = min((flaw.along_mm[0] for flaw in seam.flaws if flaw.kind == "end"), default=math.inf) - travelled
        if frame in self.dark:
            return Truth(frame, stripe, "dark")
        if ends_in <= 0 or (seam.joint == "butt" and not seam.height_mm) or (stripe == "vertical" and not seam.branch):
            return Truth(frame, stripe, "none")
        if stripe == "vertical" and seam.branch and self.side_mm < 0 and not seam.branch.crosses:
            return Truth(frame, stripe, "none")  # a T's branch goes to the left
        if seam.branch and seam.branch.degrees != 90:
            return Truth(frame, stripe, "ignore")
        in_junction = seam.branch and abs(seam.branch.along_mm - travelled) < 0.6 * seam.width_mm
        if stripe == "horizontal" and (ends_in < 7 or in_junction):
            return Truth(frame, stripe, "ignore")
        return self._toes(frame, stripe)

    def truth(self) -> Iterator[Truth]:
        return (self._truth(frame, stripe) for frame in range(self.frames) for stripe in self.head.normals)

    def save(self, folder: Path) -> Path:
        """Write the video, rig.toml and truth.csv, and give the video's path."""
        folder.mkdir(parents=True, exist_ok=True)
        self.head.rig.save(folder / "rig.toml")
        with (folder / "truth.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([Truth._fields, *self.truth()])
        path = folder / "clip.mp4"
        with av.open(path.resolve(), "w", options={"movflags": "faststart"}) as container:
            stream = container.add_stream("libx264", RATE, {"preset": "veryfast", "crf": "20", "threads": "1"})
            stream.cctx.width, stream.cctx.height = self.head.size
            for image in self.images():
                container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24" if image.ndim == 3 else "gray")))
            container.mux(stream.encode())
        return path


def run_along(
    seam: Seam, seed: int = 0, frames: int = 80, *, sun: bool = False, colour: Colour = "red", cross: bool = True
) -> Run:
    """With a head that suits the joint: in a corner, a single line with the camera straight behind it."""
    if seam.joint == "butt":
        return Run(Head(colour=colour, cross=cross), seed, frames, seam, sun=sun)
    return Run(Head(colour=colour, cross=False, camera_mm=CAMERA_BEHIND), seed, frames, seam, 0.0, sun)
