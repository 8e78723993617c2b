"""Train the candidate net on procedural radiographs. Needs the `train` extra."""

import math
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel
from torch.utils.data import Dataset

from flawline.arrays import Array
from flawline.casting.candidates.channels import CHANNELS, STRIDE, net_input
from flawline.casting.quality.noise import noise_level
from flawline.casting.record import KINDS
from flawline.casting.simulate.scenes import SIZE, Void, random_scene
from flawline.core.context import Threads
from flawline.vision.training import BATCH, Layer, export, fit, through

STEPS = 44_000
AVERAGED_AT = (
    20 / 22,
    21 / 22,
    1.0,
)  # of the steps. What real views get wavers from step to step, and less in the mean
REUSED_AFTER = 256  # scenes
INVERTED_SHARE, BINNED_SHARE = 0.05, 0.38
MAX_SPREAD_PX = 17.0  # a flaw that is wider has a mask, and no centre that could be seen from within it
MASK_WEIGHT = 0.04  # of a cell of the mask, against one of a centre
MIN_VISIBILITY = 6.0  # a fainter void carries no loss: nobody could tell it from noise


class Net(nn.Module):
    """A U-Net with two outputs.

    For each cell: a flaw's logit, the offset to its centre, the logs of its half sizes, the logit that the cell lies
    in a flaw, and a logit for each kind.
    For each patch of 8×8 cells: the logit that the picture is a negative.
    """

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                Layer(CHANNELS, 16, 2, 4),
                nn.Sequential(Layer(16, 32, 2), Layer(32, 32)),
                nn.Sequential(Layer(32, 64, 2), Layer(64, 64)),
                nn.Sequential(Layer(64, 96, 2), Layer(96, 96), Layer(96, 96)),
            ]
        )
        self.narrow = nn.ModuleList([Layer(96, 64, size=1), Layer(64, 32, size=1), Layer(32, 16, size=1)])
        self.up = nn.ModuleList([Layer(64, 64), Layer(32, 32), Layer(16, 16)])
        self.head = nn.Conv2d(16, 6 + len(KINDS), 1)
        self.head.bias = nn.Parameter(torch.tensor([-5.0, 0, 0, 1, 1, -3, *[0] * len(KINDS)]))
        self.polarity = nn.Sequential(Layer(96, 32, size=1), nn.Conv2d(32, 1, 1))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        deepest, *_, x = through(self.down, self.narrow, self.up, x)
        return self.head(x), self.polarity(deepest)


class Targets(NamedTuple):
    """What each cell should say. Each is (cells, cells), but for `box`."""

    is_centre: Any
    centre_weight: Any
    box: Any
    """(4, cells, cells): the offset to the centre, and the logs of the half sizes."""
    is_inside: Any
    inside_weight: Any
    kind: Any


