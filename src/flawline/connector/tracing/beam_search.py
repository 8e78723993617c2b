"""Follow a ribbon from a point, through a map of how much each pixel looks like a ribbon's middle."""

import math

import numpy as np

from flawline.arrays import Array
from flawline.vision.kernels import inner_kernel, kernel

BEAM = 8
TURNS = np.array([0.0, -0.12, 0.12, -0.3, 0.3, -0.6, 0.6])  # radians a step
SPINS = np.exp(1j * TURNS)
ROUND_THE_END = np.exp(-1j * np.pi / 6 * np.arange(6))


@inner_kernel
def _size(point: complex) -> float:
    """abs() guards against overflow, and takes five times as long."""
    return math.sqrt(point.real**2 + point.imag**2)


@inner_kernel
def _value(image: Array, at: complex) -> float:
    x, y = at.real, at.imag
    if not (0 <= x < image.shape[1] - 1 and 0 <= y < image.shape[0] - 1):
        return 0.0
    column, row = int(x), int(y)
    top = image[row, column] + (x - column) * (image[row, column + 1] - image[row, column])
    bottom = image[row + 1, column] + (x - column) * (image[row + 1, column + 1] - image[row + 1, column])
    return float(top + (y - row) * (bottom - top))


@kernel
def trace(
    evidence: Array,
    start: complex,
    heading: complex,
    steps: int,
    step_cost: float,
    stiffness: float,
    goal: complex,
    reach: float,
) -> tuple[Array, bool]:
    """The best path by beam search, and whether it ends within `reach` of `goal`. `heading` is one step long.

    Each step earns its evidence less `step_cost` and the price of its turn. So a path crosses a short gap, stops where
    its ribbon does, and may go any way if `reach` is 0.
    """
    places, headings = np.zeros((steps + 1, BEAM), np.complex128), np.zeros((steps + 1, BEAM), np.complex128)
    scores, back = np.full((steps + 1, BEAM), -1e9), np.zeros((steps + 1, BEAM), np.int64)
    places[0, 0], headings[0, 0], scores[0, 0] = start, heading, 0.0
    apart, least_headway = 0.25 * _size(heading), 0.2 * _size(heading)
    best, last, last_slot, arrived = 0.0, 0, 0, False
    for step in range(1, steps + 1):
        weakest = -1e9
        for slot in range(BEAM):
            to_go = _size(places[step - 1, slot] - goal)
            if scores[step - 1, slot] < best - 8 * step_cost - 4 or to_go < reach:
                continue
            for turn in range(len(TURNS)):
                way = headings[step - 1, slot] * SPINS[turn]
                place = places[step - 1, slot] + way
                if reach and _size(place - goal) > to_go - least_headway:
                    continue  # or it would skirt the goal and leave by the next ribbon
                score = scores[step - 1, slot] + _value(evidence, place) - step_cost - stiffness * TURNS[turn] ** 2
                if score <= weakest:  # it can displace no path in the beam
                    continue
                rival = 0  # a path in the same place and direction, or else the weakest
                for other in range(BEAM):
                    gap, twist = places[step, other] - place, headings[step, other] - way
                    if abs(gap.real) + abs(gap.imag) < apart and abs(twist.real) + abs(twist.imag) < apart:
                        rival = other
                        break
                    rival = other if scores[step, other] < scores[step, rival] else rival
                if score > scores[step, rival]:
                    places[step, rival], headings[step, rival] = place, way
                    scores[step, rival], back[step, rival] = score, slot
                    weakest = score
                    for other in range(BEAM):
                        weakest = min(weakest, scores[step, other])
        for slot in range(BEAM):
            there = _size(places[step, slot] - goal) < reach
            if scores[step, slot] + 3 * step_cost * there > best:
                best, last, last_slot, arrived = scores[step, slot] + 3 * step_cost * there, step, slot, there
        if scores[step].max() < -1e8:
            break
    path = np.empty(last + 1, np.complex128)
    for step in range(last, -1, -1):
        path[step], last_slot = places[step, last_slot], back[step, last_slot]
    return path, arrived


@kernel
def cross_sections(body: Array, path: Array, widest: float) -> tuple[Array, Array]:
    """The path moved to the middle of a soft mask's two edges, and the mask's half width there (0 outside it)."""
    middles, halves = path.copy(), np.zeros(len(path))
    for i in range(len(path)):
        way = path[min(i + 2, len(path) - 1)] - path[max(i - 2, 0)]
        side, level = 1j * way / (_size(way) + 1e-9), _value(body, path[i]) / 2
        if level < 0.15:
            continue
        sides = np.full(2, widest)
        for k in range(2):
            before = 2 * level
            for n in range(1, int(2 * widest) + 1):
                value = _value(body, path[i] + side * (n / 2 if k else -n / 2))
                if value < level:
                    sides[k] = (n - (level - value) / (before - value)) / 2
                    break
                before = value
        # Where it touches a neighbour, or on the inside of a bend, one edge is far off, and the other must do.
        half = min((sides[0] + sides[1]) / 2, 1.15 * min(sides[0], sides[1]) + 0.3)
        shift = (sides[1] - sides[0]) / 2
        middles[i], halves[i] = path[i] + side * shift * math.exp(-((shift / (0.2 * half + 0.3)) ** 2)), half
    return middles, halves


@kernel
def outline(line: Array, halves: Array) -> Array:
    """Round the discs along a line: down one side, about the end and back, less what a bend puts inside them."""
    count, points, kept = len(line), np.empty(2 * len(line) + 10, np.complex128), 0
    for k in range(2 * count):
        i = k if k < count else 2 * count - 1 - k
        way = (line[min(i + 1, count - 1)] - line[max(i - 1, 0)]) * (1 if k < count else -1)
        side = 1j * way / (_size(way) + 1e-9) * halves[i]
        for turn in range(6 if k % count == count - 1 else 1):
            point, inside = line[i] + side * ROUND_THE_END[turn], False
            for j in range(count):
                off = point - line[j]
                inside |= off.real**2 + off.imag**2 < max(halves[j] - 0.5, 0.0) ** 2
            if not inside:
                points[kept], kept = point, kept + 1
    return points[:kept]
