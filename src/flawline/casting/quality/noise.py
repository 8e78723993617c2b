"""A picture's noise, which is the unit of all that is looked for in it."""

import cv2
import numpy as np

from flawline.arrays import Array

CLIPPED = 0.02  # this close to black or white, a pixel has lost its noise
MIN_NOISE = 3e-4


def blur(image: Array, sigma: float) -> Array:
    size = 2 * int(2.5 * sigma + 0.5) + 1
    return cv2.GaussianBlur(image, (size, size), sigma, borderType=cv2.BORDER_REPLICATE)


def noise_level(image: Array, floor: float = MIN_NOISE) -> float:
    """Robust spread of the finest detail of an image scaled to 0..1, where it is not clipped."""
    smooth = blur(image, 1.0)[::3, ::3]
    detail = np.abs(image[::3, ::3] - smooth)[(smooth > CLIPPED) & (smooth < 1 - CLIPPED)]
    middle = detail.size // 2
    return max(1.4826 * float(np.partition(detail, middle)[middle]), floor) if detail.size else floor
