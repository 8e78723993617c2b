"""What the wire net sees: the bore at one size, whatever the exposure and the metal's colour."""

from typing import NamedTuple

import cv2
import numpy as np

from flawline.arrays import Array

SIDE, RING_PX = 160, 72.0  # of the crop, and the ring's radius in it
CHANNELS = 4


class Maps(NamedTuple):
    """The net's outputs in their order, each (SIDE, SIDE) from 0 to 1.

    Wires in their place are drawn whole, also where a displaced one hides them.
    """

    body: Array
    axis: Array
    displaced_body: Array
    displaced_axis: Array
    floor: Array


def net_input(crop: Array) -> Array:
    """(CHANNELS, SIDE, SIDE) from an RGB crop of any depth."""
    red, green, blue = np.log(
        np.maximum(np.moveaxis(crop, 2, 0) / np.float32(crop.mean() + 1e-12), 0) + np.float32(0.1)
    )
    grey = (red + green + blue) / 3
    stack = np.stack([2 * grey, 5 * (grey - cv2.blur(grey, (15, 15))), 6 * (red - green), 6 * (blue - green)])
    stack[2:] -= stack[2:].mean(axis=(1, 2), keepdims=True)
    return np.asarray(stack, np.float32)
