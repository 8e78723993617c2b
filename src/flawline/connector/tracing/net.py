"""A small net, trained on simulated sockets, marks the wires, the ring, the floor and what is wrong with them."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from flawline.arrays import Array
from flawline.connector.locating.circle import Halves, look_up
from flawline.connector.locating.pose import CROP_MIDDLE, CROP_RING_PX, Pose, view_points
from flawline.connector.tracing.channels import Shapes, Signs, net_input
from flawline.vision.nets import forward

WIRE_NET = Path(__file__).parents[1] / "models" / "wires.onnx"
MIRRORS = ((1, -1), (-1, 1), (-1, -1))


@dataclass(frozen=True)
class Look:
    pose: Pose
    """By which the view was straightened."""
    view: Array
    channels: Array
    shapes: Shapes
    signs: Signs


def _marks(channels: Array) -> list[Array]:
    return forward(WIRE_NET, channels, ["shapes", "signs"])


def look_at(rgb: Halves, pose: Pose) -> Look:
    view = look_up(pose.crop(rgb), view_points(pose.lens) * np.float32(CROP_RING_PX) + np.complex64(CROP_MIDDLE))
    shapes, signs = _marks(channels := net_input(view))
    return Look(pose, view, channels, Shapes(*shapes), Signs(*signs))


def with_mirrors(look: Look) -> Look:
    """The mean of four looks: a wire is the same in a mirror, and a quirk of the net is not."""
    totals = np.array(look.shapes), np.array(look.signs)
    for y, x in MIRRORS:
        for total, marks in zip(totals, _marks(look.channels[:, ::y, ::x].copy()), strict=True):
            total += marks[:, ::y, ::x]
    return replace(look, shapes=Shapes(*totals[0] / 4), signs=Signs(*totals[1] / 4))


def fine(cells: Array) -> Array:
    """Places among the signs as pixels of the view."""
    return np.asarray(2 * cells + (0.5 + 0.5j))


def coarse(pixels: Array) -> Array:
    return np.asarray((pixels - (0.5 + 0.5j)) / 2)
