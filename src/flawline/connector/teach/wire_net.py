"""Train the wire net on simulated sockets. Needs the `train` extra."""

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
from flawline.connector.locating.pose import SIDE, view_points
from flawline.connector.simulate.socket import Socket
from flawline.connector.teach.marks import Marks, draw_marks
from flawline.connector.teach.painting import paint_crack, paint_matter, paint_out_wire
from flawline.connector.teach.scenes import Scene, clutter, photographed
from flawline.connector.tracing.channels import CHANNELS, Shapes, Signs, net_input
from flawline.core.context import Threads
from flawline.vision.training import BATCH, Layer, export, fit, through

STEPS = 36_000
SHAPE_WEIGHTS = (2.5, 1.0, 1.5, 1.0, 0.5)
SIGN_WEIGHTS = {"floor": 1.0, "foot": 2.0, "broken": 2.5, "odd": 1.0, "foreign": 2.5, "damaged": 1.5}
WEIGHTS = torch.tensor(
    [each / 4 for each in SHAPE_WEIGHTS for _ in range(4)] + [SIGN_WEIGHTS[name] for name in Signs._fields]
)
MOST_COPIES, CLEAR_CONTRAST = 10, 0.075
FLAT_WEIGHT = 1.5  # hard shadows are the harder to tell from wires
PEAK_WEIGHT = 0.012


class Net(nn.Module):
    """A U-Net at half size. Its shapes hold four pixels to a cell, as `pixel_shuffle` takes them.

    Its deepest level is told the mean of itself, by which a wire can be held against the others. The signs also come
    straight from two lower levels, since the top one is too narrow to carry them beside the shapes.
    """

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                Layer(CHANNELS, 32, 2, 4),
                nn.Sequential(Layer(32, 32, 2), Layer(32, 32)),
                nn.Sequential(Layer(32, 64, 2), Layer(64, 64)),
                nn.Sequential(Layer(64, 96, 2), Layer(96, 96), WithWhole(96), Layer(96, 96), Layer(96, 96)),
            ]
        )
        self.narrow = nn.ModuleList([Layer(96, 64, size=1), Layer(64, 32, size=1), Layer(32, 32, size=1)])
        self.up = nn.ModuleList([Layer(64, 64), Layer(32, 32), Layer(32, 32)])
        self.head = nn.Conv2d(32, 4 * len(Shapes._fields) + len(Signs._fields), 1)
        self.head.bias = nn.Parameter(torch.full((self.head.out_channels,), -3.0))
        self.sign_heads = nn.ModuleList(
            [nn.Sequential(Layer(width, 64, size=1), nn.Conv2d(64, len(Signs._fields), 1)) for width in (64, 32)]
        )

    def forward(self, x: Tensor) -> tuple[Tensor]:
        *_, quarter, half, whole = through(self.down, self.narrow, self.up, x)
        wide = _doubled(_doubled(self.sign_heads[0](quarter)) + self.sign_heads[1](half))
        return (self.head(whole) + functional.pad(wide, (0, 0, 0, 0, 4 * len(Shapes._fields), 0)),)


def _doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0, mode="bilinear")


