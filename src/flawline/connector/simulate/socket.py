"""A spring-wire socket seen down its bore, with its truth.

Lengths are in ring radii. The ring lies at depth 1, and a point at depth z shows at (point - lens) / z + lens, so
the ring is always the unit circle and the floor moves off centre with the lens. Points are complex numbers.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from flawline.arrays import Array
from flawline.vision.kernels import kernel
from flawline.vision.random_fields import log_uniform, smooth_field

SAMPLES = 140
FAULTS = {
    "lacking": "wire_lacking",
    "stub": "wire_broken",
    "gap": "wire_broken",
    "bent": "wire_displaced",
    "extra": "wire_extra",
}


@dataclass(frozen=True)
class Wire:
    centres: Array
    radii: Array
    depths: Array
    present: Array
    """For each sample from the ring inwards: False where the wire is missing."""
    state: str


@dataclass(frozen=True)
class Socket:
    wires: list[Wire]
    grooves: list[float]
    """Angles at which the ring is notched for a wire, whether it is there or not."""
    lens: complex
    mouth: float
    depth: float
    thickness: float

    @property
    def floor(self) -> tuple[complex, float]:
        return self.lens * (1 - 1 / self.depth), self.mouth / self.depth


def _wire(rng: Generator, shape: dict[str, float], lens: complex, angle: float, fault: str | None) -> Wire:
    radius, wall = shape["radius"], shape["mouth"] - shape["radius"]
    t = np.linspace(0, 1, SAMPLES - 30) ** 2
    start = wall * shape["inset"] * np.exp(1j * angle)
    end = wall * np.exp(1j * (angle + shape["twist"] + rng.normal(0, 0.04)))
    dive = (start + t * (end - start)) * np.exp(1j * shape["curl"] * np.sin(np.pi * np.sqrt(t)))
    depths = 1 + t * (shape["depth"] - 1)
    if fault == "bent":  # across the axis, and then back to where it is fixed
        knee, across = (
            rng.uniform(0.05, 0.3),
            wall * rng.uniform(0.1, 0.9) * np.exp(1j * (angle + np.pi + rng.normal(0, 0.6))),
        )
        dive = np.interp(t, [0, knee, 1], [start, across, end])
    head = np.linspace(rng.uniform(1.0, 1.08), abs(start), 30, endpoint=False) * np.exp(1j * angle)
    path, depths = np.append(head, dive), np.append(np.full(30, 1.0), depths)
    rounding = np.ones(bend := 2 * int(shape["elbow"]) + 1) / bend
    path, depths = (np.convolve(np.pad(each, bend // 2, "edge"), rounding, "valid") for each in (path, depths))
    centres, radii = (path - lens) / depths + lens, radius / depths

    present, along = np.ones(SAMPLES, bool), np.append(0, np.cumsum(np.abs(np.diff(centres))))
    if fault in ("stub", "gap"):
        cut = int(
            np.searchsorted(
                along, along[30] + rng.uniform(0.02, 0.62 if fault == "stub" else 0.5) * (along[-1] - along[30])
            )
        )
        clear = 2 * radii[cut] + max(radii[cut] * rng.uniform(0.25, 1.7), 0.025)  # the round ends take up one width
        present[cut:] = along[cut:] > along[cut] + clear if fault == "gap" else False
    return Wire(
        centres,
        radii,
        depths,
        present,
        {"stub": "broken", "gap": "broken", "bent": "displaced"}.get(fault or "", "intact"),
    )


def make_socket(
    rng: Generator, wires: int, faults: list[str], thin: bool = False, design: Generator | None = None
) -> Socket:
    """`faults` are keys of FAULTS, each on a wire of its own. Thin wires are also more curved.

    `design` draws what all parts of a type share.
    """
    design = design or rng
    shape: dict[str, float] = {
        "radius": design.uniform(0.05, 0.075) if thin else design.uniform(0.085, 0.135 if wires < 7 else 0.11),
        "mouth": design.uniform(0.86, 0.93),
        "depth": design.uniform(3.8, 6.0),
        "twist": float(design.choice([-1, 1])) * design.uniform(0.1, 1.2),
        "curl": design.normal(0, 0.22 if thin else 0.05),
        "inset": design.uniform(0.85, 1.0),
        "elbow": int(design.integers(1, 9)),
    }
    lens = 0.55 * math.sqrt(rng.random()) * complex(np.exp(2j * np.pi * rng.random()))
    angles = list(2 * np.pi * (np.arange(wires) + rng.random() + rng.normal(0, 0.02, wires)) / wires)
    own = dict(zip(rng.permutation(wires).tolist(), [each for each in faults if each != "extra"], strict=False))
    if "extra" in faults:
        angles.append(angles[0] + np.pi / wires)
    made = [_wire(rng, shape, lens, angle, own.get(i)) for i, angle in enumerate(angles) if own.get(i) != "lacking"]
    grooves = [angle for i, angle in enumerate(angles) if own.get(i) != "lacking" or rng.random() < 0.6]
    return Socket(made, grooves, lens, shape["mouth"], shape["depth"], shape["radius"])


@kernel
def _splat(x: Array, y: Array, radii: Array, order: Array, height: int, width: int) -> Array:
    """(5, height, width) for a chain of balls: cover, nearness to its axis, the two slopes of its skin, the ball."""
    out, best = np.zeros((5, height, width), np.float32), np.full((height, width), 1e9, np.float32)
    for i in order:
        r = radii[i]
        for row in range(max(int(y[i] - r - 1), 0), min(int(y[i] + r + 3), height)):
            for column in range(max(int(x[i] - r - 1), 0), min(int(x[i] + r + 3), width)):
                dx, dy = column - x[i], row - y[i]
                d = math.sqrt(dx * dx + dy * dy)
                out[0, row, column] = max(out[0, row, column], min(r - d + 0.5, 1.0))
                key = d / r + 0.004 * i  # nearer balls hide further ones
                if key < best[row, column]:
                    best[row, column], out[2, row, column], out[3, row, column], out[4, row, column] = (
                        key,
                        dx / r,
                        dy / r,
                        i,
                    )
                out[1, row, column] = max(out[1, row, column], 1 - d / max(0.6 * r, 2.0))
    return out


@dataclass(frozen=True)
class View:
    """Where the ring lies in a picture."""

    size: tuple[int, int]
    centre: complex
    radius_px: float
    squash: complex = 0j
    """A tilt makes the ring a slight ellipse."""

    def to_px(self, points: Array) -> Array:
        return np.asarray(self.centre + self.radius_px * (points + self.squash * np.conj(points)))

    def plane(self) -> Array:
        y, x = np.indices(self.size[::-1], np.float32)
        seen = ((x + 1j * y - self.centre) / self.radius_px).astype(np.complex64)
        return np.asarray((seen - self.squash * seen.conj()) / (1 - abs(self.squash) ** 2), np.complex64)

    def splat(self, wire: Wire, turn: complex = 1, about: complex = 0j) -> Array:
        places = self.to_px((wire.centres - about) * turn + about)
        return _splat(
            places.real.copy(),
            places.imag.copy(),
            wire.radii * self.radius_px,
            np.flatnonzero(wire.present),
            *self.size[::-1],
        )

    def field(self, rng: Generator, wavelength: float) -> Array:
        return smooth_field(rng, max(self.size), max(wavelength * self.radius_px, 2.5))[: self.size[1], : self.size[0]]


def _noise_along(rng: Generator, values: Array, cells: int) -> Array:
    """Smooth noise as a function of values from 0 to 1."""
    table = cv2.resize(rng.standard_normal((cells, 1), np.float32), (1, 1024), interpolation=cv2.INTER_CUBIC).ravel()
    return np.asarray(table[np.clip(values * 1023, 0, 1023).astype(np.int32)])


def _bore(rng: Generator, socket: Socket, view: View, wall: float, fading: float) -> Array:
    """The brightness of everything but the wires: face, ring, wall and floor."""
    plane, lens, edge = view.plane(), socket.lens, view.radius_px
    radius, turn = np.abs(plane), np.angle(plane)
    ray = plane - np.complex64(lens)
    a, b = np.abs(ray) ** 2 + 1e-6, (ray * lens.conjugate()).real
    depth = np.clip((np.sqrt(b * b + a * (socket.mouth**2 - abs(lens) ** 2)) - b) / a, 1, socket.depth)
    round_wall = np.angle(ray * depth + np.complex64(lens)) / (2 * np.pi) + 0.5
    marks = rng.uniform(0, 0.12) * _noise_along(rng, 1 / depth, int(rng.integers(20, 110)))
    marks *= 1 + 0.6 * view.field(rng, 0.4)
    marks += (
        rng.uniform(0, 0.1)
        * _noise_along(rng, round_wall, int(rng.integers(10, 90)))
        * (1 + 0.7 * view.field(rng, 0.6))
    )
    light = wall * depth**-fading * np.exp(marks)

    centre, size = socket.floor
    from_floor = np.abs(plane - np.complex64(centre))
    hole = np.clip((from_floor - size * rng.uniform(0.2, 0.55)) * edge / 2 + 0.5, rng.uniform(0.1, 0.6), 1)
    light += np.clip((size - from_floor) * edge + 0.5, 0, 1) * (rng.uniform(0.55, 1.1) * hole - light)
    ring = 1 + rng.uniform(0, 0.1) * view.field(rng, 0.08)
    ring *= 1 - rng.uniform(0, 0.45) * np.minimum(((radius - 1) / (1 - socket.mouth)) ** 2, 1)
    notch, dark = socket.thickness * rng.uniform(1.1, 1.9), rng.uniform(0.3, 0.8)
    for angle in socket.grooves:
        ring *= 1 - dark * np.clip((notch - np.abs((turn - angle + np.pi) % (2 * np.pi) - np.pi)) * 25 + 0.5, 0, 1)
    face = rng.uniform(0.1, 0.55) * np.exp(0.08 * view.field(rng, 0.3))
    light += np.clip((radius - socket.mouth) * edge + 0.5, 0, 1) * (ring - light)
    return np.asarray(light + np.clip((radius - 2 + socket.mouth) * edge + 0.5, 0, 1) * (face - light), np.float32)


def render(
    rng: Generator, socket: Socket, view: View, dark_wires: bool = False, design: Generator | None = None
) -> tuple[Array, list[Array]]:
    """An RGB picture of 8 bits, and each wire's splat."""
    design = design or rng
    wall, fading = design.uniform(0.5, 0.75) if dark_wires else design.uniform(0.2, 0.62), design.uniform(-0.05, 0.55)
    light = _bore(rng, socket, view, wall, fading)
    inside = np.abs(view.plane()) < socket.mouth
    for strength in (-rng.uniform(0, 0.5), rng.uniform(0, 0.3) * (rng.random() < 0.5)):  # shadows, then reflections
        if strength and socket.wires and rng.random() < 0.75:
            cast = [
                view.splat(wire, np.exp(1j * rng.normal(0, 0.25)) * rng.uniform(0.9, 1.15), socket.floor[0])[0]
                for wire in socket.wires
            ]
            light *= 1 + np.float32(strength) * inside * cv2.GaussianBlur(
                np.max(cast, axis=0), (0, 0), view.radius_px * log_uniform(rng, 0.008, 0.05)
            )

    body = np.exp(
        design.normal(0, 0.07, 3) + (design.random() < 0.5) * design.uniform(0.3, 1) * np.array([0.35, 0.05, -0.5])
    )
    metal = body * np.exp(
        design.normal(0, design.choice([0.01, 0.05, 0.12]), 3)
        + design.uniform(0, 1) * np.log(body[0] / body[2]) * np.array([0.25, -0.1, 0])
    )
    image = light[..., None] * body.astype(np.float32)
    bright = wall * design.uniform(0.25, 0.65) if dark_wires else max(design.uniform(0.6, 1.25), 1.3 * wall)
    matt, gloss, sharp, rim = (
        design.uniform(0.2, 1.0),
        design.uniform(0, 0.5),
        log_uniform(design, 3, 25),
        design.uniform(0.2, 0.7),
    )
    step, own_fading, lamp = design.uniform(0.6, 1.0), fading + design.uniform(0, 0.35), design.normal(0, 0.25, 2)
    splats = [view.splat(wire) for wire in socket.wires]
    for wire, (cover, _, sx, sy, ball) in sorted(
        zip(socket.wires, splats, strict=True), key=lambda each: each[0].state == "displaced"
    ):
        where, index = cover > 0, np.arange(SAMPLES)
        level = bright * wire.depths**-own_fading * np.interp(index, [28, 42], [1, step]) * rng.uniform(0.85, 1.1)
        colour = level[:, None] * metal
        if rng.random() < 0.3:  # tarnish
            stain = np.exp(-(((index - rng.uniform(35, 95)) / rng.uniform(4, 16)) ** 4))[:, None]
            colour *= 1 - stain * np.clip(rng.uniform(0.15, 0.6) + rng.normal(0, 0.04, 3), 0, 0.7)
        shine = level * gloss * np.exp(0.5 * _noise_along(rng, index / SAMPLES, 50)) * np.where(index < 34, 0.6, 1)
        sx, sy, ball = sx[where], sy[where], ball[where].astype(np.int32)
        facing = np.sqrt(np.maximum(1 - sx * sx - sy * sy, 0))
        skin = (
            colour[ball]
            * (1 - rim + rim * facing ** (2 * matt))[:, None]
            * (1 + 0.3 * (lamp[0] * sx + lamp[1] * sy))[:, None]
        )
        skin += (shine[ball] * np.exp(-sharp * ((sx - lamp[0]) ** 2 + (sy - lamp[1]) ** 2)))[:, None]
        image[where] += cover[where, None] * (skin - image[where])

    shade = np.exp(rng.uniform(0, 0.18) * view.field(rng, 2.2))
    if rng.random() < 0.4:  # a shadow that falls on wall and wire alike
        spot = (view.plane() - np.complex64(0.5 * np.exp(2j * np.pi * rng.random()))) * np.complex64(
            np.exp(2j * np.pi * rng.random())
        )
        shade *= 1 - rng.uniform(0.2, 0.6) * np.exp(
            -np.minimum((spot.real / rng.uniform(0.06, 0.2)) ** 2 + (spot.imag / 0.45) ** 2, 30)
        )
    image = (image * shade[..., None] + rng.uniform(0, 0.12)) * np.float32(log_uniform(rng, 0.35, 0.9))
    image = cv2.GaussianBlur(
        np.maximum(image, 0) ** np.float32(rng.uniform(0.7, 1.15)),
        (0, 0),
        view.radius_px * log_uniform(rng, 0.004, 0.015),
    )
    image += np.float32(log_uniform(rng, 0.001, 0.01) * view.radius_px / 72) * rng.standard_normal(
        image.shape, np.float32
    )
    return np.asarray(np.clip(255 * image + 0.5, 0, 255), np.uint8), splats
