"""Random flaws in 2D, as the depth of metal that each one takes from the beam or adds to it."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from flawline.arrays import Array
from flawline.casting.record import Kind
from flawline.vision.random_fields import log_uniform, smooth_field, turned_grid


def _spread(rng: Generator, radius: float, stretch: float, angle: float, power: float = 2.0) -> Array:
    """Below 1 inside an ellipse, or with a higher power a rounded box, that lies along the angle."""
    stretch = math.sqrt(stretch)
    half = int(1.4 * radius * stretch) + 3
    y, x = np.indices((2 * half + 1, 2 * half + 1), np.float32)
    u, v = turned_grid(x, y, (half + rng.uniform(-0.5, 0.5), half + rng.uniform(-0.5, 0.5)), angle)
    return np.asarray(np.abs(u / (radius * stretch)) ** power + np.abs(v * stretch / radius) ** power)


def _uneven(rng: Generator, spread: Array, radius: float, roughness: float) -> Array:
    return np.asarray(1 - spread + roughness * smooth_field(rng, len(spread), 2 * radius + 2) * (spread < 1.9))


def pore(rng: Generator, angle: float) -> Array:
    """A gas pore, a drilled hole or a blowhole, with an uneven wall when it is large."""
    radius = log_uniform(rng, 0.9, 4.5) if rng.random() < 0.62 else log_uniform(rng, 4, 19)
    spread = _spread(rng, radius, log_uniform(rng, 1, 3.5 if radius < 9 else 2.2), angle)
    inside = _uneven(rng, spread, radius, rng.uniform(0, 0.4) * (radius > 2.5))
    return np.asarray(np.clip(inside, 0, None) ** float(rng.choice([0.25, 0.5, 0.5, 1.0, 1.5])))


def cluster(rng: Generator, angle: float) -> Array:
    """Fine pores, too close to be told apart."""
    spread = _spread(rng, log_uniform(rng, 5, 20), log_uniform(rng, 1, 3), angle)
    seeds = (rng.random(spread.shape) < log_uniform(rng, 0.02, 0.07)) * rng.uniform(0.4, 1, spread.shape) * (spread < 1)
    return cv2.GaussianBlur(seeds.astype(np.float32), (0, 0), rng.uniform(0.8, 1.7))


def shrinkage(rng: Generator, angle: float) -> Array:
    """A spongy or veined cloud."""
    radius = log_uniform(rng, 5, 26)
    envelope = np.clip(_uneven(rng, _spread(rng, radius, log_uniform(rng, 1, 2.6), angle), radius, 0.3), 0, None)
    grain = smooth_field(rng, len(envelope), rng.uniform(4, 8) + 0.4 * radius)
    veins = np.exp(-6 * grain**2) if rng.random() < 0.5 else np.clip(grain + 0.3, 0, None)
    return np.asarray(np.sqrt(envelope) * (veins + log_uniform(rng, 0.05, 1.5)))


def crack(rng: Generator, angle: float) -> Array:
    """A crack, a tear or a wormhole: a wandering line of uneven depth."""
    steps = int(log_uniform(rng, 5, 32))
    heading = angle + rng.normal(0, 0.7) + np.cumsum(rng.normal(0, rng.uniform(0.1, 0.5), steps))
    heading += rng.normal(0, 0.35, steps)
    path = np.cumsum(2.2 * np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)
    path -= (path.max(axis=0) + path.min(axis=0)) / 2
    half = int(np.abs(path).max()) + 7
    fine = np.zeros((4 * half + 2, 4 * half + 2), np.uint8)
    cv2.polylines(fine, [np.round(2 * (path + half)).astype(np.int32)], False, 255, int(log_uniform(rng, 1, 6)))
    line = cv2.resize(fine, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA).astype(np.float32)
    uneven = np.exp(0.4 * smooth_field(rng, len(line), 10))
    return np.asarray(cv2.GaussianBlur(line, (0, 0), rng.uniform(0.4, 1.0)) * uneven)


def notch(rng: Generator, angle: float) -> Array:
    """A bite out of an edge, with a flat floor and a ragged outline."""
    radius = log_uniform(rng, 3, 16)
    spread = _spread(rng, radius, log_uniform(rng, 1, 3.2), angle, rng.uniform(2, 4))
    floor = np.clip(rng.uniform(1, 4) * _uneven(rng, spread, radius, rng.uniform(0.1, 0.4)), 0, 1)
    return np.asarray(floor * np.exp(rng.uniform(0.05, 0.3) * smooth_field(rng, len(floor), radius + 2)))


def inclusion(rng: Generator, angle: float) -> Array:
    """A chip of something denser than the alloy: small, sharp and angular, which a boss is not."""
    radius = log_uniform(rng, 1.5, 6)
    spread = _spread(rng, radius, log_uniform(rng, 1, 2.5), angle, rng.uniform(1.2, 3))
    return np.asarray(np.clip(3 * _uneven(rng, spread, radius / 2, rng.uniform(0.2, 0.5)), 0, 1) ** 0.7)


SHAPES = {shape.__name__: shape for shape in (pore, cluster, shrinkage, crack, notch, inclusion)}
ODDS: dict[Kind, float] = {"pore": 0.68, "cluster": 0.05, "shrinkage": 0.09, "crack": 0.08, "inclusion": 0.06}


def random_flaw(rng: Generator, edge_angle: float | None) -> tuple[Kind, Array]:
    """A kind, and a square patch of odd size that peaks at 1. On an edge a flaw tends to lie along it."""
    kinds: dict[Kind, float] = ODDS | {"notch": 0.0 if edge_angle is None else 0.25}
    kind = list(kinds)[rng.choice(len(kinds), p=np.divide(list(kinds.values()), sum(kinds.values())))]
    along = edge_angle is not None and rng.random() < 0.6
    patch = SHAPES[kind](rng, (edge_angle or 0) + rng.normal(0, 0.15) if along else rng.uniform(0, math.pi))
    return kind, np.asarray(patch / max(float(patch.max()), 1e-6), np.float32)
