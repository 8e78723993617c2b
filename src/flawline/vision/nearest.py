"""The inner loop of the dense comparison."""

import numpy as np

from flawline.arrays import Array
from flawline.vision.kernels import kernel

REACH = 2  # cells by which a place may be off


@kernel
def lower_to_nearest(nearest: Array, features: Array, others: Array, spread: Array) -> None:
    rows, columns, count = features.shape
    for y in range(rows):
        for x in range(columns):
            for v in range(max(y - REACH, 0), min(y + REACH + 1, rows)):
                for u in range(max(x - REACH, 0), min(x + REACH + 1, columns)):
                    square = np.float32(0)
                    for n in range(count):
                        square += (features[y, x, n] - others[v, u, n]) ** 2
                    nearest[y, x] = min(nearest[y, x], np.sqrt(square) / spread[v, u])
