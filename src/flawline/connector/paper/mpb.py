"""mPb (Arbeláez, Maire, Fowlkes and Malik, 2011): χ² between half discs, of brightness, colour and textons."""

import math
import warnings
from functools import cache

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.vision.kernels import kernel

ORIENTATIONS, BINS, TEXTONS = 8, 25, 64
RADII = {"L": (3, 5, 10), "a": (5, 10, 20), "b": (5, 10, 20), "textons": (5, 10, 20)}
COLOUR_WEIGHTS = {
    "L": (0.0146, 0.0145, 0.0163),
    "a": (0.0210, 0.0243, 0.0287),
    "b": (0.0166, 0.0185, 0.0204),
    "textons": (0.0101, 0.0111, 0.0141),
}
GREY_WEIGHTS = {"L": (0.0245, 0.0220, 0.0233), "textons": (0.0208, 0.0210, 0.0229)}
BIN_SIGMAS = {"L": 2.5, "a": 1.25, "b": 1.25}


def _turned(reach: int, orientation: int) -> tuple[Array, Array]:
    """Along an edge of that orientation, and across it."""
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    turned = (x + 1j * y) * np.exp(-1j * np.pi * orientation / ORIENTATIONS)
    return turned.real, turned.imag


@cache
def _filter_bank() -> list[Array]:
    """At two scales: eight even and eight odd filters three times as long as wide, and a centre-surround."""
    bank = []
    for sigma in (2.0, 2 * math.sqrt(2)):
        for orientation in range(ORIENTATIONS):
            along, across = (each / sigma for each in _turned(math.ceil(3 * sigma), orientation))
            bell = np.exp(-(along**2 + (3 * across) ** 2) / 2)
            bank += [bell * ((3 * across) ** 2 - 1), bell * across]
        bank.append(np.exp(-(along**2 + across**2) / 2) - 2 * np.exp(-(along**2 + across**2)))
    return [((each - each.mean()) / np.abs(each - each.mean()).sum()).astype(np.float32) for each in bank]


def textons(grey: Array) -> Array:
    """Each pixel's nearest of 64 kinds of texture, by k-means on a seeded sample of the picture's own."""
    from scipy.cluster.vq import kmeans2, vq  # slow to import, and only the paper's method needs it

    responses: Array = np.stack([cv2.filter2D(grey, -1, each).ravel() for each in _filter_bank()], axis=1)
    sample = responses[np.random.default_rng(0).integers(len(responses), size=6000)]
    with warnings.catch_warnings(action="ignore"):  # a plain picture leaves some clusters empty
        centres, _ = kmeans2(sample, sample[:TEXTONS], iter=15, minit="matrix")
    return np.asarray(vq(responses, centres)[0].reshape(grey.shape))


