"""The one rigid motion that most patches agree on. All is in the camera's frame, in mm."""

from typing import NamedTuple

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.vision.kernels import kernel

TRIALS, ROUNDS = 16, 2
TILT_SPREAD = 0.003  # in radians: a robot hardly rolls or pitches between two frames, and a narrow view cannot tell
LEAST_PATCHES, LEAST_SHARE = 10, 0.5  # that must agree; the second of those that were followed


class Rigid(NamedTuple):
    """A point X of the plate moves to turn @ X + shift."""

    turn: Array = np.eye(3)
    shift: Array = np.zeros(3)

    def of(self, points: Array) -> Array:
        return np.asarray(points @ self.turn.T + self.shift)

    def undo(self, points: Array) -> Array:
        return np.asarray((points - self.shift) @ self.turn)


@kernel
def _equations(points: Array, rays: Array, centre: Array) -> tuple[Array, Array]:
    """(n, 2, 6) and (n, 2): a small shift, and a small turn about the centre, put each point on its ray."""
    terms, misses = np.empty((len(points), 2, 6)), np.empty((len(points), 2))
    for i in range(len(points)):
        x, y, z = points[i, 0] - centre[0], points[i, 1] - centre[1], points[i, 2] - centre[2]
        u, v, depth = rays[i, 0], rays[i, 1], points[i, 2]
        across, down = (1.0, 0.0, -u, -u * y, z + u * x, -y), (0.0, 1.0, -v, -z - v * y, v * x, x)
        for k in range(6):
            terms[i, 0, k], terms[i, 1, k] = across[k] / depth, down[k] / depth
        misses[i, 0], misses[i, 1] = u - points[i, 0] / depth, v - points[i, 1] / depth
    return terms, misses


def fit_rigid(points: Array, rays: Array, up: Array, tolerance: float) -> tuple[Rigid, int] | None:
    """The motion that takes `points` on to `rays`, whose z is 1; and how many agree within `tolerance`.

    Moving shadows, glints and dirt on the lens each pull their own way, and are outvoted.
    """
    if (count := len(points)) < LEAST_PATCHES:
        return None
    centre, prior = points.mean(axis=0), 1e-14 * np.eye(6)
    prior[3:, 3:] += (np.eye(3) - np.outer(up, up)) * (tolerance / 4 / TILT_SPREAD) ** 2
    terms, misses = _equations(points, rays, centre)
    first = np.arange(TRIALS) * count // TRIALS
    pairs = np.column_stack([first, (first + count // 3 + np.arange(TRIALS) % 4) % count])
    few, few_misses = terms[pairs].reshape(TRIALS, 4, 6), misses[pairs].reshape(TRIALS, 4, 1)
    tries = np.linalg.solve(few.mT @ few + prior, few.mT @ few_misses)[..., 0]
    squares = np.abs((tries @ terms.reshape(-1, 6).T - misses.ravel()).view(complex) / tolerance) ** 2
    off, motion = squares[np.minimum(squares, 1).sum(axis=1).argmin()], Rigid()
    for _ in range(ROUNDS):
        weighted = (terms * np.maximum(1 - off, 0)[:, None, None] ** 2).reshape(-1, 6)
        change = np.linalg.solve(weighted.T @ terms.reshape(-1, 6) + prior, weighted.T @ misses.ravel())
        turn = cv2.Rodrigues(change[3:])[0]
        motion = Rigid(turn @ motion.turn, turn @ (motion.shift - centre) + centre + change[:3])
        terms, misses = _equations(motion.of(points), rays, centre)
        off = np.vecdot(misses, misses) / tolerance**2
    agreeing = int(np.count_nonzero(off < 1))
    return (motion, agreeing) if agreeing >= max(LEAST_PATCHES, LEAST_SHARE * count) else None
