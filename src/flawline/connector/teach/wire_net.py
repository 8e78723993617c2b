"""Train the wire net on simulated sockets. Needs the `train` extra."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import Dataset

from flawline.arrays import Array
from flawline.connector.simulate.socket import View, make_socket, render
from flawline.connector.tracing.channels import CHANNELS, RING_PX, SIDE, Maps, net_input
from flawline.core.context import Threads
from flawline.vision.training import BATCH, Layer, export, fit, through

OUTPUTS, STEPS = len(Maps._fields), 8000


class Net(nn.Module):
    """A U-Net at half size. Its output holds four pixels to a cell, as `pixel_shuffle` takes them."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                Layer(CHANNELS, 24, 2, 4),
                nn.Sequential(Layer(24, 32, 2), Layer(32, 32)),
                nn.Sequential(Layer(32, 48, 2), Layer(48, 48)),
                nn.Sequential(Layer(48, 64, 2), Layer(64, 64), Layer(64, 64)),
            ]
        )
        self.narrow = nn.ModuleList([Layer(64, 48, size=1), Layer(48, 32, size=1), Layer(32, 24, size=1)])
        self.up = nn.ModuleList([Layer(48, 48), Layer(32, 32), Layer(24, 24)])
        self.head = nn.Conv2d(24, 4 * OUTPUTS, 1)
        self.head.bias = nn.Parameter(torch.full((4 * OUTPUTS,), -3.0))

    def forward(self, x: Tensor) -> tuple[Tensor]:
        return (self.head(through(self.down, self.narrow, self.up, x)[0]),)


class Sockets(Dataset[tuple[Array, Array, Array]]):
    def __init__(self, count: int, seed: int) -> None:
        self.count, self.seed = count, seed

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[Array, Array, Array]:
        rng = np.random.default_rng([self.seed, index])
        odds = {"lacking": 0.2, "stub": 0.3, "gap": 0.6, "bent": 0.2, "extra": 0.05}
        faults = [fault for fault, chance in odds.items() if rng.random() < chance]
        socket = make_socket(rng, int(rng.choice([3, 4, 5, 5, 5, 6, 7, 8, 9])), faults, thin=rng.random() < 0.2)
        centre = (SIDE - 1) / 2 * (1 + 1j) + complex(*rng.normal(0, 0.8, 2))
        view = View((SIDE, SIDE), centre, RING_PX * rng.normal(1, 0.015), complex(*rng.normal(0, 0.008, 2)))
        image, splats = render(rng, socket, view, dark_wires=rng.random() < 0.15)
        if rng.random() < 0.3:
            image = np.repeat(image.mean(axis=2, keepdims=True, dtype=np.float32), 3, axis=2)

        target, weight = np.zeros((OUTPUTS, SIDE, SIDE), np.float32), np.ones((1, SIDE, SIDE), np.float32)
        maps = Maps(*target)  # views of it
        for wire, splat in zip(socket.wires, splats, strict=True):
            own = (maps.displaced_body, maps.displaced_axis) if wire.state == "displaced" else (maps.body, maps.axis)
            for marks, drawn in zip(own, splat, strict=False):
                np.maximum(marks, drawn, out=marks)
            if wire.state == "broken":  # a gap is a few pixels, and decides the part
                weight[0] += 3 * view.splat(replace(wire, present=~wire.present))[0] * (1 - splat[0])
        middle, radius = socket.floor
        maps.floor[:] = np.clip((radius - np.abs(view.plane() - middle)) * RING_PX + 0.5, 0, 1)
        return net_input(image), target, weight


def loss(output: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(functional.pixel_shuffle(output, 2), target, weight)


def train(out: Path, steps: int, seed: int, threads: Threads) -> None:
    torch.manual_seed(seed)
    fit(net := Net(), Sockets(steps * BATCH, seed), loss, threads)
    export(net, (CHANNELS, SIDE, SIDE), ["maps"], out)