@kernel
def half_disc_gradients(padded: Array, smoothing: Array, radius: int, stride: int) -> Array:
    """(ORIENTATIONS, rows, columns): χ² at every `stride`th pixel of labels that are padded by `radius`.

    A disc is 16 wedges, and each half disc 8 neighbours of them. `smoothing` spreads a label over the bins.
    """
    labels, bins = smoothing.shape
    rows, columns = (padded.shape[0] - 2 * radius - 1) // stride + 1, (padded.shape[1] - 2 * radius - 1) // stride + 1
    spots, count = np.empty(((2 * radius + 1) ** 2, 3), np.int64), 0
    for dy in range(-(radius // stride) * stride, radius + 1, stride):
        for dx in range(-(radius // stride) * stride, radius + 1, stride):
            if 0 < dx * dx + dy * dy <= radius * radius:
                spots[count, 0], spots[count, 1] = dy + radius, dx + radius
                spots[count, 2] = int((math.atan2(dy, dx) + 1e-9) / (math.pi / ORIENTATIONS) + 16) % 16
                count += 1
    out, wedges = np.empty((ORIENTATIONS, rows, columns), np.float32), np.empty((16, bins), np.float32)
    half, whole = np.empty(bins, np.float32), np.empty(bins, np.float32)
    for row in range(rows):
        for column in range(columns):
            wedges[:] = 0
            for i in range(count):
                label = np.uint64(
                    padded[np.uint64(row * stride + spots[i, 0]), np.uint64(column * stride + spots[i, 1])]
                )
                wedges[np.uint64(spots[i, 2]), label] += 1
            half[:], whole[:] = 0, 1e-6
            if smoothing[0, 1] > 0:
                for wedge in range(16):
                    half[:] = 0
                    for kind in range(labels):
                        if wedges[wedge, kind]:
                            for k in range(bins):
                                half[k] += wedges[wedge, kind] * smoothing[kind, k]
                    for k in range(bins):
                        wedges[wedge, k] = half[k]
                half[:] = 0
            for wedge in range(ORIENTATIONS):
                for k in range(bins):
                    half[k] += wedges[wedge, k]
                    whole[k] += wedges[wedge, k] + wedges[wedge + ORIENTATIONS, k]
            for wedge in range(ORIENTATIONS):
                total = np.float32(0)
                for k in range(bins):
                    apart = half[k] + half[k] - whole[k]
                    total += apart * apart / whole[k]
                    half[k] += wedges[wedge + ORIENTATIONS, k] - wedges[wedge, k]
                out[wedge, row, column] = total / count
    return out


@cache
def _savitzky_golay(radius: int, orientation: int) -> Array:
    """The value at the middle of a parabola fitted across the edge, in an ellipse a quarter as long along it."""
    along, across = _turned(radius, orientation)
    inside = (across / radius) ** 2 + (4 * along / radius) ** 2 <= 1.0001
    weights = np.zeros(inside.shape, np.float32)
    weights[inside] = np.linalg.pinv(np.vander(across[inside], 3))[2]
    return weights


def oriented_strengths(rgb: Array) -> Array:
    """(ORIENTATIONS, height, width) from RGB in 0..1. Radii from 10 px are worked out at every other pixel."""
    height, width = rgb.shape[:2]
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab)
    shares = {"L": lab[..., 0] / 100, "a": (lab[..., 1] + 73) / 168, "b": (lab[..., 2] + 73) / 168}
    by_radius: dict[int, Array] = {}
    for cue, weights in (COLOUR_WEIGHTS if np.abs(lab[..., 1:]).max() > 1 else GREY_WEIGHTS).items():
        if cue == "textons":
            labels, smoothing = textons(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)), np.eye(TEXTONS)
        else:
            labels = np.clip(shares[cue] * BINS, 0, BINS - 1)
            smoothing = np.exp(-((np.arange(BINS)[:, None] - np.arange(32)) ** 2) / (2 * BIN_SIGMAS[cue] ** 2))
            smoothing[:, BINS:] = 0  # 32 bins suit SIMD
            smoothing[smoothing < 1e-4] = 0
        smoothing = (smoothing / smoothing.sum(axis=1, keepdims=True)).astype(np.float32)
        for radius, weight in zip(RADII[cue], weights, strict=True):
            padded = np.pad(labels.astype(np.uint8), radius, "symmetric")
            gradients = np.float32(8 * weight) * half_disc_gradients(padded, smoothing, radius, 1 if radius < 10 else 2)
            by_radius[radius] = by_radius.get(radius, 0) + gradients
    total = np.zeros((ORIENTATIONS, height, width), np.float32)
    for radius, gradients in by_radius.items():
        for orientation, gradient in enumerate(gradients):
            smoothed = cv2.filter2D(gradient, -1, _savitzky_golay(radius if radius < 10 else radius // 2, orientation))
            if radius >= 10:
                smoothed = cv2.warpAffine(
                    smoothed, 2 * np.eye(2, 3), (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
                )
            total[orientation] += smoothed
    return total


def mpb(rgb: Array) -> Array:
    """The probability of a boundary at each pixel, after non-maximum suppression."""
    strengths = oriented_strengths(rgb.astype(np.float32))
    best, angle = strengths.max(axis=0), strengths.argmax(axis=0) * np.float32(np.pi / ORIENTATIONS)
    y, x = np.indices(best.shape, np.float32)
    dx, dy = -np.sin(angle, dtype=np.float32), np.cos(angle, dtype=np.float32)
    sides = [
        cv2.remap(best, x + s * dx, y + s * dy, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) for s in (-1, 1)
    ]
    return np.asarray(np.clip(1.2 * best, 0, 1) * ((best > sides[0]) & (best >= sides[1])))
