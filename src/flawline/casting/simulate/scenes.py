"""Procedural radiographs with known voids: all that the candidate net is trained on.

They are drawn at the net's working size, half that of a usual view, or binned to half of that again.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from flawline.arrays import Array
from flawline.casting.record import Kind
from flawline.casting.simulate.structure import lettering, soft_edge, sound_casting
from flawline.casting.simulate.voids import break_out, random_flaw
from flawline.vision.random_fields import log_uniform, smooth_field

SIZE = 128
ROUGHNESS_PX = 0.2
MARGIN = 128  # room for a void that hangs over the border
MIN_CONTRAST = {"notch": 3.0, "inclusion": 7.0}  # in noise: fainter ones look like a cast surface


@dataclass(frozen=True)
class Void:
    """A flaw as it shows in the picture."""

    kind: Kind
    x: float
    y: float
    covariance: Array
    """(2, 2) second moments of its signal, in px²."""
    visibility: float
    """Its matched-filter signal-to-noise ratio."""
    mask: Array
    """(SIZE, SIZE): where it lies, with the gaps between its veins or pores closed."""


@dataclass(frozen=True)
class Scene:
    image: Array
    """(SIZE, SIZE) float32, from about 0 to 1."""
    voids: list[Void]


class Imager:
    """One random X-ray chain: exposure, unsharpness, field of view, noise and grey curve."""

    def __init__(self, rng: Generator, metal: Array, binning: int) -> None:
        self.rng, self.binning = rng, binning
        self.gamma = rng.uniform(0.5, 1.2)
        self.blur_px = max(log_uniform(rng, 0.4, 1.3) / binning, 0.35)
        self.doubling = rng.normal(0, 2.0 / binning, 2) if rng.random() < 0.25 else None
        self.ringing = rng.uniform(0, 0.6) if rng.random() < 0.2 / binning else 0.0
        self.field = self._field_of_view()
        # Many rigs spend their grey levels on the metal, so that air burns out and thick walls go black.
        light = np.exp(-self.gamma * metal[::4, ::4])
        typical = float(np.median(light[light < 0.9])) if (light < 0.9).any() else 0.5
        self.white = min(typical * log_uniform(rng, 1.1, 3.5), 1.0) if rng.random() < 0.6 else 1.0
        self.black = min(typical, self.white) * rng.uniform(0, 0.97) if rng.random() < 0.6 else 0.0
        self.noise = log_uniform(rng, 0.001, 0.035) / binning**0.8
        self.noise_growth = rng.uniform(0, 0.5)
        self.grain_px = [max(log_uniform(rng, 0.3, widest) / binning, 0.3) for widest in (1.1, 0.9)]

    def _field_of_view(self) -> Array:
        """An image intensifier's round window, with the rings and dim light outside it."""
        rng = self.rng
        shading = np.exp(rng.uniform(0, 0.04 * self.binning) * smooth_field(rng, SIZE, 150))
        if rng.random() > 0.2:
            return np.asarray(shading)
        y, x = self.binning * (np.indices((SIZE, SIZE), np.float32) - SIZE / 2)
        angle, radius = rng.uniform(0, 2 * math.pi), rng.uniform(120, 260)
        reach = radius - self.binning * rng.uniform(-15, 55)
        inside = radius - cv2.magnitude(x - reach * math.cos(angle), y - reach * math.sin(angle))
        return np.asarray(shading * (0.02 + 0.98 * soft_edge(rng, inside, 4)))

    def expose(self, metal: Array) -> Array:
        """Grey levels before noise and clipping."""
        light = cv2.GaussianBlur(np.exp(-self.gamma * metal), (0, 0), self.blur_px)
        if self.doubling is not None:  # the two fields of interlaced video catch a moving part apart
            shift = np.column_stack([np.eye(2), self.doubling])
            light = (light + cv2.warpAffine(light, shift, (SIZE, SIZE), borderMode=cv2.BORDER_REPLICATE)) / 2
        light = light * self.field
        if self.ringing:
            light += self.ringing * (light - cv2.blur(light, (3, 1)))
        return np.asarray((light - self.black) / (self.white - self.black))

    def noise_map(self, grey: Array) -> Array:
        return np.asarray(self.noise * (0.15 + 1.7 * np.clip(grey, 0, 1)) ** self.noise_growth)

    @property
    def coarse_noise_gain(self) -> float:
        """How much more correlated noise hides a wide void than white noise of the same spread would."""
        return math.sqrt(math.prod(max(1.0, 3.5 * grain - 0.2) for grain in self.grain_px))

    def record(self, grey: Array) -> Array:
        rng = self.rng
        white = rng.standard_normal((SIZE, SIZE), np.float32)
        grain: Array = cv2.GaussianBlur(white, (0, 0), self.grain_px[0], sigmaY=self.grain_px[1])
        grain /= grain.std()
        grain *= np.exp(rng.uniform(0, 0.2) * smooth_field(rng, SIZE, log_uniform(rng, 4, 60)))  # heavier tails
        grain += rng.uniform(0, 0.4) * smooth_field(rng, SIZE, log_uniform(rng, 5, 40)) * (rng.random() < 0.6)
        for shape in ((SIZE, 1), (1, SIZE)):
            grain += rng.uniform(0, 0.5) * rng.standard_normal(shape, np.float32) * (rng.random() < 0.3)
        if rng.random() < 0.15:  # hum, moiré, or the marks of a lathe
            y, x = np.indices((SIZE, SIZE), np.float32)
            waves = rng.normal(0, 0.5, 2) * (rng.random(2) < 0.8)
            grain += rng.uniform(0.3, 1.5) * np.sin(waves[0] * x + waves[1] * y + 2 * smooth_field(rng, SIZE, 150))
        if rng.random() < 0.25:  # a torn scan line
            row, start = rng.integers(SIZE - 1), rng.integers(SIZE)
            dashes = rng.uniform(3, 12) * smooth_field(rng, SIZE, log_uniform(rng, 6, 40))[0]
            grain[row : row + rng.integers(1, 3), start:] += dashes[start:]
        noisy = grey + grain * self.noise_map(grey)
        # Clipping happens before binning, which rounds its corner.
        knee = self.noise * rng.uniform(0.1, 1.0) if rng.random() < 0.8 else 0.05
        noisy = (np.sqrt(noisy**2 + knee**2) - np.sqrt((noisy - 1) ** 2 + knee**2) + 1) / 2
        if rng.random() < 0.5:  # the camera's own noise comes after the intensifier saturates
            noisy += rng.uniform(0.1, 0.6) * self.noise * rng.standard_normal((SIZE, SIZE), np.float32)
        if rng.random() < 0.3:  # something brighter or darker elsewhere in the sequence sets the range
            gain = rng.uniform(0.6, 1.0)
            noisy = gain * noisy + rng.uniform(0, 1 - gain)
        return np.asarray(noisy, np.float32)


