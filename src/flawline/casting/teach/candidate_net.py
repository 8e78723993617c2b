"""Train the candidate net on procedural radiographs. Needs the `train` extra."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import Dataset

from flawline.arrays import Array
from flawline.casting.candidates.channels import CHANNELS, net_input
from flawline.casting.quality.noise import noise_level
from flawline.casting.record import KINDS
from flawline.casting.simulate.scenes import SIZE, Void, random_scene
from flawline.core.context import Threads
from flawline.vision.training import BATCH, Layer, export, fit, through

STEPS = 20_000
STRIDE = 2  # working pixels to a cell of the net's output
INVERTED_SHARE = 0.06
MIN_VISIBILITY = 6.0  # a fainter void carries no loss: nobody could tell it from noise


class Net(nn.Module):
    """A U-Net with two outputs.

    For each cell: a flaw's logit, the offset to its centre, the logs of its half sizes, and a logit for each kind.
    For each patch of 8×8 cells: the logit that the picture is a negative.
    """

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                Layer(CHANNELS, 16, 2, 4),
                nn.Sequential(Layer(16, 32, 2), Layer(32, 32)),
                nn.Sequential(Layer(32, 64, 2), Layer(64, 64)),
                nn.Sequential(Layer(64, 64, 2), Layer(64, 64), Layer(64, 64)),
            ]
        )
        self.narrow = nn.ModuleList([Layer(64, 64, size=1), Layer(64, 32, size=1), Layer(32, 16, size=1)])
        self.up = nn.ModuleList([Layer(64, 64), Layer(32, 32), Layer(16, 16)])
        self.head = nn.Conv2d(16, 5 + len(KINDS), 1)
        self.head.bias = nn.Parameter(torch.tensor([-5.0, 0, 0, 1, 1, *[0] * len(KINDS)]))
        self.polarity = nn.Sequential(Layer(64, 32, size=1), nn.Conv2d(32, 1, 1))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        x, deepest = through(self.down, self.narrow, self.up, x)
        return self.head(x), self.polarity(deepest)


def targets(voids: list[Void]) -> Array:
    """(7, cells, cells): label, weight, then the four values that locate a void and its kind, in its core."""
    y, x = STRIDE * np.indices((SIZE // STRIDE, SIZE // STRIDE), np.float32) + (STRIDE - 1) / 2
    target = np.zeros((7, *x.shape), np.float32)
    target[1] = 1
    for void in voids:
        dx, dy = void.x - x, void.y - y
        (a, b), (_, c) = np.linalg.inv(void.covariance + 0.8 * np.eye(2))
        spread = a * dx * dx + 2 * b * dx * dy + c * dy * dy
        target[1][(spread < 6) & (target[0] == 0)] = 0
        if void.visibility < MIN_VISIBILITY:
            continue
        core = spread <= max(1.0, spread.min())
        half = 2.2 * np.sqrt(np.diag(void.covariance))
        target[0][core] = 1
        target[1][core] = 2 / core.sum() ** 0.6  # a large void counts for more than a pore, but not by its area
        target[2][core], target[3][core] = dx[core] / half[0], dy[core] / half[1]
        target[4][core], target[5][core] = np.log(half)
        target[6][core] = KINDS.index(void.kind)
    return target


class Scenes(Dataset[tuple[Array, Array, bool]]):
    def __init__(self, count: int, seed: int) -> None:
        self.count, self.seed = count, seed

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[Array, Array, bool]:
        rng = np.random.default_rng([self.seed, index])
        scene = random_scene(rng)
        # In use the noise is measured over a whole view, which may differ from this corner of it.
        noise = noise_level(scene.image) * math.exp(rng.normal(-0.1, 0.25))
        if rng.random() < INVERTED_SHARE:
            return net_input(1 - scene.image, noise), 0 * targets([]), True
        return net_input(scene.image, noise), targets(scene.voids), False


def loss(output: Tensor, polarity: Tensor, target: Tensor, inverted: Tensor) -> Tensor:
    label, weight = target[:, 0], target[:, 1]
    found = functional.binary_cross_entropy_with_logits(output[:, 0], label, weight, reduction="sum")
    misplaced = functional.smooth_l1_loss(output[:, 1:5], target[:, 2:6], reduction="none", beta=0.2).sum(dim=1)
    misplaced += 0.4 * functional.cross_entropy(output[:, 5:], target[:, 6].long(), reduction="none")
    balance = torch.tensor((1 - INVERTED_SHARE) / INVERTED_SHARE)
    mistaken = functional.binary_cross_entropy_with_logits(polarity.mean((1, 2, 3)), inverted, pos_weight=balance)
    return (found + 0.4 * (misplaced * label * weight).sum()) / len(output) + 1.2 * mistaken


def train(out: Path, steps: int, seed: int, threads: Threads) -> None:
    torch.manual_seed(seed)
    fit(net := Net(), Scenes(steps * BATCH, seed), loss, threads)
    export(net, (CHANNELS, SIZE, SIZE), ["cells", "polarity"], out)
