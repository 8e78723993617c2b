"""From pixels to millimetres: a point of a stripe lies where its ray meets the laser's plane."""

import math
from typing import NamedTuple

import numpy as np

from flawline.arrays import Array
from flawline.vision.kernels import kernel
from flawline.weld.candidates.candidate import A, B
from flawline.weld.rig import Rig, Stripe
from flawline.weld.stripes.profile import STRIPES, Profile
from flawline.weld.tracking.reading import Weld

CREST_POINTS = 24


class Optics(NamedTuple):
    """A rig's camera, in OpenCV's terms, and one of its laser planes: ax + by + cz + d = 0."""

    fx: float
    fy: float
    cx: float
    cy: float
    k1: float
    k2: float
    p1: float
    p2: float
    k3: float
    k4: float
    k5: float
    k6: float
    a: float
    b: float
    c: float
    d: float
    is_vertical: bool

    @classmethod
    def of(cls, rig: Rig, stripe: Stripe) -> Optics:
        (fx, _, cx), (_, fy, cy), _ = rig.camera.matrix
        distortion = (*rig.camera.distortion, *[0.0] * 8)[:8]
        return cls._make((*map(float, (fx, fy, cx, cy, *distortion, *rig.laser.planes[stripe])), stripe == "vertical"))


def optics_of(rig: Rig | None) -> list[Optics | None]:
    """For the horizontal and the vertical stripe, where the rig has it."""
    return [Optics.of(rig, name) if rig and name in rig.laser.planes else None for name in STRIPES]


@kernel
def to_space(optics: Optics, along: float, across: float) -> tuple[float, float, float]:
    """In the camera's frame, in mm."""
    u, v = (across, along) if optics.is_vertical else (along, across)
    x = x0 = (u - optics.cx) / optics.fx
    y = y0 = (v - optics.cy) / optics.fy
    for _ in range(30):
        r2 = x * x + y * y
        undo = 1 + r2 * (optics.k4 + r2 * (optics.k5 + r2 * optics.k6))
        undo /= 1 + r2 * (optics.k1 + r2 * (optics.k2 + r2 * optics.k3))
        new_x = (x0 - 2 * optics.p1 * x * y - optics.p2 * (r2 + 2 * x * x)) * undo
        new_y = (y0 - 2 * optics.p2 * x * y - optics.p1 * (r2 + 2 * y * y)) * undo
        change, x, y = abs(new_x - x) + abs(new_y - y), new_x, new_y
        if change < 1e-5:
            break
    z = -optics.d / (optics.a * x + optics.b * y + optics.c)
    return x * z, y * z, z


@kernel
def points_in_space(optics: Optics, along: Array, across: Array) -> Array:
    points = np.empty((len(along), 3))
    for i in range(len(along)):
        points[i, 0], points[i, 1], points[i, 2] = to_space(optics, along[i], across[i])
    return points


def toes_in_space(optics: Optics, weld: Weld) -> Array:
    """(2, 3), in the camera's frame."""
    x, y = weld.toes_px().T.copy()
    return points_in_space(optics, y, x) if optics.is_vertical else points_in_space(optics, x, y)


@kernel
def span(optics: Optics, along: tuple[float, float], across: tuple[float, float]) -> tuple[float, float]:
    """The distance between two toes, and their middle's from the optical axis along the stripe's image axis."""
    ax, ay, az = to_space(optics, along[A], across[A])
    bx, by, bz = to_space(optics, along[B], across[B])
    return math.sqrt((bx - ax) ** 2 + (by - ay) ** 2 + (bz - az) ** 2), (ay + by if optics.is_vertical else ax + bx) / 2


@kernel
def measure(optics: Optics, candidates: Array, curve: Array, step: int) -> None:
    """Fill in each candidate's sizes in mm. Up is the camera's side of the line through the toes."""
    for weld in candidates:
        ax, ay, az = to_space(optics, weld.along[A], weld.across[A])
        bx, by, bz = to_space(optics, weld.along[B], weld.across[B])
        dx, dy, dz = bx - ax, by - ay, bz - az
        ux, uy, uz = optics.b * dz - optics.c * dy, optics.c * dx - optics.a * dz, optics.a * dy - optics.b * dx
        scale = math.copysign(1 / math.sqrt(ux * ux + uy * uy + uz * uz), -(ux * ax + uy * ay + uz * az))
        first, last = int(weld.along[A] / step) + 1, min(int(weld.along[B] / step), len(curve)) - 1
        height = depth = 0.0
        for i in range(first, last + 1, max(last - first, 0) // CREST_POINTS + 1):
            x, y, z = to_space(optics, i * step + (step - 1) / 2, curve[i])
            up = ((x - ax) * ux + (y - ay) * uy + (z - az) * uz) * scale
            height, depth = max(height, up), max(depth, -up)
        weld.width_mm, weld.height_mm, weld.depth_mm = math.sqrt(dx * dx + dy * dy + dz * dz), height, depth
        if min(az, bz) <= 0:  # behind the camera: not this laser's stripe
            weld.evidence = weld.at_sight = -math.inf


class WeldDirection:
    """The way that the weld runs under one stripe, in the camera's frame.

    The other stripe lies on the plate and shows it. A single line does not, so its sheet is taken to stand square to
    the weld, unless the rig has a mount.
    """

    def __init__(self, rig: Rig, axis: int) -> None:
        self._other_optics, self._chord = optics_of(rig)[1 - axis], np.zeros(3)
        self._assumed = np.array(rig.mount.rotation[axis] if rig.mount else rig.laser.planes[STRIPES[axis]][:3])

    def update(self, other: Profile | None) -> Array:
        if other and self._other_optics and len(seen := np.flatnonzero(other.weight)) > 30:
            ends = seen[[3, -4]]
            first, last = points_in_space(self._other_optics, other.places()[ends], other.curve[ends])
            self._chord = 0.8 * self._chord + last - first
        direction = self._chord if self._chord.any() else self._assumed
        return np.asarray(direction / math.hypot(*direction))


def cross(first: Array, second: Array) -> Array:
    """np.cross is slow on one pair."""
    (ax, ay, az), (bx, by, bz) = first.tolist(), second.tolist()
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


def section_axes(first: Array, last: Array, along_weld: Array) -> Array:
    """Points @ this are x + iz in a cross-section: x from `first` towards `last`, and z on the camera's side."""
    across = (last - first) / math.dist(first, last)
    up = cross(across, along_weld)
    return np.asarray(across - 1j * up / math.copysign(math.hypot(*up) + 1e-12, up @ first))
