"""Section III.B: edge pixels are linked into chains, and chains cut into straight segments."""

import cv2
import numpy as np

from flawline.arrays import Array

MAX_DEVIATION_PX, MIN_LENGTH_PX = 2.0, 5.0  # T2 and T3
NEIGHBOURS = ((0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1))


def chains(edges: Array) -> list[Array]:
    """Table 1: from any pixel, follow unused neighbours one way, and then the other. Each chain is (n, 2) x, y."""
    order = [(int(x), int(y)) for y, x in np.argwhere(edges)]
    unused, found = set(order), []
    for start in order:
        if start not in unused:
            continue
        unused.remove(start)
        chain = [start]
        for _ in range(2):
            while near := [p for dx, dy in NEIGHBOURS if (p := (chain[-1][0] + dx, chain[-1][1] + dy)) in unused]:
                unused.remove(near[0])
                chain.append(near[0])
            chain.reverse()
        found.append(np.array(chain, np.int32))
    return found


def straight_segments(edges: Array) -> Array:
    """(n, 2) complex ends. Breaking at the furthest point until all are near enough is Douglas and Peucker's way."""
    ends = [np.zeros((0, 2), complex)]
    for chain in chains(edges):
        if len(chain) >= MIN_LENGTH_PX:
            corners = cv2.approxPolyDP(chain, MAX_DEVIATION_PX, False).reshape(-1, 2) @ [1, 1j]
            ends.append(np.column_stack([corners[:-1], corners[1:]]))
    segments = np.concatenate(ends)
    return np.asarray(segments[np.abs(segments[:, 1] - segments[:, 0]) >= MIN_LENGTH_PX])
