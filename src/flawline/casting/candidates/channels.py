"""What the candidate net sees: a picture's fine structure, in units of its own noise."""

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.casting.quality.noise import blur

STRIDE = 2  # working pixels to a cell of the net's output
SIGN_BIT = np.uint32(1 << 31)
CURVATURE_SIGMAS = (1.0, 2.0, 4.0)
CHANNELS = 4 + 2 * len(CURVATURE_SIGMAS)


def curvatures(smooth: Array, gain: float) -> tuple[Array, Array]:
    """The Hessian's eigenvalues, negated: both are positive on a bright spot, only one on a ridge."""
    xx, yy, xy = (
        cv2.Sobel(smooth, cv2.CV_32F, dx, dy, ksize=3, scale=scale * gain, borderType=cv2.BORDER_REPLICATE)
        for dx, dy, scale in ((2, 0, -1 / 8), (0, 2, -1 / 8), (1, 1, -1 / 4))
    )
    mean, spread = xx + yy, cv2.magnitude(xx - yy, xy)
    return mean - spread, mean + spread


def _compress(values: Array, out: Array) -> None:
    """Edges stand hundreds of times above the noise and flaws only a few: take the log, keeping the sign."""
    np.abs(values, out=out)
    out += 1
    cv2.log(out, out)
    out.view(np.uint32)[:] |= values.view(np.uint32) & SIGN_BIT  # np.copysign takes four times as long


def net_input(image: Array, noise: float, is_binned: bool) -> Array:
    """(CHANNELS, height, width) float32, from an image scaled to 0..1.

    The net is told if the image `is_binned`, since what is a pore and what a pocket depends on the scale.
    """
    stack = np.empty((CHANNELS, *image.shape), np.float32)
    scaled = image * np.float32(1 / noise)
    stack[0] = 4 * image - 2
    # A median leaves steps and ramps as they are, so its residual shows a void that sits on an edge.
    _compress(scaled - cv2.medianBlur(scaled, 5), stack[1])
    for index, sigma in enumerate(CURVATURE_SIGMAS):
        smooth = blur(scaled, sigma)
        if index == 0:
            _compress(scaled - smooth, stack[2])
        weak, strong = curvatures(smooth, gain=3 * sigma**2.5)  # which brings noise to about 1 at every scale
        _compress(weak, stack[3 + 2 * index])
        _compress(strong, stack[4 + 2 * index])
    stack[-1] = is_binned
    return stack
