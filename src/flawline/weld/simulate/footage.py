"""A robot's run along a weld, rendered through a laser head, with its truth."""

import csv
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import av
import cv2
import numpy as np

from flawline.arrays import Array
from flawline.vision.random_fields import smooth_field
from flawline.weld.simulate.laser import Head

RATE = 20  # frames a second
STEP_MM = 1.5  # a frame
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


def bead(across: Array, width_mm: float) -> Array:
    """From 0 to 1. Fuller than a parabola, as real beads are."""
    return np.asarray(np.maximum(1 - np.abs(2 * across / width_mm) ** 2.4, 0))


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
        ambient = cv2.remap(self._paint, u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT) * np.float32(130)
        if self._sun:
            sunlight = cv2.remap(self._shade, u + 2 * frame, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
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
    width_mm: float = 22.0
    height_mm: float = 2.6
    """Below 0 for a groove, and 0 for bare plate."""
    side_mm: float = 32.0
    """How far the weld lies from the vertical stripe."""
    junction: Literal["none", "T", "+"] = "none"
    """Met halfway. A T's branch goes to the left."""
    ends_at: int | None = None
    """The frame at which the weld stops."""
    radius_mm: float = math.inf
    """Of the plate, across the weld."""
    offset_mm: float = 0.0
    """Of the right plate above the left."""
    sun: bool = False
    dark: range = range(0)
    """Frames without the laser."""
    undercut: range = range(0)
    """Frames with an undercut beside the right toe."""
    undercut_mm: float = 1.0

    def _middle(self, frame: int) -> float:
        return self.side_mm + 3 * math.sin(frame / 17 + self.seed)

    def _branch_mm(self, frame: int) -> float:
        return (self.frames / 2 - frame) * STEP_MM

    def height(self, frame: int, x: Array, y: Array) -> Array:
        across = x - self._middle(frame)
        metal = bead(across, self.width_mm)
        if self.ends_at is not None:
            metal = metal * np.clip(((self.ends_at - frame) * STEP_MM - y) / 6, 0, 1)
        if self.junction != "none":
            branch = bead(y - self._branch_mm(frame), self.width_mm)
            metal = np.maximum(metal, branch * ((across < 0) | (self.junction == "+")))
        plate = self.offset_mm * np.clip(across / self.width_mm + 0.5, 0, 1) - x * x / (2 * self.radius_mm)
        if frame in self.undercut:
            plate = plate - self.undercut_mm * bead(across - self.width_mm / 2 - 1.5, 3.0)
        return np.asarray(plate + self.height_mm * metal + 0.2 * math.sin(frame / 3))

    def images(self) -> Iterator[Array]:
        rng = np.random.default_rng(self.seed)
        plate = Plate(rng, self.sun)
        for frame in range(self.frames):
            x, y = self.head.meet(lambda x, y, frame=frame: self.height(frame, x, y))  # type: ignore[misc]
            across = x - self._middle(frame)
            from_flank = across - (self.width_mm / 4 if self.height_mm else 1e3)
            ambient = plate.ambient(across, y + frame * STEP_MM, frame, from_flank)
            yield self.head.expose(ambient, x, y, plate.laser_gain * (frame not in self.dark), rng)

    def _toes(self, frame: int, stripe: str, middle: float) -> Truth:
        places = middle + np.linspace(-0.5, 0.5, 101) * self.width_mm * (1 if stripe == "horizontal" else -1)
        x, y = (places, 0 * places) if stripe == "horizontal" else (0 * places, places)
        z = self.height(frame, x, y)
        toes = self.head.project(np.column_stack([x, y, z])[[0, -1]])
        if not (
            (toes > 0.12 * min(self.head.size)) & (toes < np.subtract(self.head.size, 0.12 * min(self.head.size)))
        ).all():
            return Truth(frame, stripe, "ignore")
        width = math.hypot(self.width_mm, z[-1] - z[0])
        height = float((z - np.linspace(z[0], z[-1], 101)).max()) * self.width_mm / width
        return Truth._make((frame, stripe, "weld", *np.round([*toes.ravel(), width, height], 3).tolist()))

    def truth(self) -> Iterator[Truth]:
        for frame in range(self.frames):
            branch = self._branch_mm(frame) if self.junction != "none" and self.height_mm else None
            left = math.inf if self.ends_at is None else self.ends_at - frame
            for stripe in self.head.normals:
                if frame in self.dark:
                    yield Truth(frame, stripe, "dark")
                elif stripe == "vertical":
                    yield Truth(frame, stripe, "none") if branch is None else self._toes(frame, stripe, branch)
                elif not self.height_mm or left <= 0:
                    yield Truth(frame, stripe, "none")
                elif left < 5 or (branch is not None and abs(branch) < 0.6 * self.width_mm):
                    yield Truth(frame, stripe, "ignore")
                else:
                    yield self._toes(frame, stripe, self._middle(frame))

    def save(self, folder: Path) -> Path:
        """Write the video, rig.toml and truth.csv, and give the video's path."""
        folder.mkdir(parents=True, exist_ok=True)
        self.head.rig.save(folder / "rig.toml")
        with (folder / "truth.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([Truth._fields, *self.truth()])
        path = folder / "clip.mp4"
        with av.open(path.resolve(), "w", options={"movflags": "faststart"}) as container:
            stream = container.add_stream("libx264", RATE, {"preset": "veryfast", "crf": "20", "threads": "1"})
            stream.width, stream.height = self.head.size
            for image in self.images():
                container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24" if image.ndim == 3 else "gray")))
            container.mux(stream.encode())
        return path
