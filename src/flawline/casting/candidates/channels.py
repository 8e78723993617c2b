"""What the candidate net sees: a picture's fine structure, in units of its own noise."""

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.casting.quality.noise import blur

STRIDE = 2  # working pixels to a cell of the net's output
CURVATURE_SIGMAS = (1.0, 2.0, 4.0)
CHANNELS = 4 + 2 * len(CURVATURE_SIGMAS)


def curvatures(smooth: Array) -> tuple[Array, Array]:
    """The Hessian's eigenvalues, negated: both are positive on a bright spot, only one on a ridge."""
    xx, yy, xy = (
        cv2.Sobel(smooth, cv2.CV_32F, dx, dy, ksize=3, scale=scale, borderType=cv2.BORDER_REPLICATE)
        for dx, dy, scale in ((2, 0, -1 / 8), (0, 2, -1 / 8), (1, 1, -1 / 4))
    )
    mean, spread = xx + yy, cv2.magnitude(xx - yy, xy)
    return mean - spread, mean + spread


def net_input(image: Array, noise: float, is_binned: bool) -> Array:
    """(CHANNELS, height, width) float32, from an image scaled to 0..1.

    The net is told if the image `is_binned`, since what is a pore and what a pocket depends on the scale.
    """
    stack = np.empty((CHANNELS, *image.shape), np.float32)
    scaled = image * np.float32(1 / noise)
    stack[0] = 4 * image - 2
    # A median leaves steps and ramps as they are, so its residual shows a void that sits on an edge.
    stack[1] = scaled - cv2.medianBlur(scaled, 5)
    for index, sigma in enumerate(CURVATURE_SIGMAS):
        smooth = blur(scaled, sigma)
        if index == 0:
            stack[2] = scaled - smooth
        weak, strong = curvatures(smooth)
        gain = 3 * sigma**2.5  # brings noise to about 1 at every scale
        np.multiply(weak, gain, out=stack[3 + 2 * index])
        np.multiply(strong, gain, out=stack[4 + 2 * index])
    stack[-1] = is_binned
    for channel in stack[1:-1]:
        # Edges stand hundreds of times above the noise and flaws only a few: compress, keeping the sign.
        np.abs(channel, out=scaled)
        scaled += 1
        np.copysign(np.log(scaled, out=scaled), channel, out=channel)
    return stack
