"""Random voids in 2D, as the depth of metal that each one takes from the beam."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from flawline.model.arrays import Array
from flawline.simulate.draws import log_uniform, smooth_field, turned_grid


def _grid(rng: Generator, reach_px: float) -> tuple[Array, Array]:
    half = int(reach_px) + 3
    y, x = np.indices((2 * half + 1, 2 * half + 1), np.float32)
    centre = (half + rng.uniform(-0.5, 0.5), half + rng.uniform(-0.5, 0.5))
    return turned_grid(x, y, centre, rng.uniform(0, math.pi))


def cavity(rng: Generator) -> Array:
    """A gas pore, a drilled hole or a blowhole, with an uneven wall when it is large."""
    radius = log_uniform(rng, 1.1, 4.5) if rng.random() < 0.6 else log_uniform(rng, 4, 19)
    stretch = math.sqrt(log_uniform(rng, 1, 2.4))
    u, v = _grid(rng, 1.4 * radius * stretch)
    inside = 1 - ((u / stretch) ** 2 + (v * stretch) ** 2) / radius**2
    if radius > 2.5:
        inside += rng.uniform(0, 0.4) * smooth_field(rng, len(u), 2 * radius) * (inside > -0.9)
    return np.asarray(np.clip(inside, 0, None) ** float(rng.choice([0.25, 0.5, 0.5, 1.0, 1.5])))


def shrinkage(rng: Generator) -> Array:
    """A spongy cloud or a cluster of pores."""
    radius = log_uniform(rng, 5, 22)
    stretch = math.sqrt(log_uniform(rng, 1, 3))
    u, v = _grid(rng, radius * stretch)
    envelope = np.clip(1 - ((u / stretch) ** 2 + (v * stretch) ** 2) / radius**2, 0, None)
    grain = smooth_field(rng, len(u), rng.uniform(4, 8) + 0.4 * radius)
    veins = np.exp(-6 * grain**2) if rng.random() < 0.5 else np.clip(grain + 0.3, 0, None)
    return np.asarray(np.sqrt(envelope) * (veins + rng.uniform(0.05, 0.5)))


def worm(rng: Generator) -> Array:
    """A wormhole or a crack: a wandering line of uneven depth."""
    steps = int(log_uniform(rng, 4, 20))
    heading = rng.uniform(0, 2 * math.pi) + np.cumsum(rng.normal(0, 0.5, steps))
    path = np.cumsum(2.2 * np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)
    path -= (path.max(axis=0) + path.min(axis=0)) / 2
    half = int(np.abs(path).max()) + 7
    fine = np.zeros((4 * half + 2, 4 * half + 2), np.uint8)
    cv2.polylines(fine, [np.round(2 * (path + half)).astype(np.int32)], False, 255, int(rng.integers(1, 6)))
    line = cv2.resize(fine, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA).astype(np.float32)
    uneven = np.exp(0.4 * smooth_field(rng, len(line), 10))
    return np.asarray(cv2.GaussianBlur(line, (0, 0), rng.uniform(0.4, 1.0)) * uneven)


def random_void(rng: Generator) -> Array:
    """A square patch of odd size that peaks at 1."""
    kind = rng.random()
    patch = (cavity if kind < 0.8 else shrinkage if kind < 0.91 else worm)(rng)
    return np.asarray(patch / max(float(patch.max()), 1e-6), np.float32)
