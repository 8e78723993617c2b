"""Which way a camera travels, from the texture alone: every patch slides away from the point that it heads for."""

import math

import numpy as np

from flawline.arrays import Array

MEMORY = 0.99  # a frame


def _least(scatter: Array, noise: Array) -> Array:
    """Taubin's fit. Plain least squares would be drawn towards the picture's middle by the noise."""
    whiten = np.linalg.inv(np.linalg.cholesky(noise + 1e-12 * np.eye(3)))
    way = np.linalg.eigh(whiten @ scatter @ whiten.T)[1][:, 0] @ whiten
    return np.asarray(way / math.hypot(*way))


class Heading:
    def __init__(self) -> None:
        self._sums = np.zeros((2, 3, 3))
        self.way: Array | None = None
        """In the camera's frame, forwards or backwards."""

    def learn(self, before: Array, after: Array, least: float) -> None:
        """From the rays of some patches in two frames, whose z is 1, if they have slid by more than `least`."""
        slides = after - before
        usual = np.median(slides, axis=0)
        is_plain = np.linalg.norm(slides - usual, axis=1) < 0.5 * math.hypot(*usual)
        if math.hypot(*usual) < least or is_plain.sum() < 3:
            return
        normals, (x, y, one) = np.cross(before[is_plain], after[is_plain]), before[is_plain].T
        by_noise = np.array([[one, 0 * x, -x], [0 * x, one, -y]])  # how a normal moves with a patch's two errors
        weights = one
        for _ in range(3):  # a shadow's edge, or a patch on two surfaces, slides askew
            sums = MEMORY * self._sums + [normals.T * weights @ normals, (by_noise * weights @ by_noise.mT).sum(axis=0)]
            self.way = _least(*sums)
            misses = np.abs(normals @ self.way)
            weights = 1 / (1 + (misses / (2 * np.median(misses) + 1e-12)) ** 2)
        self._sums = sums
