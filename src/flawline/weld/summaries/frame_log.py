"""What is kept of every frame for grading and for the map: about 200 bytes of it."""

import math
from array import array
from dataclasses import dataclass

import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured

from flawline.arrays import Array
from flawline.sources.tables.odometry import Pose
from flawline.weld.candidates.triangulation import optics_of, points_in_space, toes_in_space
from flawline.weld.grading.section import Section, take_section
from flawline.weld.inputs.source import Capture
from flawline.weld.rig import Rig
from flawline.weld.stripes.profile import STRIPES, Profile
from flawline.weld.tracking.reading import Reading

NO_SECTION, NO_POSE, NO_TOES = (math.nan,) * len(Section._fields), (math.nan,) * len(Pose._fields), [math.nan] * 4
DIRECTION_MM = 12.0  # the weld's direction is taken over this much of it to each side


@dataclass(frozen=True)
class FrameTable:
    """A row for each frame under one stripe; NaN where a value is not known. Points on the map are x + iy, in mm."""

    stripe: str
    times_s: Array
    distances_mm: Array
    robot: Array
    weld: Array
    """The toes' middle, on the map."""
    measured: Array
    toes_px: Array
    """(frames, 2, 2), also where the weld is only predicted."""
    sections: Array
    """Structured, with the fields of Section, and square to the weld. Empty without limits."""


def _squareness(on_robot: Array, on_map: Array, distances_mm: Array) -> Array:
    """The sine of the angle at which the stripe crosses: by the map, or else as if the robot ran along the weld."""
    sines = np.abs(np.sin(np.angle(np.diff(on_robot).ravel())))
    if len(known := np.flatnonzero(np.isfinite(on_map).all(axis=1))) > 2:
        gone, middles = distances_mm[known], on_map[known].mean(axis=1)
        order = np.argsort(gone, kind="stable")
        way = np.subtract(*(np.interp(gone + d, gone[order], middles[order]) for d in (DIRECTION_MM, -DIRECTION_MM)))
        crossing = np.abs(np.sin(np.angle(np.diff(on_map[known]).ravel() * way.conj())))
        sines[known] = np.where(np.abs(way) > DIRECTION_MM / 2, crossing, sines[known])
    return np.asarray(np.clip(sines, 0.5, 1))


class FrameLog:
    def __init__(self, rig: Rig, with_sections: bool) -> None:
        self._rig, self._with_sections, self._optics = rig, with_sections, optics_of(rig)
        self._chords = [np.zeros(3), np.zeros(3)]
        self._times, self._poses = array("d"), array("d")
        self._toes_mm, self._toes_px, self._sections = ([array("f"), array("f")] for _ in range(3))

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

    def add(self, reading: Reading, capture: Capture) -> None:
        self._times.append(math.nan if reading.time_s is None else reading.time_s)
        self._poses.extend(capture.pose or NO_POSE)
        for axis, (weld, profile, optics) in enumerate(zip(reading.welds, reading.profiles, self._optics, strict=True)):
            on_robot, section = NO_TOES, None
            if optics and weld.state == "measured" and weld.width_mm and weld.offset_mm is not None:
                toes = toes_in_space(optics, weld)
                if self._rig.mount:
                    on_robot = self._rig.mount.to_robot(toes)[:, :2].ravel().tolist()
                else:  # the robot is taken to travel square to the stripe
                    on_robot = [0, weld.width_mm / 2 - weld.offset_mm, 0, -weld.width_mm / 2 - weld.offset_mm]
                if self._with_sections and profile:
                    section = take_section(optics, profile, toes, self._along_weld(axis, reading.profiles[1 - axis]))
            self._toes_mm[axis].extend(on_robot)
            self._toes_px[axis].extend(NO_TOES if weld.state == "none" else weld.toes_px().flat)
            self._sections[axis].extend((section or NO_SECTION) if self._with_sections else ())

    def table(self, axis: int) -> FrameTable:
        distances_mm, x_mm, y_mm, headings = np.reshape(self._poses, (-1, len(Pose._fields))).T
        robot, on_robot = x_mm + 1j * y_mm, np.reshape(self._toes_mm[axis], (-1, 2, 2)) @ [1, 1j]
        on_map = robot[:, None] + np.exp(1j * headings)[:, None] * on_robot
        values = np.array(self._sections[axis], float).reshape(-1, len(Section._fields))
        sections = unstructured_to_structured(values, names=Section._fields)
        if self._with_sections:
            sines = _squareness(on_robot, on_map, distances_mm)
            sections["width_mm"] *= sines
            for name in ("toe_angle_a_deg", "toe_angle_b_deg"):
                sections[name] = 180 - np.degrees(np.arctan(np.tan(np.radians(180 - sections[name])) / sines))
        return FrameTable(
            stripe=STRIPES[axis],
            times_s=np.array(self._times),
            distances_mm=distances_mm,
            robot=robot,
            weld=on_map.mean(axis=1),
            measured=np.isfinite(on_robot).all(axis=1),
            toes_px=np.reshape(self._toes_px[axis], (-1, 2, 2)),
            sections=sections,
        )
