"""What the page shows: a stored input at any window and level, and a weld's live overlay."""

import threading
from itertools import islice
from pathlib import Path

import cv2

from flawline.arrays import Array
from flawline.core.errors import InputError
from flawline.core.recipe import Recipe
from flawline.report.images import to_bytes
from flawline.report.weld_overlay import draw
from flawline.sources.files.images import demosaic
from flawline.sources.frames import file_frames
from flawline.sources.parts import Part
from flawline.station.inputs.camera import Camera
from flawline.station.station import Station
from flawline.station.store.database import Stored
from flawline.weld.tracker import Tracker
from flawline.weld.tracking.reading import Reading


def stored_view(data: Path, stored: Stored, view: int) -> Array:
    """At its full depth."""
    files = Part(tuple(data / name for name in stored.inputs)).files() if stored.inputs else []
    is_one_each = len(files) > 1
    frames = file_frames(files[view : view + 1] if is_one_each else files, grey=stored.record.inspection == "casting")
    if (frame := next(islice(frames, 0 if is_one_each else view, None), None)) is None:
        raise InputError(f"The part has no view {view}.")
    return demosaic("The view", frame.image, Recipe.load({"bayer": stored.record.recipe.get("bayer")}).bayer)[..., :3]


def windowed(image: Array, level: float, window: float) -> Array:
    """Both are shares of the picture's own range."""
    low, high = (0.0, 255.0) if image.itemsize == 1 else (float(image.min()), float(image.max()))
    return to_bytes(image, low + (level - window / 2) * (high - low), low + (level + window / 2) * (high - low))


class LiveOverlay:
    """The camera's newest frame, or else the frame that is being inspected."""

    def __init__(self, station: Station, camera: Camera | None) -> None:
        self._station, self._camera, self._lock = station, camera, threading.Lock()
        self._newest: tuple[Reading, Array] | None = None
        self._tracker: Tracker | None = None
        self._taken_s = 0.0
        if not camera:
            station.extras["watch"] = self._show

    def _show(self, reading: Reading, frame: Array) -> None:
        self._newest = reading, frame

    def jpeg(self) -> bytes | None:
        with self._lock:
            if self._camera and (shot := self._camera.newest_frame()) and shot.taken_s != self._taken_s:
                self._tracker = self._tracker or Tracker(recipe=self._station.recipes.get("default"))
                self._show(self._tracker.update(shot.image), shot.image)
                self._taken_s = shot.taken_s
        return cv2.imencode(".jpg", draw(*self._newest)[..., ::-1])[1].tobytes() if self._newest else None
