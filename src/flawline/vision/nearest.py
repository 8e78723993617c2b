"""The inner loop of the dense comparison."""

import numpy as np

from flawline.arrays import Array
from flawline.vision.kernels import kernel


@kernel
def lower_to_nearest(nearest: Array, features: Array, others: Array, spread: Array, reach: tuple[int, int]) -> None:
    rows, columns, count = features.shape
    for y in range(rows):
        for x in range(columns):
            for v in range(max(y - reach[0], 0), min(y + reach[0] + 1, rows)):
                for u in range(max(x - reach[1], 0), min(x + reach[1] + 1, columns)):
                    square = np.float32(0)
                    for n in range(count):
                        square += (features[y, x, n] - others[v, u, n]) ** 2
                    nearest[y, x] = min(nearest[y, x], np.sqrt(square) / spread[v, u])
