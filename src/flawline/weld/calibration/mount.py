"""How the camera sits on the robot, from a short straight drive along a weld.

The stripes give the plate, and so up. The plate's texture slides backwards, which gives forward. The weld marks
the robot's centre line.
"""

from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.core.errors import InputError
from flawline.core.part import Part
from flawline.sources.files.images import to_grey
from flawline.sources.frames import file_frames
from flawline.sources.parts import files_of
from flawline.weld.candidates.triangulation import Optics, points_in_space, toes_in_space
from flawline.weld.rig import Mount, Rig
from flawline.weld.stripes.profile import STRIPES
from flawline.weld.tracker import Tracker
from flawline.weld.tracking.reading import Reading

MAX_FRAMES = 400
MIN_DRIVE_MM, MAX_WANDER = 20.0, 0.035  # sideways, as a share of the drive


def _slide(before: Array, after: Array, reading: Reading) -> Array:
    """(n, 2, 2): points of the plate in two frames, away from the stripes, which do not slide with it."""
    mask = np.full(before.shape, 255, np.uint8)
    for axis, profile in enumerate(reading.profiles):
        if profile:
            line = np.column_stack([np.arange(len(profile.curve)) * profile.step, profile.curve])[:, :: 1 - 2 * axis]
            cv2.polylines(mask, [line.astype(np.int32)], False, (0,), int(6 * profile.width_px + 30))
    if (corners := cv2.goodFeaturesToTrack(before, 150, 0.01, 8, mask=mask)) is None:
        return np.zeros((0, 2, 2))
    there, found, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, None)  # type: ignore[call-overload,unused-ignore]
    back = cv2.calcOpticalFlowPyrLK(after, before, there, None)[0]  # type: ignore[call-overload,unused-ignore]
    corners, there, back = (each.reshape(-1, 2) for each in (corners, there, back))
    is_sure = (found.ravel() > 0) & (np.linalg.norm(back - corners, axis=1) < 0.3)
    return np.asarray(np.stack([corners, there], axis=1)[is_sure])


def _plate(points: Array, rig: Rig) -> tuple[Array, Array]:
    """A point of it, and up. A single line's sheet is taken to stand square to it."""
    kept = points
    for _ in range(5):
        axes = np.linalg.svd(kept - (centre := kept.mean(axis=0)), full_matrices=False)[2]
        up = axes[2] if len(rig.laser.planes) == 2 else np.cross(axes[0], next(iter(rig.laser.planes.values()))[:3])
        off = np.abs((points - centre) @ up)
        kept = points[off <= np.percentile(off, 65)]
    return centre, -up * np.sign(up @ centre) / np.linalg.norm(up)


def find_mount(source: Path, rig: Rig, ahead_mm: float) -> tuple[Mount, float]:
    """The mount, and the length of the drive in mm. The stripe crosses the weld `ahead_mm` before the turning point."""
    tracker, before = Tracker(rig), None
    lines, slides, middles = [], [], ([], [])  # type: ignore[var-annotated]
    for frame in islice(file_frames(files_of(Part((source,)))), MAX_FRAMES):
        reading, grey = tracker.update(frame.image, frame.time_s), to_grey(frame.image)
        grey = cv2.convertScaleAbs(grey, alpha=1 if grey.dtype == np.uint8 else 255 / max(float(grey.max()), 1e-9))
        for axis, (weld, profile) in enumerate(zip(reading.welds, reading.profiles, strict=True)):
            if profile:
                seen, lens = np.flatnonzero(profile.weight)[::4], Optics.of(rig, STRIPES[axis])
                lines.append(points_in_space(lens, profile.places()[seen], profile.curve[seen]))
                if weld.state == "measured":
                    middles[axis].append(toes_in_space(lens, weld).mean(axis=0))
        if before is not None and len(pairs := _slide(before, grey, reading)) >= 10:
            slides.append(pairs)
        before = grey
    if len(weld_points := max(middles, key=len)) < 10:
        raise InputError(f"{source} shows a weld in too few frames. Drive along one, with the robot centred over it.")
    centre, up = _plate(np.concatenate(lines), rig)

    steps = [np.zeros(3)]
    for pairs in slides:
        flat = cv2.undistortPoints(
            pairs.reshape(-1, 1, 2), np.array(rig.camera.matrix), np.array(rig.camera.distortion)
        )
        rays = np.column_stack([flat.reshape(-1, 2), np.ones(2 * len(pairs))])
        on_plate = (rays * (centre @ up / (rays @ up))[:, None]).reshape(-1, 2, 3)
        steps.append(np.median(on_plate[:, 0] - on_plate[:, 1], axis=0))
    travel = np.sum(steps, axis=0)
    travel -= up * (travel @ up)
    if (length := float(np.linalg.norm(travel))) < MIN_DRIVE_MM:
        raise InputError(
            f"The plate slides only {length:.0f} mm in {source}, and {MIN_DRIVE_MM:.0f} are needed. "
            "Drive further, and light the plate so that its texture shows."
        )
    forward = travel / length
    left = np.cross(up, forward)
    if np.abs(np.cumsum(steps, axis=0) @ left).max() > MAX_WANDER * length:
        raise InputError(f"The drive in {source} is not straight.")
    rotation, weld_point = np.array([forward, left, up]), np.median(weld_points, axis=0)
    camera = np.array([ahead_mm - weld_point @ forward, -weld_point @ left, -centre @ up])
    return Mount(rotation=rotation.round(5).tolist(), camera_mm=camera.round(2).tolist()), length
