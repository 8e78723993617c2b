"""Faults painted on a simulated wheel, so that they turn with it."""

import cv2
import numpy as np

SIZE = (640, 480)


def blob(centre, half_sizes, seed=0):
    """From 0 to 1, with an uneven wall."""
    y, x = np.indices(SIZE[::-1], np.float32)
    lumps = cv2.GaussianBlur(np.random.default_rng(seed).standard_normal(x.shape, np.float32), (0, 0), 7)
    inside = 1 - ((x - centre[0]) / half_sizes[0]) ** 2 - ((y - centre[1]) / half_sizes[1]) ** 2
    return np.sqrt(np.maximum(inside + 0.12 * lumps / lumps.std() * (inside > -0.5), 0))


def widest_metal(view):
    """The middle of the largest patch of mid-grey."""
    room = cv2.distanceTransform(np.pad(np.abs(view - 120.0) < 45, 1).astype(np.uint8), cv2.DIST_L2, 3)
    return np.array(cv2.minMaxLoc(room)[3]) - 1


def lightened(view, by):
    return np.clip(view * (1 + by), 0, view.max()).astype(np.uint8)


def rim(views, flaws=(), step_px=70, turn_px=10_000, seed=0):
    """A plain rim that slides by. A flaw is its place along the rim, its row, its half sizes and its contrast."""
    rng, (y, x) = np.random.default_rng(seed), np.indices((288, 384))
    wall = 150 + 60 * np.tanh((y - 240) / 6) - 40 * np.tanh((y - 40) / 6) + 12 * np.sin(y / 14)
    made = []
    for view in range(views):
        picture = wall + rng.normal(0, 2, x.shape)
        for along, row, (half_x, half_y), contrast in flaws:
            column = (along + step_px * view + 100) % turn_px - 100
            picture += contrast * np.exp(-(((x - column) / half_x) ** 2) - ((y - row) / half_y) ** 2)
        made.append(np.clip(picture, 0, 255).astype(np.uint8))
    return made
