"""The robot's motion from one frame to the next, by the plate's texture.

The stripe across the weld, drawn out along it, gives each patch of texture its depth: on flat plate, on a pipe or in a
corner. The patches are followed from a key frame, so that a slow robot's steps do not drown in noise.
"""

import cmath
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.weld.candidates.triangulation import WeldDirection, cross, optics_of, points_in_space, section_axes
from flawline.weld.rig import Rig
from flawline.weld.stripes.profile import Profile
from flawline.weld.tracking.motion import Motion
from flawline.weld.travel.heading import Heading
from flawline.weld.travel.pose import Move, Travel
from flawline.weld.travel.rigid import LEAST_PATCHES, Rigid, fit_rigid
from flawline.weld.travel.texture import PATCHES, Texture, follow, rough_shift

AGREE_PX, NEW_KEY_PX, STILL_PX = 0.6, 5.0, 0.5  # in a Texture's pixels
REACH = 0.3  # of the distance to the camera: no patch lies further from the stripe, for the plate may curve
DOUBT_MOVES = 3  # of the stripe on to new metal, after which a texture that stands still is the camera's own
PLAINLY = 0.6  # of the patches that usually agree: if so many do, no other guess is tried
LOOK_FOR_PATTERN = 4  # key frames
MEMORY = 0.97  # a key frame, of the way that a robot without a mount travels


@dataclass
class _Key:
    """The frame that patches are followed from."""

    texture: Texture
    patches: Array
    rays: Array
    """(n, 3), with z = 1."""
    stripe: Array
    """(m, 3): the one across the weld, in the camera's frame."""
    along_weld: Array
    slid: Array
    """Each patch, in px, up to the last frame."""
    surface: tuple[Array, Array] | None = None
    move: Move = field(default_factory=Move)
    """The robot's, up to the last frame."""
    stripe_moves: int = 0


def _unit(vector: Array) -> Array:
    return np.asarray(vector / math.hypot(*vector))


