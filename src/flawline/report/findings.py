"""Each finding's picture: its frame with the place marked, and beside that the place enlarged."""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.core.finding import Finding, Outcome, Place
from flawline.core.inspection import Inspected
from flawline.report.images import save_jpeg, to_bytes

HEIGHT_PX, MAX_WIDTH_PX, GAP_PX = 260, 520, 4
SURROUND = 2.0  # the enlargement's side, in sides of the box
MIN_SHARE = 0.08  # and at least this share of the frame's longer side
CLEAR_PX = 5  # keeps the line off what it marks
INKS = {
    Outcome.REJECT: (255, 60, 50),
    Outcome.REVIEW: (255, 194, 26),
    Outcome.ALLOWED: (70, 255, 110),
    Outcome.IGNORED: (47, 224, 255),
}


def _rgb(image: Array) -> Array:
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if image.ndim == 2 else np.ascontiguousarray(image[..., :3])


def marked(picture: Array, corners: Array, outcome: Outcome) -> Array:
    inside = np.clip(corners + np.array([[-CLEAR_PX], [CLEAR_PX]]), 1, np.subtract(picture.shape[1::-1], 2))
    first, last = inside.round().astype(int).tolist()
    return cv2.rectangle(picture, first, last, INKS[outcome], 2)


def _enlarged(frame: Array, corners: Array, outcome: Outcome) -> Array:
    side = max(SURROUND * np.ptp(corners, axis=0).max(), MIN_SHARE * max(frame.shape[:2]))
    side = max(round(min(side, *frame.shape[:2])), 1)
    x0, y0 = np.clip(corners.mean(axis=0) - side / 2, 0, np.subtract(frame.shape[1::-1], side)).round().astype(int)
    crop = cv2.resize(frame[y0 : y0 + side, x0 : x0 + side], (HEIGHT_PX, HEIGHT_PX), interpolation=cv2.INTER_LINEAR)
    box = (corners - (x0, y0) + 0.5) * HEIGHT_PX / side - 0.5
    if crop.ndim == 2:  # a faint spot shows only with its own neighbourhood's greys stretched
        (left, top), (right, bottom) = np.clip(box + np.array([[-20], [20]]), 0, HEIGHT_PX - 1).astype(int)
        near = crop[top : bottom + 1, left : right + 1]
        low, high = float(near.min()), float(near.max())
        crop = to_bytes(crop, low - 0.25 * (high - low) - 1e-6, high + 0.25 * (high - low) + 1e-6)
    elif crop.dtype != np.uint8:
        crop = to_bytes(crop, 0, float(crop.max()))
    return marked(_rgb(crop), box, outcome)


def draw_place(frame: Array, place: Place, outcome: Outcome) -> Array:
    """RGB, from a grey or RGB frame of any depth."""
    corners, (height, width) = np.reshape(place.box_px, (2, 2)), frame.shape[:2]
    zoom = min(HEIGHT_PX / height, MAX_WIDTH_PX / width)
    size = [max(round(side * zoom), 1) for side in (width, height)]
    small = cv2.resize(frame, size, interpolation=cv2.INTER_AREA if zoom < 0.4 else cv2.INTER_LINEAR)
    small = small if small.dtype == np.uint8 else to_bytes(small, float(small.min()), float(small.max()))
    whole = marked(_rgb(small), (corners + 0.5) * zoom - 0.5, outcome)
    if np.ptp(corners, axis=0).max() > 0.7 * min(height, width):
        return whole
    padded = cv2.copyMakeBorder(whole, 0, HEIGHT_PX - len(whole), 0, GAP_PX, cv2.BORDER_CONSTANT, value=(255,) * 3)
    return cv2.hconcat([padded, _enlarged(frame, corners, outcome)])


def _with_diagram(picture: Array, finding: Finding, inspected: Inspected) -> Array:
    width = max(picture.shape[1], MAX_WIDTH_PX)
    if (diagram := inspected.diagram(finding, width)) is None:
        return picture
    padding = (0, GAP_PX, 0, width - picture.shape[1])
    return cv2.vconcat([cv2.copyMakeBorder(picture, *padding, cv2.BORDER_CONSTANT, value=(255,) * 3), diagram])


def with_pictures(inspected: Inspected, folder: Path, out: Path) -> list[Finding]:
    """Write the picture of each finding that has a place into `folder`, which lies under `out`, and name it."""
    findings, places = list(inspected.record.findings), defaultdict(list)
    for index, finding in enumerate(findings):
        if finding.place:
            places[finding.place.frame].append((index, finding, finding.place))
    for number, frame in inspected.frames(places.keys()) if places else ():
        for index, finding, place in places[number]:
            picture = _with_diagram(draw_place(frame, place, finding.outcome), finding, inspected)
            path = save_jpeg(folder / f"finding-{index + 1}.jpg", picture)
            findings[index] = finding.model_copy(update={"picture": path.relative_to(out).as_posix()})
    return findings
