"""What the wire net sees, whatever the exposure and the metal's colour, and what it marks."""

from typing import NamedTuple

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.connector.locating.pose import RADIUS

CHANNELS = 4
ON_SOCKET = (RADIUS < 1.1).astype(np.uint8)
MIX = np.array([[2 / 3, 2 / 3, 2 / 3], [4, -4, 0], [0, -4, 4]])


class Shapes(NamedTuple):
    """Each is a probability, at every pixel of the straightened view.

    Wires in their place are drawn whole, also where something hides them.
    """

    body: Array
    axis: Array
    displaced_body: Array
    displaced_axis: Array
    ring: Array


class Signs(NamedTuple):
    """Each is a probability, at every other pixel of the view."""

    floor: Array
    foot: Array
    """Where a wire ends on the floor."""
    broken: Array
    odd: Array
    """A wire unlike the others: kinked, slack, thin or corroded."""
    foreign: Array
    damaged: Array
    """Of the ring."""


def net_input(view: Array) -> Array:
    """(CHANNELS, SIDE, SIDE) from an RGB view of any depth."""
    level = sum(cv2.mean(view, ON_SOCKET)) / 3 + 1e-12
    light = cv2.log(np.maximum(view * np.float32(1 / level), 0, dtype=np.float32) + np.float32(0.1))
    grey, red, blue = cv2.split(cv2.transform(light, MIX))
    red, blue = (each - np.float32(cv2.mean(each, ON_SOCKET)[0]) for each in (red, blue))
    return np.stack([grey, 2.5 * (grey - cv2.blur(grey, (15, 15))), red, blue])
