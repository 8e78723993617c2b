"""Find every socket in a picture, with a small net that looks at it at halving sizes."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.connector.locating.circle import Circle, Halves
from flawline.connector.locating.pose import Pose
from flawline.vision.nets import forward

FINDER_NET = Path(__file__).parents[1] / "models" / "sockets.onnx"
CELL_PX = 8
RADII_PX, USUAL_RADIUS_PX = (8.0, 20.0), 14.0  # that the net knows
SMALLEST_PX = 45  # radius in the picture. It is less than can be judged, so that a socket just too small is named
LEAST_SIDE_PX = 31.5  # of a half that is looked at: four cells, once it is rounded
CLOSE_SIDE, CLOSE_RADIUS_PX = 50, 16.0  # of a second look, which puts the ring's centre on a cell's
HINT, SURE = -2.0, 0.0  # logits at the first look, and at the second


class Cells(NamedTuple):
    """The net's outputs, for each cell of 8×8 px."""

    is_socket: Array
    """A logit."""
    x: Array
    y: Array
    """To the ring's centre, in cells."""
    size: Array
    """The log of its radius over USUAL_RADIUS_PX."""
    lens_x: Array
    lens_y: Array


def finder_input(grey: Array) -> Array:
    """(1, height, width): the light against that round about, so that a dim socket shows beside a bright one."""
    grey = np.maximum(grey, 0, dtype=np.float32)
    around = cv2.blur(grey, (33, 33)) + np.float32(0.05 * grey.mean() + 1e-12)
    return np.asarray(2 * cv2.log(grey / around + np.float32(0.15)))[None]


def cell_centres(rows: int, columns: int) -> Array:
    return np.asarray(CELL_PX * (np.arange(columns) + 1j * np.arange(rows)[:, None]) + (0.5 + 0.5j))


def _cells(grey: Array) -> Cells:
    return Cells(*forward(FINDER_NET, finder_input(grey), ["cells"])[0])


def _grey(rgb: Array) -> Array:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)


def _pose(cells: Cells, row: int, column: int) -> Pose:
    cell = Cells(*(each[row, column].item() for each in cells))
    centre = CELL_PX * complex(column + cell.x, row + cell.y) + (0.5 + 0.5j)
    return Pose(Circle(centre, USUAL_RADIUS_PX * math.exp(cell.size)), complex(cell.lens_x, cell.lens_y))


def _closer(halves: Halves, ring: Circle) -> tuple[float, Pose]:
    """Every socket is measured at one size and in the middle, wherever and however large it was in the picture."""
    middle = CLOSE_SIDE // 2 // CELL_PX
    for _ in range(2):
        crop = _grey(ring.crop(halves, 2 * CLOSE_SIDE, 2 * CLOSE_RADIUS_PX))
        cells = _cells(cv2.resize(crop, (CLOSE_SIDE, CLOSE_SIDE)))
        seen = _pose(cells, middle, middle)
        centre = complex(ring.from_crop(np.array(seen.ring.centre), CLOSE_SIDE, CLOSE_RADIUS_PX))
        ring = Circle(centre, ring.radius * seen.ring.radius / CLOSE_RADIUS_PX)
        if cells.is_socket[middle, middle] < HINT:
            break
    return float(cells.is_socket[middle, middle]), Pose(ring, seen.lens)


def _rescaled(ring: Circle, zoom: float) -> Circle:
    return Circle((ring.centre + (0.5 + 0.5j)) * zoom - (0.5 + 0.5j), ring.radius * zoom)


def find_sockets(halves: Halves) -> list[Pose]:
    """All whose centre is in the picture, the largest first. A socket's own floor may be among them."""
    (height, width), hints = halves[0].shape[:2], []
    shrink = 4 * RADII_PX[0] / SMALLEST_PX  # each level is made of the half that is just larger
    for half in range(2, int(math.log2(min(height, width) / LEAST_SIDE_PX)) + 1):
        cells = _cells(cv2.resize(_grey(halves[half]), None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA))
        peaks = (cells.is_socket > HINT) & (cells.is_socket == cv2.dilate(cells.is_socket, np.ones((3, 3))))
        for row, column in np.argwhere(peaks).tolist():
            hints.append((cells.is_socket[row, column], _rescaled(_pose(cells, row, column).ring, 2**half / shrink)))
    found: list[Pose] = []
    for _, ring in sorted(hints, key=lambda hint: -hint[0]):
        if not any(ring.is_like(other.ring) for other in found):
            logit, pose = _closer(halves, ring)
            is_in_view = 0 <= pose.ring.centre.real < width and 0 <= pose.ring.centre.imag < height
            if logit > SURE and is_in_view and not any(pose.ring.is_like(other.ring) for other in found):
                found.append(pose)
    return sorted(found, key=lambda pose: -pose.ring.radius)
