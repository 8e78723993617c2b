"""Smoothing and curvature (Eq. 9 to 14), on curves of complex points."""

from functools import cache

import numpy as np

from flawline.arrays import Array, arc_lengths
from flawline.vision.kernels import kernel

SIDES = np.array([[0], [1j], [-1j]])  # times a curve's direction: on it, and to each side of it


def length(curve: Array) -> float:
    return float(np.abs(curve[1:] - curve[:-1]).sum())


@kernel
def tangents(curve: Array) -> Array:
    """The unit direction at each point."""
    ways = np.empty(len(curve), np.complex128)
    for i in range(len(curve)):
        way = curve[min(i + 1, len(curve) - 1)] - curve[max(i - 1, 0)]
        ways[i] = way * (1 / (abs(way) + 1e-12))
    return ways


def even_steps(curve: Array, step: float, *beside: Array) -> list[Array]:
    """The curve at even steps along it, and any values that go with its points."""
    along = arc_lengths(curve)
    count = max(round(along[-1] / step), 1)
    places = np.arange(count + 1) * (along[-1] / count)
    return [np.interp(places, along, each) for each in (curve, *beside)]


@cache
def _smoother(count: int, stiffness: float) -> Array:
    third = np.diff(np.eye(count), 3, axis=0)
    return np.linalg.inv(np.eye(count) + stiffness * third.T @ third)


def smooth(curve: Array, stiffness: float) -> Array:
    """Neighbouring quadratic splines agree in slope where third differences vanish: (I + μ D₃ᵀD₃) p = p₀."""
    if len(curve) <= 3:
        return curve
    pairs = _smoother(len(curve), stiffness) @ np.ascontiguousarray(curve, complex).view(float).reshape(-1, 2)
    return np.asarray(pairs.view(complex)[:, 0])


def curvature(curve: Array) -> Array:
    """Signed, in radians per unit of length, at each inner point: that of the spline through it and its neighbours."""
    first, second = (curve[2:] - curve[:-2]) / 2, curve[2:] - 2 * curve[1:-1] + curve[:-2]
    return np.asarray((first.conj() * second).imag / (np.abs(first) ** 3 + 1e-30))
