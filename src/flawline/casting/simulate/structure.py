"""Random sound castings in 2D: everything that the candidate net must learn to pass over.

A scene is a map of attenuation (the exponent of Beer-Lambert's law). Shapes are signed distances in px,
positive inside.
"""

import math
import string

import cv2
import numpy as np
from numpy.random import Generator

from flawline.arrays import Array
from flawline.vision.random_fields import log_uniform, smooth_field, turned_grid


def soft_edge(rng: Generator, distance: Array, widest_px: float = 24.0) -> Array:
    """0 outside a shape and 1 inside, across a draft, a fillet or a rounded corner."""
    ramp = distance / log_uniform(rng, 1.0, max(widest_px, 1.5))
    kind = rng.integers(5)
    if kind < 2:
        return np.asarray(0.5 + 0.5 * np.tanh(2 * ramp))
    ramp = np.clip(ramp + 0.5, 0, 1)
    if kind == 2:
        return np.asarray(ramp)
    return np.asarray(ramp * (2 - ramp) if kind == 3 else ramp * ramp)


def outline(rng: Generator, u: Array, v: Array, radius: float) -> Array:
    """A closed shape round the origin: an ellipse, a box or a polygon."""
    kind = rng.integers(5)
    if kind == 0:
        return np.asarray(radius - cv2.magnitude(u * rng.uniform(0.7, 1.0), v))
    if kind < 3:
        corner = radius * rng.uniform(0.15, 1.0)
        if rng.random() < 0.35:  # drafted walls that meet in a mitre
            return np.asarray(np.minimum(radius * log_uniform(rng, 1, 3) - np.abs(u), radius - np.abs(v)))
        a, b = np.abs(u) - radius * log_uniform(rng, 1, 5) + corner, np.abs(v) - radius + corner
        outside = cv2.magnitude(np.maximum(a, 0), np.maximum(b, 0))
        return np.asarray(corner - outside - np.minimum(np.maximum(a, b), 0))
    sides = int(rng.integers(3, 6))
    rounding = max(radius * log_uniform(rng, 0.02, 0.35), 0.7)
    total = np.zeros_like(u)
    for angle in (np.arange(sides) + rng.uniform(-0.25, 0.25, sides)) * 2 * math.pi / sides:
        side = math.cos(angle) * u + math.sin(angle) * v - radius * rng.uniform(0.9, 1.4)
        total += np.exp(np.clip(side / rounding, -60, 60))
    return np.asarray(-rounding * np.log(total))


def bent(rng: Generator, u: Array, v: Array) -> Array:
    """Distance across a line or an arc through the origin."""
    radius = log_uniform(rng, 30, 1500)
    return np.asarray((radius - cv2.magnitude(u, v - radius)) * float(rng.choice([-1, 1])))


def add_walls(rng: Generator, metal: Array, u: Array, v: Array) -> Array:
    """Parallel steps, ribs and grooves, as on a rim."""
    across = bent(rng, u, v)
    for _ in range(rng.integers(1, 4)):
        distance = across - rng.uniform(-25, 25)
        widest = 30.0
        if rng.random() < 0.55:
            half = log_uniform(rng, 1.5, 25)
            distance, widest = half + rng.normal(0, 0.06) * u - np.abs(distance), 2 * half
        change = log_uniform(rng, 0.04, 1.2) * soft_edge(rng, distance, widest)
        if rng.random() < 0.3:
            change *= soft_edge(rng, u, 80)
        metal = metal + change if rng.random() < 0.6 else metal * np.exp(-0.7 * change)
    return metal


def add_hollow(rng: Generator, metal: Array, u: Array, v: Array) -> Array:
    """The long, soft hollow of a spoke, which tapers and fades."""
    half = log_uniform(rng, 3, 34) * np.exp(np.clip(rng.normal(0, 0.006) * u, -1, 1))
    across = np.abs(bent(rng, u, v) / half) ** rng.uniform(2, 4)
    along = np.exp(-(np.abs(u / log_uniform(rng, 35, 150)) ** rng.uniform(2, 4)))
    return np.asarray(metal * (1 - rng.uniform(0.1, 0.8) * np.exp(-np.minimum(across, 30)) * along), np.float32)


