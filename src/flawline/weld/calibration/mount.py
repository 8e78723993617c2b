"""How the camera sits on the robot, from a short straight drive along a weld.

The stripes give the plate, and so up. The plate's texture slides backwards, which gives forward. The weld marks
the robot's centre line.
"""

from itertools import islice
from pathlib import Path

import numpy as np

from flawline.arrays import Array
from flawline.core.errors import InputError
from flawline.core.part import Part
from flawline.sources.frames import file_frames
from flawline.sources.parts import files_of
from flawline.weld.candidates.triangulation import optics_of, points_in_space, toes_in_space
from flawline.weld.grading.limits import Joint
from flawline.weld.rig import Mount, Rig
from flawline.weld.stripes.profile import Profile
from flawline.weld.tracker import Tracker
from flawline.weld.tracking.reading import Weld
from flawline.weld.travel.odometer import Odometer

MAX_FRAMES = 400
MIN_DRIVE_MM, MAX_WANDER = 20.0, 0.035  # sideways, as a share of the drive


def _plate(points: Array, forward: Array, is_line: bool) -> tuple[Array, Array]:
    """A point of it, and up. One stripe gives only a line of it, and the travel the rest."""
    kept = points
    for _ in range(5):
        axes = np.linalg.svd(kept - (centre := kept.mean(axis=0)), full_matrices=False)[2]
        up = np.cross(axes[0], forward) if is_line else axes[2]
        off = np.abs((points - centre) @ up)
        kept = points[off <= np.percentile(off, 65)]
    return centre, -up * np.sign(up @ centre) / np.linalg.norm(up)


def _ridden(profile: Profile, weld: Weld, axis: int, joint: Joint) -> Array:
    """Which samples may lie on the plate that the robot rides on. At a corner, that is the one with more in view."""
    seen = np.flatnonzero(profile.weight)[::4]
    if joint == "butt":
        return seen
    (toe_a, toe_b), places = weld.toes_px()[:, axis], profile.places()[seen]
    return np.asarray(max(seen[places < toe_a], seen[places > toe_b], key=len))


def find_mount(source: Path, rig: Rig, ahead_mm: float, joint: Joint = "butt") -> tuple[Mount, float]:
    """The mount, and the length of the drive in mm. The stripe crosses the weld `ahead_mm` before the turning point."""
    rig = rig.model_copy(update={"mount": None})
    tracker, odometer, optics = Tracker(rig, joint=joint), Odometer(rig), optics_of(rig)
    lines, steps, middles = [np.zeros((0, 3))], [np.zeros(3)], list[list[Array]](([], []))
    for frame in islice(file_frames(files_of(Part((source,)))), MAX_FRAMES):
        reading = tracker.update(frame.image, frame.time_s)
        for axis, (weld, profile, lens) in enumerate(zip(reading.welds, reading.profiles, optics, strict=True)):
            if profile and lens:
                seen = _ridden(profile, weld, axis, joint)
                lines.append(points_in_space(lens, profile.places()[seen], profile.curve[seen]))
                if weld.state == "measured":
                    middles[axis].append(toes_in_space(lens, weld).mean(axis=0))
        across = int(len(middles[1]) > len(middles[0]))
        if move := odometer.update(frame.image, reading.profiles, across, reading.motion).move:
            steps.append(move.shift.real * odometer.axes[0] + move.shift.imag * odometer.axes[1])
    if len(weld_points := max(middles, key=len)) < 10:
        raise InputError(f"{source} shows a weld in too few frames. Drive along one, with the robot centred over it.")
    travel = np.sum(steps, axis=0)
    if (length := float(np.linalg.norm(travel))) < MIN_DRIVE_MM:
        raise InputError(
            f"The plate slides only {length:.0f} mm in {source}, and {MIN_DRIVE_MM:.0f} are needed. "
            "Drive further, and light the plate so that its texture shows."
        )
    centre, up = _plate(np.concatenate(lines), travel, joint != "butt" or not all(optics))
    left = np.cross(up, travel) / np.linalg.norm(np.cross(up, travel))
    forward = np.cross(left, up)
    if np.abs(np.cumsum(steps, axis=0) @ left).max() > MAX_WANDER * length:
        raise InputError(f"The drive in {source} is not straight.")
    rotation, weld_point = np.array([forward, left, up]), np.median(weld_points, axis=0)
    camera = np.array([ahead_mm - weld_point @ forward, -weld_point @ left, -centre @ up])
    return Mount(rotation=rotation.round(5).tolist(), camera_mm=camera.round(2).tolist()), length
