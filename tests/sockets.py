"""Simulated sockets that several tests share, each rendered once."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from flawline.connector.simulate.lots import sample

PAINTED = Path(__file__).parent / "connector" / "painted"
PLAIN, TRACED, DARK = 3, 9, 22  # designs: evenly lit; with light that bounces; with wires darker than the wall
SEED = 2


@cache
def socket(fault=None, wires=5, design=PLAIN, seed=SEED, break_depth=None):
    return sample(seed, wires, [fault] if fault else [], design, break_depth=break_depth, is_clean=True)


def painted(name):
    """Sockets that were painted and not traced, so that no net has seen their like.

    Two are hard, with the ring in the middle: `stain` has a black one by the floor, and `deep_stub` all but reaches it.
    """
    image = cv2.imread(PAINTED / f"{name}.jpg", cv2.IMREAD_COLOR_RGB)
    return image, {"ring": {"x_px": len(image) / 2, "y_px": len(image) / 2, "radius_px": len(image) / 3.2}}


def moved(image, truth, flip=False, degrees=0, zoom=1):
    """In the middle of a square picture."""
    centre, side = (truth["ring"]["x_px"], truth["ring"]["y_px"]), int(3.2 * truth["ring"]["radius_px"] * zoom)
    move = cv2.getRotationMatrix2D(centre, degrees, zoom)
    move[:, 2] += side / 2 - np.array(centre)
    turned = cv2.warpAffine(image, move, (side, side), borderMode=cv2.BORDER_REPLICATE)
    return turned[::-1] if flip else turned


def tile(fault=None, degrees=0):
    """Of one size, to be laid beside others."""
    return cv2.resize(moved(*socket(fault), degrees=degrees), (352, 352))


def holds(place, point):
    corners = np.reshape(place.box_px, (2, 2))
    return bool((corners[0] - 3 < point).all() and (point < corners[1] + 3).all())


def stamp_place(truth):
    """On the ring, between two wires."""
    centre = np.array([truth["ring"]["x_px"], truth["ring"]["y_px"]])
    way = sum(wire["pieces"][0]["skeleton_px"][0] - centre for wire in truth["wires"][:2])
    return centre + truth["ring"]["radius_px"] * way / np.hypot(*way)


def stamped(image, truth):
    """With a tinted patch."""
    mask = cv2.circle(
        np.zeros(image.shape[:2]), stamp_place(truth).astype(int), int(0.2 * truth["ring"]["radius_px"]), 1, -1
    )
    return (image * (1 - cv2.blur(mask, (9, 9))[..., None] * [0.5, 0.15, 0])).astype(np.uint8)
