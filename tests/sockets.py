"""Simulated sockets that several tests share, each rendered once."""

from functools import cache

import cv2
import numpy as np

from flawline.connector.simulate.lots import sample

PLAIN, TRACED, DARK = 3, 9, 22  # designs: evenly lit; with light that bounces; with wires darker than the wall


@cache
def socket(fault=None, wires=5, design=PLAIN, seed=3, break_depth=None):
    return sample(seed, wires, [fault] if fault else [], design, break_depth=break_depth)


def moved(image, truth, flip=False, degrees=0, zoom=1):
    """In the middle of a square picture."""
    centre, side = (truth["ring"]["x_px"], truth["ring"]["y_px"]), int(3.2 * truth["ring"]["radius_px"] * zoom)
    move = cv2.getRotationMatrix2D(centre, degrees, zoom)
    move[:, 2] += side / 2 - np.array(centre)
    turned = cv2.warpAffine(image, move, (side, side), borderMode=cv2.BORDER_REPLICATE)
    return turned[::-1] if flip else turned


def holds(place, point):
    corners = np.reshape(place.box_px, (2, 2))
    return bool((corners[0] - 3 < point).all() and (point < corners[1] + 3).all())
