"""Where a socket lies in a picture, and the view down its bore with the lens's offset taken out.

Points are complex numbers, x + jy. A point "in radii" is counted from the ring's centre, in radii of its mid-line.
"""

from dataclasses import dataclass

import numpy as np

from flawline.arrays import Array
from flawline.connector.locating.circle import Circle, Halves

SIDE, RING_PX = 160, 68.0  # of the straightened view, and the ring's radius in it
MIDDLE = (SIDE - 1) / 2 * (1 + 1j)
CENTRE_SCALE = 0.55  # of the ring's: the view enlarges the middle, where most of the bore's depth lies
ELBOW = 0.82  # radii at which wires turn down the bore. Outside it nothing moves with the lens
MAX_LENS = 0.6  # radii off the axis that are taken out
REACH = 1.28  # radii that are looked at
CROP_SIDE, CROP_RING_PX = 272, 104.0  # every stage works from this crop, so a picture's own size does not matter
CROP_MIDDLE = (CROP_SIDE - 1) / 2 * (1 + 1j)


@dataclass(frozen=True)
class Pose:
    ring: Circle
    lens: complex
    """The point straight ahead of the lens, in radii, towards which circles down the bore shrink."""

    def crop(self, picture: Array | Halves) -> Array:
        return self.ring.crop(picture, CROP_SIDE, CROP_RING_PX)


def _capped(lens: complex) -> complex:
    return complex(lens) / max(float(abs(lens)) / MAX_LENS, 1)


def _share_of_lens(radius: Array) -> Array:
    """By which a circle of the wall is shifted."""
    return np.maximum(1 - radius / ELBOW, 0)


def off_axis(on_axis: Array, lens: complex) -> Array:
    """Where points of the wall show, from where they would with the lens on the axis."""
    return np.asarray(on_axis + _capped(lens) * _share_of_lens(np.abs(on_axis)))


def on_axis(points: Array, lens: complex) -> Array:
    """The inverse of `off_axis`."""
    lens = _capped(lens)
    ray, flat = points - lens, 1 - abs(lens / ELBOW) ** 2
    half = (ray * lens.conjugate()).real / ELBOW
    radius = (half + np.sqrt(half**2 + flat * np.abs(ray) ** 2)) / flat
    return np.asarray(points - lens * _share_of_lens(radius))


def unbulged(pixels: Array) -> Array:
    """Pixels of the straightened view as points on the axis, in radii."""
    bulged = (pixels - MIDDLE) * (1 / RING_PX)
    return np.asarray(bulged * (CENTRE_SCALE + (1 - CENTRE_SCALE) * np.abs(bulged)))


def to_radii(pixels: Array, lens: complex) -> Array:
    return off_axis(unbulged(pixels), lens)


def to_view(points: Array, lens: complex) -> Array:
    """The inverse of `to_radii`."""
    centred = on_axis(points, lens)
    scale = (CENTRE_SCALE + np.sqrt(CENTRE_SCALE**2 + 4 * (1 - CENTRE_SCALE) * np.abs(centred))) / 2
    return np.asarray(MIDDLE + RING_PX * centred / scale)


_ON_AXIS = unbulged(np.arange(SIDE) + 1j * np.arange(SIDE)[:, None])
RADIUS = np.abs(_ON_AXIS).astype(np.float32)
"""Of each pixel of the view."""
_SHOWN = (_ON_AXIS * np.minimum(REACH / RADIUS, 1)).astype(np.complex64)
_SHOWN_SHARES = _share_of_lens(np.abs(_SHOWN)).astype(np.complex64)


def view_points(lens: complex) -> Array:
    """(SIDE, SIDE): the point that each pixel of the view shows, in radii."""
    return np.asarray(_SHOWN + _capped(lens) * _SHOWN_SHARES)