def targets(voids: list[Void], weight: float = 1.0) -> Targets:
    y, x = STRIDE * np.indices((SIZE // STRIDE, SIZE // STRIDE), np.float32) + (STRIDE - 1) / 2
    is_centre, is_inside, kind = np.zeros((3, *x.shape), np.float32)
    centre_weight, inside_weight = np.full((2, *x.shape), weight, np.float32)
    box = np.zeros((4, *x.shape), np.float32)
    for void in voids:
        dx, dy = void.x - x, void.y - y
        (a, b), (_, c) = np.linalg.inv(void.covariance + 0.8 * np.eye(2))
        spread = a * dx * dx + 2 * b * dx * dy + c * dy * dy
        inside = cv2.resize(void.mask.astype(np.float32), x.shape, interpolation=cv2.INTER_AREA)
        covered = cv2.dilate(inside, np.ones((3, 3), np.uint8)) > 0
        is_compact = np.linalg.eigvalsh(void.covariance)[1] < MAX_SPREAD_PX**2
        centre_weight[(covered | ((spread < 6) & is_compact)) & (is_centre == 0)] = 0
        # A wide flaw's summed signal passes for visible long before any part of it is.
        if void.visibility < MIN_VISIBILITY * max(void.mask.sum() / 150, 1) ** 0.25:
            inside_weight[covered] = 0
            continue
        np.maximum(is_inside, inside, out=is_inside)
        kind[covered] = KINDS.index(void.kind)
        if is_compact:
            core, half = spread <= max(1.0, spread.min()), 2.2 * np.sqrt(np.diag(void.covariance))
            is_centre[core], kind[core] = 1, KINDS.index(void.kind)
            centre_weight[core] = 2 / core.sum() ** 0.6  # a large void counts for more than a pore, but not by its area
            box[:2, core], box[2:, core] = (dx[core] / half[0], dy[core] / half[1]), np.log(half)[:, None]
    return Targets(is_centre, centre_weight, box, is_inside, inside_weight, kind)


@lru_cache(REUSED_AFTER)
def _example(seed: int, number: int) -> tuple[Array, bool, Targets]:
    rng = np.random.default_rng([seed, number])
    is_binned = rng.random() < BINNED_SHARE
    scene = random_scene(rng, 1 + is_binned)
    # In use the noise is measured over a whole view, which may differ from this corner of it.
    noise = noise_level(scene.image) * math.exp(rng.normal(-0.1, 0.25))
    if rng.random() < INVERTED_SHARE:
        return net_input(1 - scene.image, noise, is_binned), True, targets([], weight=0)
    return net_input(scene.image, noise, is_binned), False, targets(scene.voids)


class Scenes(Dataset[tuple[Array | bool, ...]]):
    """Drawing a scene takes longer than learning from it, so each comes again a little later, with x and y swapped."""

    def __init__(self, count: int, seed: int) -> None:
        self.count, self.seed = count, seed

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[Array | bool, ...]:
        run, place = divmod(index, REUSED_AFTER)
        channels, is_inverted, target = _example(self.seed, run // 2 * REUSED_AFTER + place)
        if run % 2:
            target = target._replace(box=target.box[[1, 0, 3, 2]])
            return channels.swapaxes(-1, -2), is_inverted, *(each.swapaxes(-1, -2) for each in target)
        return channels, is_inverted, *target


def loss(output: Tensor, polarity: Tensor, inverted: Tensor, *fields: Tensor) -> Tensor:
    target, (centre, box, inside, kind) = Targets(*fields), output.split([1, 4, 1, len(KINDS)], dim=1)
    summed = partial(functional.binary_cross_entropy_with_logits, reduction="sum")
    in_core = target.is_centre * target.centre_weight
    total = summed(centre[:, 0], target.is_centre, target.centre_weight)
    total += MASK_WEIGHT * summed(inside[:, 0], target.is_inside, target.inside_weight)
    total += 0.4 * (functional.smooth_l1_loss(box, target.box, reduction="none", beta=0.2).sum(dim=1) * in_core).sum()
    misnamed = functional.cross_entropy(kind, target.kind.long(), reduction="none")
    total += 0.16 * (misnamed * (in_core + MASK_WEIGHT * target.is_inside)).sum()
    balance = torch.tensor((1 - INVERTED_SHARE) / INVERTED_SHARE)
    mistaken = functional.binary_cross_entropy_with_logits(polarity.mean((1, 2, 3)), inverted, pos_weight=balance)
    return total / len(output) + 1.2 * mistaken


def train(out: Path, steps: int, seed: int, threads: Threads) -> None:
    torch.manual_seed(seed)
    mean = AveragedModel(net := Net(), use_buffers=True)

    def after_step(label: str, done: int, total: int) -> None:
        if done in {round(share * total) for share in AVERAGED_AT}:
            mean.update_parameters(net)
        threads.on_progress(label, done, total)

    fit(net, Scenes(steps * BATCH, seed), loss, replace(threads, on_progress=after_step))
    export(mean.module, (CHANNELS, SIZE, SIZE), ["cells", "polarity"], out)


def sample_inputs(count: int, seed: int) -> list[Array]:
    return [_example(seed, number)[0] for number in range(count)]


def sample_pictures(count: int, seed: int) -> list[Array]:
    """As the feature net gets them."""
    return [random_scene(np.random.default_rng([seed, number]), 2).image[None] for number in range(count)]