def add_boss(rng: Generator, metal: Array, u: Array, v: Array) -> Array:
    radius = log_uniform(rng, 3, 50)
    return np.asarray(metal + log_uniform(rng, 0.05, 1.2) * soft_edge(rng, outline(rng, u, v, radius), radius))


def add_pocket(rng: Generator, metal: Array, u: Array, v: Array) -> Array:
    """A designed recess: larger or deeper than a void, and regular."""
    radius = log_uniform(rng, 12, 65)
    small = radius < 20  # only a flat floor tells one of these from a blowhole
    floor = soft_edge(rng, outline(rng, u, v, radius), radius * (0.4 if small else 1.2))
    depth = rng.uniform(0.3 if small else 0.1, 0.9) * floor
    if rng.random() < 0.4:
        depth *= np.clip(0.6 + u / (radius * rng.uniform(2, 5)), 0, 1)
    metal = metal * (1 - depth)
    if rng.random() < 0.3:
        metal *= 1 - soft_edge(rng, rng.uniform(4, 0.5 * radius) - cv2.magnitude(u - rng.normal(0, 3), v), 3)
    return metal


def add_window(rng: Generator, metal: Array, u: Array, v: Array) -> Array:
    """Open air: between spokes, or beside the part."""
    kind = rng.random()
    if kind < 0.25:
        distance = bent(rng, u, v) - 15
    elif kind < 0.5:
        tip = log_uniform(rng, 2, 20)
        distance = rng.uniform(0.12, 1.0) * u - np.sqrt(v * v + tip * tip) + tip
    else:
        distance = outline(rng, u, v, log_uniform(rng, 9, 60))
    if rng.random() < 0.5:
        metal = metal + rng.uniform(0.1, 0.8) * soft_edge(rng, distance + rng.uniform(5, 20), 16)
    return np.asarray(metal * (1 - soft_edge(rng, distance, 18)))


def add_spokes(rng: Generator, metal: Array, u: Array, v: Array) -> Array:
    """Spokes that fan out from a hub, with air between them and often a thin web down each."""
    hub, half = rng.uniform(60, 260), log_uniform(rng, 8, 65)
    pitch = min(2 * half * rng.uniform(1.3, 3.0) / hub, 1.4)
    radius, angle = cv2.cartToPolar(np.asarray(u + hub, np.float32), np.asarray(v, np.float32))
    turn = ((angle + math.pi) % (2 * math.pi) - math.pi + pitch / 2) % pitch - pitch / 2
    across, along = np.abs(radius * np.sin(turn)), radius - hub
    half_width = half * np.exp(np.clip(rng.normal(0, 0.002) * along, -0.5, 0.5))

    def rounded(first: Array, second: Array, corner: float) -> Array:
        return np.asarray(-corner * np.logaddexp(-first / corner, -second / corner))

    if rng.random() < 0.75:
        web = rounded(rng.uniform(0.3, 0.7) * half_width - across, rng.uniform(30, 130) - np.abs(along), 2 + half / 8)
        metal = metal * (1 - rng.uniform(0.2, 0.8) * soft_edge(rng, web, 0.7 * half))
    window = rounded(across - half_width, along + rng.uniform(0, 110), rng.uniform(2, 14))
    return np.asarray(metal * (1 - soft_edge(rng, window, 0.7 * half)), np.float32)


def add_bore(rng: Generator, metal: Array, u: Array, v: Array) -> Array:
    """A bolt hole with its counterbores, which a slanted beam shifts against each other."""
    radius, shift = log_uniform(rng, 3.5, 45), rng.normal(0, 1.5)
    u = u * rng.uniform(0.8, 1.0)
    metal = metal * (1 - soft_edge(rng, radius - cv2.magnitude(u, v), min(radius, 5)))
    for step in range(1, rng.integers(1, 4)):
        radius += rng.uniform(3, 12)
        ring = soft_edge(rng, radius - cv2.magnitude(u, v - step * shift), 6)
        metal *= 1 - rng.uniform(0.1, 0.7) * ring
    return np.asarray(metal)


