"""Train the net that finds sockets, on simulated ones among clutter. Needs the `train` extra."""

import cmath
import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import Dataset

from flawline.arrays import Array
from flawline.connector.locating.circle import look_up
from flawline.connector.locating.finder import CELL_PX, RADII_PX, USUAL_RADIUS_PX, Cells, cell_centres, finder_input
from flawline.connector.teach.scenes import Scene, clutter, photographed
from flawline.core.context import Threads
from flawline.vision.random_fields import log_uniform
from flawline.vision.training import BATCH, Layer, export, fit

STEPS, SIDE = 20_000, 80
SMALL_PX, SMALL_RADIUS_PX = 96, 96 / 2.64  # a socket's picture, as it is kept
FINE = 2  # scenes are drawn this much larger, and then shrunk
GRID = np.arange(FINE * SIDE, dtype=np.float32) + 1j * np.arange(FINE * SIDE, dtype=np.float32)[:, None]


class Net(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        halving = Layer(1, 16, 2, 4), Layer(16, 32, 2), Layer(32, 32), Layer(32, 48, 2)
        self.layers = nn.Sequential(*halving, *(Layer(48, 48) for _ in range(3)), nn.Conv2d(48, len(Cells._fields), 1))

    def forward(self, x: Tensor) -> tuple[Tensor]:
        return (self.layers(x),)


def _empty_bore(rng: Generator) -> Array:
    """A socket that lacks every wire must be found too."""
    steps = (np.arange(SMALL_PX) - (SMALL_PX - 1) / 2) / SMALL_RADIUS_PX
    half, levels = rng.uniform(0.06, 0.17), rng.uniform([0, 0, 20, 130, 0], [200, 60, 110, 255, 90])
    edges = [0.15, 0.2, 0.98 - half, 1.01 - half, 0.99 + half, 1.02 + half]
    return np.asarray(np.interp(np.hypot(steps, steps[:, None]), edges, levels[[0, 1, 2, 3, 3, 4]]))


def _in_round_field(rng: Generator, canvas: Array, centre: complex, radius: float) -> Array:
    """The endoscope's own, which is no socket's ring."""
    off = np.abs(GRID / FINE - np.complex64(centre + radius * complex(*rng.normal(0, 0.3, 2))))
    edge, sharpness = radius * rng.uniform(1.5, 3), rng.uniform(0.2, 2)
    return np.asarray(canvas * np.clip((edge - off) * sharpness, 0.02, 1))


def _mark(target: Array, weight: Array, centre: complex, radius: float, lens: complex | None) -> None:
    """Cells beside a socket's own, and sockets beside the sizes that it must find, may be answered either way."""
    off = (centre - cell_centres(*target.shape[1:])) / CELL_PX
    if not 0.7 * RADII_PX[0] < radius < 1.4 * RADII_PX[1]:
        weight[0][np.abs(off) < 1.3] = radius < 35  # a floor, seen large, is a ring too
        return
    near, is_own, ahead = np.abs(off) < 1.1, np.abs(off) < 0.8, lens or 0j
    values = np.broadcast_arrays(is_own, off.real, off.imag, math.log(radius / USUAL_RADIUS_PX), ahead.real, ahead.imag)
    target[:, near] = np.array(values)[:, near]
    weight[0][near] = is_own[near] & (RADII_PX[0] < radius < RADII_PX[1])
    weight[1:, near] = np.array([8 / radius, 8 / radius, 1, *[0.5 * (lens is not None)] * 2])[:, None]


class Boards(Dataset[tuple[Array, Array, Array]]):
    def __init__(self, sockets: Sequence[tuple[Array, complex]], count: int, seed: int) -> None:
        self.sockets, self.count, self.seed = sockets, count, seed

    def __len__(self) -> int:
        return self.count

    def _paste(self, rng: Generator, canvas: Array, centre: complex, radius: float) -> complex | None:
        """Gives where its lens looks, unless its bore does not show that."""
        picture, lens = (
            (_empty_bore(rng), None) if rng.random() < 0.04 else self.sockets[int(rng.integers(len(self.sockets)))]
        )
        turn = cmath.rect(1, rng.uniform(0, math.tau))
        inside = (GRID - np.complex64(FINE * (centre + 0.5 + 0.5j) - 0.5 - 0.5j)) * np.complex64(turn / FINE / radius)
        at = inside * np.float32(SMALL_RADIUS_PX) + np.complex64((SMALL_PX - 1) / 2 * (1 + 1j))
        picture = picture.astype(np.float32) * np.float32(rng.uniform(0.5, 1.1))
        if rng.random() < 0.1:  # so must one that is filled
            middle, filled = (SMALL_PX // 2,) * 2, round(SMALL_RADIUS_PX * rng.uniform(0.5, 0.98))
            picture, lens = cv2.circle(picture, middle, filled, (rng.uniform(0, 255),), -1), None
        if (blur := SMALL_RADIUS_PX * max(0.25 / radius, 0.07 * (rng.random() < 0.06) * rng.random())) > 0.5:
            picture = cv2.GaussianBlur(picture, (0, 0), blur)
        edge, sharpness = rng.uniform(1.3, 1.8), log_uniform(rng, 2, 20)
        canvas += np.clip((edge - np.abs(inside)) * sharpness, 0, 1) * (look_up(picture, at) - canvas)
        return None if lens is None else lens / turn

    def __getitem__(self, index: int) -> tuple[Array, Array, Array]:
        rng, placed = np.random.default_rng([self.seed, index, 2]), list[tuple[complex, float]]()
        canvas = clutter(rng, FINE * SIDE)
        target, weight = np.zeros((2, len(Cells._fields), SIDE // CELL_PX, SIDE // CELL_PX), np.float32)
        weight[0] = 1
        for _ in range(int(rng.choice([0, 1, 1, 2, 3, 4, 4]))):
            radius = log_uniform(rng, *((7, 22) if rng.random() < 0.85 else (4, 120)))
            margin = 0 if rng.random() < 0.5 else 0.2 * SIDE
            centre = complex(*rng.uniform(margin, SIDE - margin, 2))
            if all(abs(centre - other) > 1.5 * radius + 1.15 * its for other, its in placed):
                placed.append((centre, radius))
                _mark(target, weight, centre, radius, self._paste(rng, canvas, centre, radius))
        if len(placed) < 2 and rng.random() < 0.3:
            canvas = _in_round_field(rng, canvas, *(placed or [(SIDE / 2 * (1 + 1j), rng.uniform(5, 20))])[0])
        grey = cv2.resize(canvas, (SIDE, SIDE)) + rng.uniform(0, 1.5) * rng.standard_normal((SIDE, SIDE), np.float32)
        return finder_input(grey), target, weight


def loss(cells: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    found = functional.binary_cross_entropy_with_logits(cells[:, 0], target[:, 0], weight[:, 0])
    misses = weight * functional.smooth_l1_loss(cells, target, reduction="none", beta=0.02)
    return found + 5 * misses[:, 1:].sum(1).mean()


def _boards(scenes: Sequence[Scene], count: int, seed: int) -> Boards:
    rng, sockets = np.random.default_rng(seed), []
    for scene in scenes:
        grey = cv2.cvtColor(photographed(rng, scene)[0], cv2.COLOR_RGB2GRAY)
        sockets.append((cv2.resize(grey, (SMALL_PX, SMALL_PX), interpolation=cv2.INTER_AREA), scene.socket.lens))
    return Boards(sockets, count, seed)


def train(scenes: Sequence[Scene], out: Path, steps: int, seed: int, threads: Threads) -> None:
    torch.manual_seed(seed)
    fit(net := Net(), _boards(scenes, steps * BATCH, seed), loss, threads)
    export(net, (1, SIDE, SIDE), ["cells"], out)


def sample_inputs(scenes: Sequence[Scene], count: int, seed: int) -> list[Array]:
    boards = _boards(scenes, count, seed)
    return [boards[number][0] for number in range(count)]
