"""What is kept of every frame for grading and for the map: about 100 bytes of it."""

import math
from array import array

import numpy as np

from flawline.arrays import Array
from flawline.sources.tables.odometry import Pose
from flawline.weld.candidates.triangulation import optics_of, points_in_space, toes_in_space
from flawline.weld.grading.section import Section, take_section
from flawline.weld.rig import Rig
from flawline.weld.stripes.profile import STRIPES, Profile
from flawline.weld.tracking.reading import Reading

NO_SECTION, NO_POSE = (math.nan,) * len(Section._fields), (math.nan,) * len(Pose._fields)
DIRECTION_MM = 12.0  # the weld's direction is taken over this much of it to each side


class Survey:
    def __init__(self, rig: Rig, sections: bool) -> None:
        self._rig, self._with_sections = rig, sections
        self._optics = optics_of(rig)
        self._chords = [np.zeros(3), np.zeros(3)]
        self._frames, self._toes, self._sections = array("d"), (array("f"), array("f")), (array("f"), array("f"))

    def _along_weld(self, axis: int, other: Profile | None) -> Array:
        """A second direction in the plate. A single line shows none, so its sheet is taken to stand square to it."""
        if other and (lens := self._optics[1 - axis]) is not None:
            ends = np.flatnonzero(other.weight)[[3, -4]] if np.count_nonzero(other.weight) > 30 else np.zeros(2, int)
            first, last = points_in_space(lens, other.places()[ends], other.curve[ends])
            self._chords[axis] = 0.8 * self._chords[axis] + last - first
        if self._chords[axis].any():
            return self._chords[axis]
        return np.array(
            self._rig.mount.rotation[axis] if self._rig.mount else self._rig.laser.planes[STRIPES[axis]][:3]
        )

    def add(self, reading: Reading, pose: Pose | None) -> None:
        self._frames.extend((math.nan if reading.time_s is None else reading.time_s, *(pose or NO_POSE)))
        for axis, (weld, profile, lens) in enumerate(zip(reading.welds, reading.profiles, self._optics, strict=True)):
            places, section = [math.nan] * 4, None
            if lens is not None and weld.state == "measured" and weld.width_mm and weld.offset_mm is not None:
                toes = toes_in_space(lens, weld)
                if self._rig.mount:
                    places = self._rig.mount.to_robot(toes)[:, :2].ravel().tolist()
                else:  # the robot is taken to travel square to the stripe
                    places = [0, weld.width_mm / 2 - weld.offset_mm, 0, -weld.width_mm / 2 - weld.offset_mm]
                if self._with_sections and profile:
                    section = take_section(lens, profile, toes, self._along_weld(axis, reading.profiles[1 - axis]))
            self._toes[axis].extend(places)
            self._sections[axis].extend((section or NO_SECTION) if self._with_sections else ())

    @property
    def times(self) -> Array:
        return np.array(self._frames[:: 1 + len(NO_POSE)])

    @property
    def poses(self) -> Array:
        """(frames, 4), as the fields of Pose; NaN where it is not known."""
        return np.reshape(self._frames, (-1, 1 + len(NO_POSE)))[:, 1:]

    def measured(self, axis: int) -> Array:
        return np.asarray(np.isfinite(self._toes[axis][::4]))

    def toes(self, axis: int) -> Array:
        """(frames, 2) on the map, as x + iy in mm."""
        _, x, y, heading = self.poses.T[..., None]
        return np.asarray(x + 1j * y + np.exp(1j * heading) * (np.reshape(self._toes[axis], (-1, 2, 2)) @ [1, 1j]))

    def _squareness(self, axis: int) -> Array:
        """The sine of the angle at which the stripe crosses: by the map, or else as if the robot ran along the weld."""
        near = np.reshape(self._toes[axis], (-1, 2, 2)) @ [1, 1j]
        sines, toes = np.abs(np.sin(np.angle(near[:, 1] - near[:, 0]))), self.toes(axis)
        if len(known := np.flatnonzero(np.isfinite(toes[:, 0]))) > 2:
            gone, middles = self.poses[known, 0], toes[known].mean(axis=1)
            order = np.argsort(gone, kind="stable")
            way = np.subtract(
                *(np.interp(gone + d, gone[order], middles[order]) for d in (DIRECTION_MM, -DIRECTION_MM))
            )
            crossing = np.abs(np.sin(np.angle((toes[known, 1] - toes[known, 0]) * way.conj())))
            sines[known] = np.where(np.abs(way) > DIRECTION_MM / 2, crossing, sines[known])
        return np.asarray(np.clip(sines, 0.5, 1))

    def sections(self, axis: int) -> dict[str, Array]:
        """Each field of Section for every frame, square to the weld; NaN where there is none."""
        table = np.reshape(np.array(self._sections[axis], float), (-1, len(NO_SECTION)))
        values, sines = dict(zip(Section._fields, table.T, strict=True)), self._squareness(axis)
        values["width_mm"] *= sines
        for name in ("toe_angle_a_deg", "toe_angle_b_deg"):
            values[name] = 180 - np.degrees(np.arctan(np.tan(np.radians(180 - values[name])) / sines))
        return values