class WithWhole(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(channels, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.mix(x.mean(dim=(2, 3), keepdim=True))


class Shipped(nn.Module):
    def __init__(self, net: Net) -> None:
        super().__init__()
        self.net = net

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        cells = torch.sigmoid(self.net(x)[0])
        return functional.pixel_shuffle(cells[:, : -len(Signs._fields)], 2), cells[:, -len(Signs._fields) :]


def _misplaced(rng: Generator, lens: complex) -> Array:
    """The view's points in true radii, where the socket is turned, perhaps mirrored, and found a little off."""
    turn, is_mirrored = cmath.rect(1, rng.uniform(0, math.tau)), rng.random() < 0.5
    error = 2.0 if rng.random() < 0.15 else 0.8
    shift, lens_error, squash = (complex(*rng.normal(0, spread * error, 2)) for spread in (0.011, 0.04, 0.007))
    found = (lens / turn).conjugate() if is_mirrored else lens / turn
    points = view_points(found + lens_error)
    points = (
        points * np.float32(rng.normal(1, 0.017 * error)) + np.complex64(squash) * points.conj() + np.complex64(shift)
    )
    return np.asarray((points.conj() if is_mirrored else points) * np.complex64(turn))


def _no_socket(rng: Generator, side: int, radius_px: float, mouth: float) -> Array:
    """A washer, a dial or a wheel."""
    picture, middle = np.clip(clutter(rng, side), 0, 255).astype(np.uint8), (side // 2, side // 2)
    ink, spokes, thickness = rng.uniform(100, 255), int(rng.choice([0, 0, 3, 5, 6, 8])), int(rng.integers(2, 22))
    for end in side / 2 * (1 + 1j) + radius_px * np.exp(1j * math.tau * np.arange(spokes) / max(spokes, 1)):
        cv2.line(picture, middle, (round(end.real), round(end.imag)), (ink,), thickness)
    cv2.circle(picture, middle, round(radius_px * rng.uniform(0, 0.4)), (rng.uniform(0, 255),), -1)
    cv2.circle(picture, middle, round(radius_px), (ink,), round(2 * (1 - mouth) * radius_px))
    soft = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 2))
    return np.asarray(soft[..., None] * np.exp(rng.normal(0, 0.1, 3)), np.float32)


def _paint_faults(rng: Generator, picture: Array, radius_px: float, socket: Socket, at: Array, marks: Marks) -> None:
    """Into the picture and into its marks. `at` is where each pixel of the view lies in the picture."""
    shapes, signs = Shapes(*marks.shapes), Signs(*marks.signs)

    def add(sign: Array, mask: Array) -> None:
        np.maximum(sign, cv2.resize(mask, sign.shape[::-1]), out=sign)

    sound = [number for number, wire in enumerate(socket.wires) if wire.fault is None]
    if sound and rng.random() < 0.3:
        number = int(rng.choice(sound))
        if (mask := paint_out_wire(rng, picture, radius_px, socket, number)) is not None:
            gone = look_up(mask, at)
            add(signs.broken, gone * shapes.body)
            marks.weight[:] += 2 * signs.broken
            marks.shapes[:2] *= 1 - gone  # its body and its axis
            marks.of_wires[0, number + 1] = 1
    if socket.wires and rng.random() < 0.04:
        add(signs.damaged, look_up(paint_crack(rng, picture, radius_px, socket), at))
    if rng.random() < 0.18:
        add(signs.foreign, look_up(paint_matter(rng, picture, radius_px, socket.floor[0]), at))


class Sockets(Dataset[tuple[Array, ...]]):
    def __init__(self, scenes: Sequence[Scene], count: int, seed: int) -> None:
        # Where the wires hardly show there is little to learn, but for the doubt that is due.
        copies = np.clip(
            [MOST_COPIES * scene.light.wire_contrast() / CLEAR_CONTRAST for scene in scenes], 1, MOST_COPIES
        )
        copies *= [FLAT_WEIGHT if scene.is_flat else 1 for scene in scenes]
        self.scenes = [scene for scene, count in zip(scenes, copies, strict=True) for _ in range(round(count))]
        self.count, self.seed = count, seed

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[Array, ...]:
        rng = np.random.default_rng([self.seed, index, 1])
        scene = self.scenes[int(rng.integers(len(self.scenes)))]
        plane = _misplaced(rng, scene.socket.lens)
        marks = draw_marks(scene.socket, plane)
        picture, radius_px = photographed(rng, scene)
        at = plane * np.float32(radius_px) + np.complex64((len(picture) - 1) / 2 * (1 + 1j))
        _paint_faults(rng, picture, radius_px, scene.socket, at, marks)
        if rng.random() < 0.025:
            picture = _no_socket(rng, len(picture), radius_px, scene.socket.design.mouth)
            for marked in (*marks.shapes[:-1], marks.signs, marks.owner, marks.of_wires):  # all but the ring
                marked[:] = 0
        elif rng.random() < 0.35:
            picture = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        cells = [each[row::2, column::2] for each in marks.shapes for row in range(2) for column in range(2)]
        target = np.array([*cells, *marks.signs])
        return net_input(look_up(picture, at)), target, marks.weight[None], marks.owner.astype(np.uint8), marks.of_wires


def _peak_loss(logits: Tensor, regions: Tensor, target: Tensor) -> Tensor:
    """The highest value in a region says whether it has the fault, which is how the inspection reads it."""
    peaks = torch.full(target.shape, -20.0).scatter_reduce(1, regions.flatten(1), logits.flatten(1), "amax")
    return functional.binary_cross_entropy_with_logits(peaks, target * (peaks > -20)) * target.shape[1]


def loss(cells: Tensor, target: Tensor, weight: Tensor, owner: Tensor, of_wires: Tensor) -> Tensor:
    entropy = functional.binary_cross_entropy_with_logits(cells, target, reduction="none")
    total = (entropy * weight).mean((0, 2, 3)) @ WEIGHTS
    coarse, signs = cells[:, -len(Signs._fields) :].contiguous(), target[:, -len(Signs._fields) :]
    marked, true = Signs(*coarse.unbind(1)), Signs(*signs.unbind(1))
    peaks = _peak_loss(marked.broken, owner.long(), of_wires[:, 0])
    peaks += _peak_loss(marked.odd, owner.long(), of_wires[:, 1]) / 2
    bent = 4 * Shapes._fields.index("displaced_body")
    for logits, truth in (
        (marked.foreign, true.foreign),
        (marked.damaged, true.damaged),
        (cells[:, bent], target[:, bent]),
    ):
        near = functional.avg_pool2d(truth[:, None], 4)
        near = functional.interpolate(functional.max_pool2d(near, 3, 1, 1), scale_factor=4.0) > 0
        peaks += _peak_loss(logits, near.long(), torch.tensor([[0.0, 1.0]]).expand(len(near), 2))
    return total + PEAK_WEIGHT * peaks


def train(scenes: Sequence[Scene], out: Path, steps: int, seed: int, threads: Threads) -> None:
    torch.manual_seed(seed)
    fit(net := Net(), Sockets(scenes, steps * BATCH, seed), loss, threads)
    export(Shipped(net), (CHANNELS, SIDE, SIDE), ["shapes", "signs"], out)


def sample_inputs(scenes: Sequence[Scene], count: int, seed: int) -> list[Array]:
    sockets = Sockets(scenes, count, seed)
    return [sockets[number][0] for number in range(count)]
