"""What the page shows: a stored input at any window and level, and a recording's live overlay."""

import threading
import time
from collections.abc import Callable

import cv2

from flawline.arrays import Array
from flawline.core.errors import InputError
from flawline.core.part import Part, PartForm
from flawline.core.recipe import Recipe
from flawline.report.images import to_bytes
from flawline.sources.frames import frames_at
from flawline.sources.parts import files_of
from flawline.station.inputs.camera import Camera
from flawline.station.station import Station
from flawline.station.store.database import Stored


def stored_view(station: Station, stored: Stored, view: int) -> Array:
    """At its full depth."""
    files = files_of(Part(tuple(station.data / name for name in stored.inputs))) if stored.inputs else []
    if (drawn := station.inspection_of(stored).drawn_frame(files, stored.record, view)) is not None:
        return drawn
    bayer = Recipe.load({"bayer": stored.record.recipe.get("bayer")}).bayer
    for _, image in frames_at(files, {view}, station.inspection_of(stored).form == PartForm.VIEWS, bayer):
        return image[..., :3]
    raise InputError(f"The part has no view {view}.")


def windowed(image: Array, level: float, window: float) -> Array:
    """Both are shares of the picture's own range."""
    low, high = (0.0, 255.0) if image.itemsize == 1 else (float(image.min()), float(image.max()))
    return to_bytes(image, low + (level - window / 2) * (high - low), low + (level + window / 2) * (high - low))


class LiveOverlay:
    """The camera's newest frame, or else the frame that is being inspected."""

    def __init__(self, station: Station, camera: Camera | None) -> None:
        self._station, self._camera, self._lock = station, camera, threading.Lock()
        self._viewfinder: Callable[[Array], Array] | None = None
        self._drawn: Array | None = None
        self._taken_s = 0.0

    def _from_camera(self, camera: Camera) -> Array | None:
        with self._lock:
            if (shot := camera.newest_frame()) and shot.taken_s != self._taken_s:
                recipes, self._taken_s = self._station.recipes, shot.taken_s
                self._viewfinder = self._viewfinder or self._station.inspection.viewfinder(recipes.now("default"))
                self._drawn = self._viewfinder(shot.image) if self._viewfinder else shot.image
            return self._drawn

    def jpeg(self) -> bytes | None:
        if not self._camera:
            self._station.watched_s = time.monotonic()
        picture = self._from_camera(self._camera) if self._camera else self._station.preview
        return None if picture is None else cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes()
