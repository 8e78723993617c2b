"""A laser's plane from the lines that it draws on a board in several poses."""

from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np

from flawline.arrays import Array
from flawline.core.errors import InputError

MIN_POSES = 3
MIN_SPREAD = 0.01  # of the lines across the plane, as a share of their distance from the camera
MAX_TILT_DEG = 2.0  # that the scatter of the lines leaves open
MAX_PAIRS = 500


@dataclass(frozen=True)
class Plane:
    terms: Array
    """[a, b, c, d], with a unit normal."""
    rms_mm: float
    used: list[int]
    """The lines that agree."""

    def distances(self, points: Array) -> Array:
        return np.asarray(points @ self.terms[:3] + self.terms[3])


def _through(points: Array) -> tuple[Array, Array]:
    """The least-squares plane, and the points' spread along its principal axes."""
    centre = points.mean(axis=0)
    _, sizes, axes = np.linalg.svd(points - centre, full_matrices=False)
    normal = axes[2] * np.sign(axes[2] @ centre)
    return np.append(normal, -normal @ centre), sizes / np.sqrt(len(points))


def _misses(terms: Array, lines: list[Array]) -> Array:
    return np.array([np.median(np.abs(line @ terms[:3] + terms[3])) for line in lines])


def fit_plane(name: str, lines: list[Array]) -> Plane:
    """Each line is (n, 3), in mm. One that is off the others' plane, as when the board moved, is left out."""
    if len(lines) < MIN_POSES:
        raise InputError(f"The {name} stripe lies on the board in {len(lines)} pictures, and {MIN_POSES} are needed.")
    pairs = islice(combinations(lines, 2), MAX_PAIRS)
    misses = min(
        (_misses(_through(np.vstack(pair))[0], lines) for pair in pairs), key=lambda each: np.quantile(each, 0.7)
    )
    distance = float(np.median(np.linalg.norm(np.vstack(lines), axis=1)))
    used = np.flatnonzero(misses <= max(5 * np.quantile(misses, 0.6), 1e-3 * distance)).tolist()

    points = everything = np.vstack([lines[index] for index in used])
    for _ in range(3):
        terms, spread = _through(points)
        off = np.abs(everything @ terms[:3] + terms[3])
        points = everything[off <= 6 * np.median(off)]
    # Errors are shared along a line, so it is the number of lines that steadies the plane, not of points.
    tilt_deg = np.degrees(spread[2] / max(spread[1], 1e-9) / np.sqrt(len(used)))
    if len(used) < MIN_POSES or spread[1] < MIN_SPREAD * distance or tilt_deg > MAX_TILT_DEG:
        raise InputError(
            f"These pictures cannot fix the {name} plane: its lines are about {2 * spread[1]:.1f} mm apart and "
            f"{spread[2]:.2f} mm off a plane. Move the board nearer and further, and keep the camera and laser fixed."
        )
    if abs(terms[3]) < 0.01 * distance:
        raise InputError(
            f"The {name} plane passes through the camera, so it gives no depth. Set the laser further off."
        )
    return Plane(terms, float(spread[2]), used)
