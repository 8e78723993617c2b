"""What one frame's stripes show, in the robot's frame: the plate, what stands on it, and the weld."""

from typing import NamedTuple

import numpy as np

from flawline.arrays import Array
from flawline.weld.candidates import plates
from flawline.weld.candidates.corners import JOINTS
from flawline.weld.candidates.triangulation import Optics, optics_of, points_in_space, toes_in_space
from flawline.weld.grading.limits import Joint
from flawline.weld.rig import Rig
from flawline.weld.stripes.finder import MIN_SAMPLES
from flawline.weld.stripes.profile import STRIPES
from flawline.weld.stripes.strays import with_strays
from flawline.weld.tracking.reading import Reading

ROUGH_MM = 1.0  # a point that lies further off the plate is no part of it
LEAST_PLATE = 0.35  # of a stripe's points: if fewer lie on the last frame's plate, it is fitted afresh
SCALE_MM = 100.0
LEAN = 0.04  # radians by which a corner's plate may be misjudged, for it is fitted only near the weld


class Trace(NamedTuple):
    """The seen points of one stripe."""

    places: Array
    """On the plate, as x + iy."""
    z_mm: Array
    heights: Array
    """Above the plate."""
    pixels: Array


class Sighting(NamedTuple):
    """What the tracker has measured under a stripe."""

    middle: complex
    width_mm: float
    height_mm: float
    """Below 0 for a groove."""
    place_px: tuple[float, float]


class Scene(NamedTuple):
    across: Trace | None
    along: Trace | None
    weld: Sighting | None
    crossing: Sighting | None
    """Under the stripe along the weld."""
    level_mm: float | None
    """Of the plate at the weld, which the mount puts at 0."""
    along_level_mm: float | None
    """The same by the other stripe, which a crossing weld does not lift."""


class _Parabola:
    """The plate under one stripe. It changes little between frames, so what comes suddenly is not taken for it."""

    def __init__(self) -> None:
        self._terms: Array | None = None

    def at(self, place: float) -> float:
        assert self._terms is not None
        return float(self._terms @ [1, place / SCALE_MM, (place / SCALE_MM) ** 2])

    def heights(self, places: Array, z: Array) -> Array:
        powers = np.vander(places / SCALE_MM, 3, increasing=True)
        off = z if self._terms is None else z - powers @ self._terms
        off = off - np.partition(off, len(off) // 2)[len(off) // 2]  # the head bobs
        is_known = self._terms is not None and np.count_nonzero(np.abs(off) < ROUGH_MM) > LEAST_PLATE * len(z)
        for rough_mm in (ROUGH_MM, ROUGH_MM) if is_known else ROUGH_MM * np.array([32, 16, 8, 4, 2, 1, 1]):
            weighted = powers.T / (1 + np.square(np.square(off / rough_mm)))
            self._terms = np.linalg.solve(weighted @ powers + 1e-6 * np.eye(3), weighted @ z)
            off = z - powers @ self._terms
        return np.asarray(off)


class SceneReader:
    def __init__(self, rig: Rig, joint: Joint) -> None:
        assert rig.mount
        self._mount, self._optics, self._joint = rig.mount, optics_of(rig), joint
        self._colour, self.across = rig.laser.colour, rig.stripe_across_travel()
        self.px_mm = self._height_of_a_pixel(rig)
        """The height that moves the stripe by one pixel."""
        self._plates = _Parabola(), _Parabola()
        self._corner = plates.NO_CORNER
        self.middle = 0j
        """Where the stripe last crossed the weld."""

    def _height_of_a_pixel(self, rig: Rig) -> float:
        along, across = (size / 2 for size in rig.camera.size_px[:: 1 - 2 * self.across])
        optics = Optics.of(rig, STRIPES[self.across])
        return float(
            np.ptp(self._mount.to_robot(points_in_space(optics, np.full(2, along), across + np.arange(2.0)))[:, 2])
        )

    def _points(self, reading: Reading, frame: Array, axis: int) -> tuple[Array, Array, Array] | None:
        if not reading.profiles[axis] or not (optics := self._optics[axis]):
            return None
        along, across = with_strays(frame, reading.profiles, axis, self._colour)
        if len(along) < MIN_SAMPLES:
            return None
        x, y, z = self._mount.to_robot(points_in_space(optics, along, across)).T
        return x + 1j * y, z, np.column_stack((across, along) if axis else (along, across))

    def _sighting(self, reading: Reading, axis: int) -> Sighting | None:
        if (weld := reading.welds[axis]).state != "measured" or not (optics := self._optics[axis]):
            return None
        x, y, _ = self._mount.to_robot(toes_in_space(optics, weld)).mean(axis=0).tolist()
        height_mm = max(weld.height_mm or 0.0, -(weld.depth_mm or 0.0), key=abs)
        return Sighting(complex(x, y), weld.width_mm or 0.0, height_mm, tuple(weld.toes_px().mean(axis=0).tolist()))

    def _in_corner(self, y: Array, z: Array) -> tuple[Array, float | None]:
        """The heights above a fillet's or a lap's plates and face, and the level of the plate that is ridden."""
        section = -y + 1j * z
        found = plates.find_joint(
            section[:: 1 if y[0] > y[-1] else -1].copy(), JOINTS[self._joint], 0.3, plates.LEAST_TURN
        )
        corner = self._corner = found if found.score else self._corner
        if not corner.score:
            return np.zeros(len(z)), None
        over_a, over_b = (
            ((section - corner.toe_a) / corner.plate_a).imag,
            ((section - corner.toe_b) / corner.plate_b).imag,
        )
        face = (section - corner.toe_a) / (corner.toe_b - corner.toe_a + 1e-9)
        over_face = face.imag * abs(corner.toe_b - corner.toe_a)
        if self._joint == "fillet":
            return np.minimum(np.minimum(over_a, over_b), over_face), corner.root.imag if found.score else None
        upper = over_a if corner.toe_a.imag > corner.toe_b.imag else over_b
        sides = np.where(face.real < 0, over_a, np.where(face.real > 1, over_b, over_face))
        levels = corner.root.imag, float(np.median(z - upper))
        # The upper plate's edge lies between the two levels, and stands on neither.
        return np.minimum(sides, np.maximum(upper, 0)), min(levels, key=abs) if found.score else None

    def read(self, reading: Reading, frame: Array) -> Scene:
        weld, across, along, level_mm, along_level_mm = self._sighting(reading, self.across), None, None, None, None
        self.middle = weld.middle if weld else self.middle
        if points := self._points(reading, frame, self.across):
            places, z, pixels = points
            if self._joint == "butt":
                heights, level_mm = self._plates[0].heights(places.imag, z), self._plates[0].at(self.middle.imag)
            else:
                heights, level_mm = self._in_corner(places.imag, z)
                doubt_mm = LEAN * np.abs(1j * z - places.imag - self._corner.root)
                heights -= heights.clip(-doubt_mm, doubt_mm)
            across = Trace(places, z, heights, pixels)
        if points := self._points(reading, frame, 1 - self.across):
            places, z, pixels = points
            along = Trace(places, z, self._plates[1].heights(places.real, z), pixels)
            along_level_mm = self._plates[1].at(self.middle.real)
        return Scene(across, along, weld, self._sighting(reading, 1 - self.across), level_mm, along_level_mm)
