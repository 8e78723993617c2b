"""Random flaws in 2D, as the depth of metal that each one takes from the beam or adds to it."""

import math
from collections.abc import Callable
from typing import NamedTuple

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


def _line(rng: Generator, angle: float, steps: int, wander: float, jag: float) -> Array:
    """Of uneven depth. `wander` and `jag` are how much its heading drifts and jumps at each step."""
    heading = angle + rng.normal(0, 0.7) + np.cumsum(rng.normal(0, wander, steps)) + rng.normal(0, jag, steps)
    path = np.cumsum(2.2 * np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)
    path -= (path.max(axis=0) + path.min(axis=0)) / 2
    half = int(np.abs(path).max()) + 7
    fine = np.zeros((4 * half + 2, 4 * half + 2), np.uint8)
    cv2.polylines(fine, [np.round(2 * (path + half)).astype(np.int32)], False, 255, int(log_uniform(rng, 1, 6)))
    line = cv2.resize(fine, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA).astype(np.float32)
    uneven = np.exp(0.4 * smooth_field(rng, len(line), 10))
    return np.asarray(cv2.GaussianBlur(line, (0, 0), rng.uniform(0.4, 1.0)) * uneven)


def crack(rng: Generator, angle: float) -> Array:
    """A crack, a tear or a wormhole."""
    return _line(rng, angle, int(log_uniform(rng, 5, 32)), rng.uniform(0.1, 0.5), 0.35)


def notch(rng: Generator, angle: float) -> Array:
    """A bite out of an edge, with a flat floor and a ragged outline."""
    radius = log_uniform(rng, 3, 19)
    spread = _spread(rng, radius, log_uniform(rng, 1, 3.2), angle, rng.uniform(2, 4))
    floor = np.clip(rng.uniform(1, 4) * _uneven(rng, spread, radius, rng.uniform(0.1, 0.4)), 0, 1)
    return np.asarray(floor * np.exp(rng.uniform(0.05, 0.3) * smooth_field(rng, len(floor), radius + 2)))


def inclusion(rng: Generator, angle: float) -> Array:
    """A chip of something denser than the alloy: small, sharp and angular, which a boss is not."""
    radius = log_uniform(rng, 1.5, 6)
    spread = _spread(rng, radius, log_uniform(rng, 1, 2.5), angle, rng.uniform(1.2, 3))
    return np.asarray(np.clip(3 * _uneven(rng, spread, radius / 2, rng.uniform(0.2, 0.5)), 0, 1) ** 0.7)


def cavity(rng: Generator, angle: float) -> Array:
    """A blowhole up to a third of the view across. Its wall is uneven, which that of a pocket is not."""
    radius = log_uniform(rng, 12, 60)
    spread = _spread(rng, radius, log_uniform(rng, 1, 2.2), angle)
    lumps = sum(smooth_field(rng, len(spread), radius * share) * rng.uniform(0.05, 0.2) for share in (0.45, 1.3))
    return np.asarray(np.clip(1 - spread * np.exp(lumps), 0, None) ** rng.uniform(0.3, 0.9))


def sponge(rng: Generator, angle: float) -> Array:
    """Wide shrinkage: a faint cloud with veins, branches or ragged pores in it."""
    radius = log_uniform(rng, 16, 62)
    envelope = np.clip(_uneven(rng, _spread(rng, radius, log_uniform(rng, 1, 2.8), angle), radius / 2, 0.3), 0, None)
    size, grain_px = len(envelope), log_uniform(rng, 5, 24)
    grain = smooth_field(rng, size, grain_px) + 0.4 * smooth_field(rng, size, grain_px / 2)
    if rng.random() < 0.5:
        texture = np.exp(-8 * grain**2) * np.clip(smooth_field(rng, size, 2.5 * grain_px) + 0.6, 0, 1.5)
    else:
        texture = np.clip(grain + rng.uniform(-0.5, 0.8), 0, 2)
    return np.asarray(envelope ** rng.uniform(0.2, 1) * (texture + log_uniform(rng, 0.02, 1.2)))


def cold_shut(rng: Generator, angle: float) -> Array:
    """A long crack, or a seam where two fronts of metal met without fusing."""
    return _line(rng, angle, int(log_uniform(rng, 25, 90)), rng.uniform(0.04, 0.2), rng.uniform(0, 0.35))


def break_out(rng: Generator, angle: float) -> Array:
    """Metal that is gone: a misrun, a piece that broke off, or a section cut through. Its outline is ragged."""
    radius = log_uniform(rng, 10, 45)
    spread = _spread(rng, radius, log_uniform(rng, 1, 3 if radius > 28 else 9), angle, rng.uniform(2, 5))
    ragged = sum(smooth_field(rng, len(spread), px) * rng.uniform(0.08, 0.3) for px in (rng.uniform(9, 18), 35))
    inside = np.asarray(spread * np.exp(ragged) < 1, np.float32)
    return np.asarray(cv2.GaussianBlur(inside, (0, 0), log_uniform(rng, 0.8, 4)) ** 2)


class Shape(NamedTuple):
    draw: Callable[[Generator, float], Array]
    kind: Kind
    odds: tuple[float, float]
    """In a scene at the net's working size, and in one that is binned."""
    is_wide: bool = False


SHAPES = (
    Shape(pore, "pore", (0.68, 0.3)),
    Shape(cluster, "cluster", (0.05, 0.05)),
    Shape(shrinkage, "shrinkage", (0.09, 0.12)),
    Shape(crack, "crack", (0.07, 0.04)),
    Shape(inclusion, "inclusion", (0.05, 0.01)),
    Shape(notch, "notch", (0.25, 0.3)),
    Shape(cavity, "pore", (0.015, 0.13), is_wide=True),
    Shape(sponge, "shrinkage", (0.03, 0.16), is_wide=True),
    Shape(cold_shut, "crack", (0.025, 0.07), is_wide=True),
    Shape(break_out, "notch", (0.015, 0.1), is_wide=True),
)


def random_flaw(rng: Generator, edge_angle: float | None, binning: int) -> tuple[Shape, Array]:
    """A shape, and a square patch of odd size that peaks at 1. On an edge a flaw tends to lie along it."""
    odds = np.array([each.odds[binning > 1] * (edge_angle is not None or each.draw != notch) for each in SHAPES])
    shape = SHAPES[rng.choice(len(SHAPES), p=odds / odds.sum())]
    along = edge_angle is not None and rng.random() < 0.6
    angle = (edge_angle or 0) + rng.normal(0, 0.15) if along else rng.uniform(0, math.pi)
    patch: Array = np.asarray(shape.draw(rng, angle), np.float32)
    if binning > 1:  # the small shapes are also drawn larger there, up to their own size in binned pixels
        side = int(len(patch) * (1 if shape.is_wide else rng.uniform(1, binning)) / binning) | 1
        patch = cv2.resize(patch, (side, side), interpolation=cv2.INTER_AREA)
    return shape, np.asarray(patch / max(float(patch.max()), 1e-6), np.float32)
