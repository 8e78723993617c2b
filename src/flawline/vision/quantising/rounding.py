"""Weights as integers. Each one's rounding error is made up for by those that are not yet rounded.

That is GPTQ (Frantar et al., 2023).
"""

import numpy as np

from flawline.arrays import Array

LARGEST_WEIGHT = 63  # 7 bits, or the sum of two products overflows on a processor without VNNI
DAMPING = 0.001  # keeps inputs that are nearly alike from being traded against each other without end


def round_weights(weights: Array, moments: Array) -> tuple[Array, Array]:
    """The integers and each row's step. The last column is the bias, which has 32 bits and so takes what is left.

    `moments` are the summed products of the inputs that the columns weigh.
    """
    steps = np.abs(weights[:, :-1]).max(axis=1, keepdims=True) / LARGEST_WEIGHT + 1e-12
    steps = np.maximum(steps, np.abs(weights[:, -1:]) / 2**30)
    left, levels = weights / steps, np.diag(moments)
    damped = moments + np.diag(DAMPING * (levels + np.append(np.full(len(levels) - 1, levels.mean()), 0)))
    spread = np.linalg.cholesky(np.linalg.inv(damped)).T
    for column in range(left.shape[1] - 1):
        error = left[:, column] - np.clip(np.rint(left[:, column]), -LARGEST_WEIGHT, LARGEST_WEIGHT)
        left[:, column:] -= np.outer(error / spread[column, column], spread[column, column:])
    return np.rint(left), steps[:, 0]