def on_surface(rays: Array, stripe: Array, along_weld: Array) -> tuple[Array, Array]:
    """Where rays meet the surface that the stripe sweeps along the weld, or NaN; and that surface's up."""
    axes = section_axes(stripe[0], stripe[-1], along_weld)
    across, up = _unit(axes.real - (axes.real @ along_weld) * along_weld), axes.imag
    # Seen along the weld, one over the height is linear in a ray's slope wherever the section is straight.
    order = np.argsort(slopes := (stripe @ across) / (stripe @ up))
    nearness = np.interp((rays @ across) / (rays @ up), slopes[order], 1 / (stripe @ up)[order], np.nan, np.nan)
    points, middle = rays / (nearness * (rays @ up))[:, None], stripe[len(stripe) // 2]
    is_near = np.abs((points - middle) @ cross(up, axes.real)) < REACH * math.hypot(*middle)
    return np.where(is_near[:, None], points, np.nan), up


class Odometer:
    def __init__(self, rig: Rig) -> None:
        self._rig, self._optics = rig, optics_of(rig)
        self._matrix, self._distortion = np.array(rig.camera.matrix), np.array(rig.camera.distortion)
        self._directions = [WeldDirection(rig, axis) if self._optics[axis] else None for axis in (0, 1)]
        self._key: _Key | None = None
        self._stripes: list[Profile | None] = [None, None]
        self._across, self._keys, self._has_slid = 0, 0, False
        self._pace = np.zeros(2)  # of the patches, in px a frame
        self.axes = np.zeros(3), np.zeros(3)
        """Forward and left in the camera's frame, as the last move has them."""
        self._agreeing = float(PATCHES)
        self._way, self._heading = np.zeros(3), Heading()

    def update(self, frame: Array, profiles: list[Profile | None], across: int, motion: Motion) -> Travel:
        """`across` is the axis of the stripe that crosses the weld, and `motion` is what the stripe's own look says."""
        if profiles[across]:  # through a dropout the plate lies where it did
            self._stripes, self._across = profiles, across
        texture = Texture.of(frame, self._stripes)
        if not (key := self._key) or not (found := self._match(key, texture)):
            self._key, self._has_slid = self._new_key(texture), False
            return Travel(None)
        move, slid = found
        step, far_px = key.move.to(move), float(np.hypot(*slid.T).mean()) / texture.zoom
        self._pace, key.move, key.slid = (slid - key.slid).mean(axis=0), move, slid
        key.stripe_moves += motion == "moved"
        is_doubted = far_px < STILL_PX and key.stripe_moves >= DOUBT_MOVES
        if far_px > NEW_KEY_PX:
            self._key, self._has_slid = self._new_key(texture), True
        # A pattern that has never slid may be dirt on the lens, or the sensor's own.
        return Travel(None if is_doubted and not self._has_slid else step, is_doubted)

    def _rays(self, pixels: Array) -> Array:
        flat = cv2.undistortPoints(pixels.reshape(-1, 1, 2).astype(float), self._matrix, self._distortion)
        return np.column_stack([flat.reshape(-1, 2), np.ones(len(pixels))])

    def _new_key(self, texture: Texture) -> _Key | None:
        axis = self._across
        profile, optics, direction = self._stripes[axis], self._optics[axis], self._directions[axis]
        if not (profile and optics and direction) or len(patches := texture.patches()) < LEAST_PATCHES:
            return None
        if self._keys % LOOK_FOR_PATTERN == 0 and texture.repeats_itself():
            return None
        self._keys += 1
        seen = np.flatnonzero(profile.weight)[::2]
        stripe = points_in_space(optics, profile.places()[seen], profile.curve[seen])
        mount, self._way = self._rig.mount, MEMORY * self._way
        along_weld = np.array(mount.rotation[0]) if mount else direction.update(self._stripes[1 - axis])
        return _Key(texture, patches, self._rays(patches), stripe, along_weld, np.zeros_like(patches))

    def _guesses(self, key: _Key, texture: Texture) -> Iterator[tuple[Array, bool]]:
        """Of how far each patch has slid, and whether the guess is rough. The cheapest comes first."""
        yield key.slid + self._pace, False
        yield key.slid + self._pace, True
        yield rough_shift(key.texture, texture), True

    def _match(self, key: _Key, texture: Texture) -> tuple[Move, Array] | None:
        """The move since the key frame, and how far that has slid each patch."""
        tolerance, best, most = AGREE_PX * texture.zoom / self._matrix[0, 0], None, 0
        for guess, is_rough in self._guesses(key, texture):
            there, is_sure = follow(key.texture, texture, key.patches, key.patches + guess, is_rough)
            if is_sure.sum() <= max(most, LEAST_PATCHES):
                continue
            rays = self._rays(there)
            points, up = self._surface(key, key.rays[is_sure], rays[is_sure], tolerance)
            is_sure &= (has_depth := np.isfinite(points[:, 0]))
            if fitted := fit_rigid(points[is_sure], rays[is_sure], up, tolerance):
                best, most = max((best, most), fitted, key=lambda each: each[1])
            if most > PLAINLY * self._agreeing:
                break
        if not best:
            return None
        self._agreeing += 0.3 * (most - self._agreeing)
        moved = best.of(np.where(has_depth[:, None], points, key.rays * key.stripe[:, 2].mean()))
        slid = (moved[:, :2] / moved[:, 2:] - key.rays[:, :2]) * self._matrix.diagonal()[:2]
        return self._move(best, key.stripe), slid

    def _surface(self, key: _Key, before: Array, after: Array, tolerance: float) -> tuple[Array, Array]:
        """The key frame's patches in space, and up. `before` and `after` are the rays of those that were followed."""
        if not (self._rig.mount or all(self._optics)):  # a single line does not show how its sheet leans
            self._heading.learn(before, after, 2 * tolerance)
        if (way := self._heading.way) is not None:
            chord = _unit(key.stripe[-1] - key.stripe[0])
            key.along_weld, key.surface = _unit(way - (way @ chord) * chord), None  # the stripe crosses it squarely
        key.surface = key.surface or on_surface(key.rays, key.stripe, key.along_weld)
        return key.surface

    def _move(self, plate: Rigid, stripe: Array) -> Move:
        """The robot's, in its own frame at the key frame."""
        middle = stripe[np.abs(stripe[:, self._across]).argmin()]
        if mount := self._rig.mount:
            forward, left, up = np.array(mount.rotation)
            origin = -np.array(mount.camera_mm) @ mount.rotation
        else:  # it is taken to be at the camera's axis, and to face the way that it set off
            origin, gone = middle, plate.undo(middle) - middle
            self._way += math.copysign(1, gone @ self._way) * gone * (math.hypot(*gone) > 1)
            forward = _unit(self._way if self._way.any() else gone + 1e-12)
            left = _unit((chord := stripe[0] - stripe[-1]) - (chord @ forward) * forward)
            up = cross(forward, left)
        self.axes = forward, left
        gone, ahead = plate.undo(origin) - origin, forward @ plate.turn
        turn = cmath.phase(complex(ahead @ forward, ahead @ left))
        return Move(complex(gone @ forward, gone @ left), turn, float((plate.undo(middle) - middle) @ up))
