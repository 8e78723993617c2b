"""From pixels to millimetres: a point of a stripe lies where its ray meets the laser's plane."""

import math

import numpy as np

from flawline.arrays import Array
from flawline.vision.kernels import kernel
from flawline.weld.candidates import candidate as c
from flawline.weld.rig import Rig, Stripe
from flawline.weld.tracking.reading import Weld

CREST_POINTS = 24
SPATTER_MM = 8.5  # a bump narrower than this is a weld only if it is low for its width, as spatter is not
SPATTER_STRIPE_WIDTHS = 4.5  # the same, without a rig


def optics(rig: Rig, stripe: Stripe) -> Array:
    """What the kernels need of a rig, as one vector."""
    (fx, _, cx), (_, fy, cy), _ = rig.camera.matrix
    distortion = (*rig.camera.distortion, *[0.0] * 8)[:8]
    return np.array([fx, fy, cx, cy, *distortion, *rig.laser.planes[stripe], stripe == "vertical"], np.float64)


@kernel
def to_space(rig: Array, along: float, across: float) -> tuple[float, float, float]:
    """In the camera's frame, in mm."""
    u, v = (across, along) if rig[16] else (along, across)
    x = x0 = (u - rig[2]) / rig[0]
    y = y0 = (v - rig[3]) / rig[1]
    for _ in range(30):
        r2 = x * x + y * y
        undo = (1 + r2 * (rig[9] + r2 * (rig[10] + r2 * rig[11]))) / (1 + r2 * (rig[4] + r2 * (rig[5] + r2 * rig[8])))
        new_x = (x0 - 2 * rig[6] * x * y - rig[7] * (r2 + 2 * x * x)) * undo
        new_y = (y0 - 2 * rig[7] * x * y - rig[6] * (r2 + 2 * y * y)) * undo
        change, x, y = abs(new_x - x) + abs(new_y - y), new_x, new_y
        if change < 1e-5:
            break
    z = -rig[15] / (rig[12] * x + rig[13] * y + rig[14])
    return x * z, y * z, z


@kernel
def points_in_space(rig: Array, along: Array, across: Array) -> Array:
    points = np.empty((len(along), 3))
    for i in range(len(along)):
        points[i, 0], points[i, 1], points[i, 2] = to_space(rig, along[i], across[i])
    return points


def toes_in_space(rig: Array, weld: Weld) -> Array:
    """(2, 3), in the camera's frame."""
    x, y = np.array(weld[2:6:2], float), np.array(weld[3:6:2], float)
    return points_in_space(rig, y, x) if rig[16] else points_in_space(rig, x, y)


@kernel
def span(rig: Array, row: Array) -> tuple[float, float]:
    """The distance between the toes, and their middle's from the optical axis along the stripe's image axis."""
    ax, ay, az = to_space(rig, row[c.A], row[c.A_ACROSS])
    bx, by, bz = to_space(rig, row[c.B], row[c.B_ACROSS])
    return math.sqrt((bx - ax) ** 2 + (by - ay) ** 2 + (bz - az) ** 2), (ay + by if rig[16] else ax + bx) / 2


@kernel
def measure(rig: Array, rows: Array, curve: Array, step: int) -> None:
    """Fill in each candidate's sizes in mm. Up is the camera's side of the line through the toes."""
    for row in rows:
        ax, ay, az = to_space(rig, row[c.A], row[c.A_ACROSS])
        bx, by, bz = to_space(rig, row[c.B], row[c.B_ACROSS])
        dx, dy, dz = bx - ax, by - ay, bz - az
        ux, uy, uz = rig[13] * dz - rig[14] * dy, rig[14] * dx - rig[12] * dz, rig[12] * dy - rig[13] * dx
        scale = math.copysign(1 / math.sqrt(ux * ux + uy * uy + uz * uz), -(ux * ax + uy * ay + uz * az))
        first, last = int(row[c.A] / step) + 1, min(int(row[c.B] / step), len(curve)) - 1
        height = depth = 0.0
        for i in range(first, last + 1, (last - first) // CREST_POINTS + 1):
            x, y, z = to_space(rig, i * step + (step - 1) / 2, curve[i])
            up = ((x - ax) * ux + (y - ay) * uy + (z - az) * uz) * scale
            height, depth = max(height, up), max(depth, -up)
        row[c.WIDTH_MM], row[c.HEIGHT_MM], row[c.DEPTH_MM] = math.sqrt(dx * dx + dy * dy + dz * dz), height, depth
        if depth > height:  # the plate beside a bead can pass for a groove, and a groove is deep
            row[c.EVIDENCE] = min(row[c.EVIDENCE], 150 * (depth / row[c.WIDTH_MM] - 0.06), row[c.EVIDENCE] * 2 - 8)
        if min(az, bz) <= 0:  # behind the camera: not this laser's stripe
            row[c.EVIDENCE] = -math.inf


@kernel
def weigh_sizes(rows: Array, stripe_px: float, in_mm: bool, least: float, most: float) -> None:
    """Lower the evidence of what has the size or the shape of spatter. The bounds are in mm with a rig, else in px."""
    for row in rows:
        width = row[c.WIDTH_MM] if in_mm else row[c.B] - row[c.A]
        height = max(row[c.HEIGHT_MM], row[c.DEPTH_MM]) if in_mm else abs(row[c.BULGE])
        wide = 16 * (width / (SPATTER_MM if in_mm else SPATTER_STRIPE_WIDTHS * stripe_px) - 1)
        if least:  # the user's word on the width stands in place of ours
            wide = 30 * (width / least - 0.9)
        elif in_mm:
            wide = max(wide, min(50 * (0.17 - height / width), 2 * (width - 5), 2.0))
        row[c.EVIDENCE] = min(row[c.EVIDENCE], wide, 30 * (1.1 - width / most))