def _measure(kind: Kind, signal: Array, corner: tuple[int, int], noise_gain: float) -> Void | None:
    """A void's place and spread from its signal, which is in units of the noise."""
    moments = cv2.moments(np.maximum(signal - 0.15 * signal.max(), 0))
    mass = moments["m00"]
    if mass < 0.3:
        return None
    spread = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]) / mass
    visibility = float(np.linalg.norm(signal)) / noise_gain
    x, y = corner[0] + moments["m10"] / mass, corner[1] + moments["m01"] / mass
    reach = int(0.35 * np.linalg.eigvalsh(spread)[0].clip(0) ** 0.5 * 2) | 1
    strong = (signal > 0.25 * np.percentile(signal[signal > 0.1 * signal.max()], 80)).view(np.uint8)
    mask, (left, top) = np.zeros((SIZE + 2 * MARGIN,) * 2, bool), np.add(corner, MARGIN)
    closed = cv2.morphologyEx(strong, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8), borderValue=(0,))
    mask[top : top + len(signal), left : left + len(signal)] = closed
    return Void(kind, x, y, spread + 0.2 * np.eye(2), visibility, mask[MARGIN:-MARGIN, MARGIN:-MARGIN])


def _places(rng: Generator, grey: Array, slopes: list[Array], metal: Array) -> list[tuple[int, int, float | None]]:
    """Where voids go: inside metal that shows, and half of them on its edges, whose direction is given."""
    slope, across = cv2.cartToPolar(slopes[0], slopes[1])
    shows = ((grey > 0.0) & (grey < 0.97) & (metal > 0.12)).astype(np.float64)
    if shows.sum() < 200:
        return []
    on_edges = shows * (np.minimum(slope, 0.04) + 1e-6)
    odds = np.cumsum(shows / shows.sum() + on_edges / on_edges.sum())
    picks = np.searchsorted(odds, rng.uniform(0, odds[-1], rng.integers(0, 8)))
    angles = [float(across.flat[pick]) + math.pi / 2 if slope.flat[pick] > 0.015 else None for pick in picks]
    return [(int(pick % SIZE), int(pick // SIZE), angle) for pick, angle in zip(picks, angles, strict=True)]


def random_scene(rng: Generator, binning: int = 1) -> Scene:
    metal = sound_casting(rng, SIZE, binning)
    imager = Imager(rng, metal, binning)
    grey = imager.expose(metal)
    # The attenuation that moves the grey level by one noise step, at each pixel.
    light = np.maximum(grey + imager.black / (imager.white - imager.black), 0.03)
    noise = imager.noise_map(grey)
    step = noise / (imager.gamma * light)
    skin = smooth_field(rng, SIZE, log_uniform(rng, 5, 40)) * rng.uniform(0, 0.45)  # a cast surface is not smooth
    metal = np.maximum(metal + skin * np.minimum(step, 0.05) * np.minimum(3 * metal, 1), 0)
    if rng.random() < 0.45:  # lettering is raised far more often than sunk
        height = min(float(np.median(step)) * log_uniform(rng, 1, 20), 0.3) * (1 if rng.random() < 0.9 else -0.4)
        metal = np.maximum(metal + height * lettering(rng, SIZE, binning) * np.minimum(3 * metal, 1), 0)
    grey = imager.expose(metal)
    # Nor is an outline exact, so on a slope a void has to stand above more than the noise.
    slopes: list[Array] = [cv2.Sobel(grey, cv2.CV_32F, *order) / 8 for order in ((1, 0), (0, 1))]
    clutter = cv2.magnitude(noise, ROUGHNESS_PX * cv2.blur(cv2.magnitude(slopes[0], slopes[1]), (5, 5)))
    step *= clutter / noise

    change = np.zeros((SIZE + 2 * MARGIN, SIZE + 2 * MARGIN), np.float32)
    placed, padded = [], np.pad(metal, MARGIN, "edge")
    for x, y, edge_angle in _places(rng, grey, slopes, metal * (imager.field > 0.5))[::binning]:
        shape, patch = random_flaw(rng, edge_angle, binning)
        kind = shape.kind
        if len(patch) > 2 * MARGIN:
            continue
        half, outline = len(patch) // 2, cv2.dilate(np.greater(patch, 0.02).view(np.uint8), None) > 0  # type: ignore[call-overload,unused-ignore]
        faintest = max(8 * imager.coarse_noise_gain / max(float(np.linalg.norm(patch)), 1e-3), 1.3)
        faintest = max(faintest, MIN_CONTRAST.get(kind, 0))
        starkest = max(0.6 / float(clutter[y, x]), 20.0)
        contrast = faintest * (starkest / faintest) ** rng.beta(1.3, 2.0)
        depth = min(contrast * step[y, x], 0.7 * metal[y, x], 0.8)
        if kind in ("notch", "inclusion"):
            depth = 1.5 * contrast * step[y, x] if kind == "notch" else -max(contrast * step[y, x], 0.15)
        if shape.is_wide:  # it reaches far from the place at which its contrast was set
            depth = min(max(depth, 2.5 * step[y, x]), 0.7 * metal[y, x])
        # Pores often come in rows, and each must still be found.
        for _ in range(rng.integers(2, 4) if kind == "pore" and half < 11 and rng.random() < 0.25 else 1):
            window = np.s_[y + MARGIN - half : y + MARGIN + half + 1, x + MARGIN - half : x + MARGIN + half + 1]
            if not (0 <= x < SIZE and 0 <= y < SIZE) or change[window][outline].any():
                break
            lost = (
                padded[window] * patch if shape.draw == break_out else np.minimum(depth * patch, 0.85 * padded[window])
            )
            change[window] += lost + 1e-9 * outline
            placed.append((kind, window, outline, (x - half, y - half)))
            turn, reach = rng.uniform(0, 2 * math.pi), rng.uniform(1.3, 2.5) * half
            x, y = x + round(reach * math.cos(turn)), y + round(reach * math.sin(turn))
    flawed = imager.expose(np.maximum(metal - change[MARGIN:-MARGIN, MARGIN:-MARGIN] * (metal > 0.01), 0))

    signal = np.pad(np.abs(np.clip(flawed, 0, 1) - np.clip(grey, 0, 1)) / clutter, MARGIN)
    voids = [
        _measure(kind, signal[window] * outline, corner, imager.coarse_noise_gain)
        for kind, window, outline, corner in placed
    ]
    return Scene(imager.record(flawed), [void for void in voids if void])