def add_mesh(rng: Generator, metal: Array, u: Array, v: Array) -> Array:
    """The wire filter left in a sprue."""
    wave = 2 * math.pi / rng.uniform(4, 11)
    wires = np.maximum(np.cos(wave * u), 0) + np.maximum(np.cos(wave * rng.uniform(0.8, 1.2) * v), 0)
    distance = rng.uniform(16, 60) - cv2.magnitude(u, v)
    if rng.random() < 0.5:  # often only its rim is left, round a bore
        distance = np.minimum(distance, rng.uniform(3, 10) - distance)
        metal = metal * (1 - soft_edge(rng, distance, 8) * 0.7)
    inside = soft_edge(rng, distance, 8)
    return np.asarray(metal * (1 - rng.uniform(0, 0.9) * inside) + inside * wires * log_uniform(rng, 0.1, 1))


def lettering(rng: Generator, size: int, binning: int) -> Array:
    """Part numbers, logos and ejector rings, 0..1."""
    fine = np.zeros((2 * size, 2 * size), np.uint8)
    x, y = (int(each) for each in rng.integers(size // 4, 3 * size // 2, 2))
    scale, stroke = rng.uniform(0.4, 1.6) / binning, int(rng.integers(1, 4))
    for row in range(rng.integers(0, 4)):
        text = "".join(rng.choice(list(string.ascii_uppercase + string.digits + "08O"), rng.integers(1, 8)))
        cv2.putText(fine, text, (x, y + int(32 * scale * row)), cv2.FONT_HERSHEY_SIMPLEX, scale, 255, stroke)
    for _ in range(rng.integers(0, 3)):
        centre = tuple(int(each) for each in rng.integers(0, 2 * size, 2))
        cv2.circle(fine, centre, int(log_uniform(rng, 6, 44) / binning), 255, stroke + 1)
    turn = cv2.getRotationMatrix2D((size, size), rng.uniform(0, 360), 1)
    turned = cv2.warpAffine(fine, turn, fine.shape)
    marks = cv2.resize(turned, (size, size), interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    return cv2.GaussianBlur(marks, (0, 0), rng.uniform(0.4, 1.2))


FEATURES = (add_walls, add_hollow, add_boss, add_pocket, add_mesh, add_bore, add_window, add_spokes)
FEATURES_A_SCENE = (1.4, 0.5, 0.5, 0.7, 0.12, 0.5, 0.6, 0.25)


def sound_casting(rng: Generator, size: int, binning: int) -> Array:
    """(size, size) float32 attenuation, 0 in open air. Binned, it shows that many times more of the part."""
    grid: Array = np.indices((size, size), np.float32)
    y, x = binning * grid
    if rng.random() < 0.5:
        bend = rng.uniform(0, 3)
        x, y = x + bend * smooth_field(rng, size, 90 / binning), y + bend * smooth_field(rng, size, 90 / binning)
    if rng.random() < 0.5:
        rough, wavelength = rng.uniform(0, 0.2), log_uniform(rng, 8, 30) / binning
        x, y = x + rough * smooth_field(rng, size, wavelength), y + rough * smooth_field(rng, size, wavelength)
    metal: Array = log_uniform(rng, 0.4, 2.0) * np.exp(
        rng.uniform(0, 0.2) * smooth_field(rng, size, log_uniform(rng, 70, 200))
    )
    busy = rng.uniform(0.3, 1.5) * binning**0.7
    for add, count in zip(FEATURES, FEATURES_A_SCENE, strict=True):
        for _ in range(rng.poisson(busy * count)):
            centre = (rng.uniform(0, size * binning), rng.uniform(0, size * binning))
            metal = add(rng, metal, *turned_grid(x, y, centre, rng.uniform(0, 2 * math.pi)))
    return metal
