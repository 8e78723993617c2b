"""Parts from a camera, on a trigger. Only frames taken after the trigger are used."""

import threading
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np

from flawline.arrays import Array
from flawline.core.errors import InputError
from flawline.core.part import PartForm
from flawline.sources.files.images import to_grey
from flawline.sources.live.address import is_live
from flawline.sources.live.genicam import PREFIX, SILENCE_S, GenicamCamera
from flawline.sources.live.stream import TICK, Shot, Stream
from flawline.station.station import Busy, Station, same_input
from flawline.station.store.database import Ticket

THUMBNAIL, UNCHANGED = (96, 72), 0.03  # the second is of its brightest value


def png(image: Array) -> bytes:
    stored = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 and image.shape[2] > 1 else image
    return cv2.imencode(".png", stored)[1].tobytes()


def film(shots: Iterator[Shot], seconds: float, path: Path) -> Path:
    """With the frames' own times, so that grading knows of any that were dropped, and at their own depth."""
    first, last = next(shots), -1
    height, width, channels = first.image.shape
    with av.open(str(path), "w") as container:
        if first.image.itemsize == 1:
            stream = container.add_stream("libx264rgb", 30, {"preset": "ultrafast", "crf": "10"})
            form, stored_as = "rgb24" if channels == 3 else "gray", "rgb24"
        else:
            stream = container.add_stream("ffv1", 30)
            form, stored_as = ("rgb48le", "gbrp16le") if channels == 3 else ("gray16le", "gray16le")
        assert isinstance(stream, av.VideoStream)
        stream.cctx.pix_fmt, stream.cctx.time_base = stored_as, TICK
        stream.cctx.height, stream.cctx.width = height, width
        for image, taken_s, *_ in chain([first], shots):
            frame = av.VideoFrame.from_ndarray(image if channels == 3 else image[..., 0], form)
            frame.pts, frame.time_base = (last := max(round((taken_s - first.taken_s) / TICK), last + 1)), TICK
            container.mux(stream.encode(frame))
            if taken_s - first.taken_s >= seconds:
                break
        container.mux(stream.encode())
    return path


class Camera:
    def __init__(self, station: Station, address: str, stack: ExitStack) -> None:
        if station.inspection.form == PartForm.VIEWS and not station.settings.views:
            raise InputError(f"A {station.inspection.name} from a camera needs --views.")
        self._station, self._in_use = station, threading.Lock()
        self._source: Stream | GenicamCamera
        self._last: Shot | None = None
        self._before: tuple[str, Array] | None = None
        if address.startswith(PREFIX):
            self._source = stack.enter_context(closing(GenicamCamera(address)))
        elif is_live(address):
            self._source = stream = stack.enter_context(Stream(address, keep_trying=True))
            station.faults.append(
                lambda: None if time.monotonic() - stream.decoded_s < 2 else "The camera gives no picture."
            )
        else:
            raise InputError("--camera must be such as camera:0, rtsp://HOST/PATH or genicam:PRODUCER.cti.")

    def _shots(self, after_s: float) -> Generator[Shot]:
        if isinstance(self._source, GenicamCamera):
            with closing(self._source.shots()) as shots:
                for self._last in shots:
                    yield self._last
            return
        while shot := self._source.newest(SILENCE_S):
            if shot.taken_s > after_s + self._station.settings.camera_delay_s:
                self._last = shot
                yield shot
        raise InputError("The camera gives no picture.")

    def newest_frame(self) -> Shot | None:
        """The newest frame, for the page. It never holds up a trigger for long, nor takes a frame from one."""
        if isinstance(self._source, Stream) and self._in_use.acquire(blocking=False):
            try:
                self._last = self._source.newest(0) or self._last
            finally:
                self._in_use.release()
        return self._last

    def _capture(self, shots: Iterator[Shot], folder: Path) -> list[Path]:
        settings, form = self._station.settings, self._station.inspection.form
        if form == PartForm.RECORDING:
            return [film(shots, settings.capture_s, folder / "camera.mkv")]
        count, paths, first_s = settings.views or 1 if form == PartForm.VIEWS else 1, list[Path](), 0.0
        while len(paths) < count:
            image, taken_s, *_ = next(shots)
            first_s = first_s or taken_s
            if taken_s - first_s >= len(paths) * settings.capture_s / count:
                paths.append(folder / f"{len(paths):04d}.png")
                paths[-1].write_bytes(png(image))
        return paths

    def _why_frozen(self, ticket: Ticket) -> str | None:
        """A stream's codec makes a frozen picture differ a little. Another part differs far more, if only in place."""
        if self._station.inspection.form != PartForm.PICTURE or not (self._last and ticket.identity):
            return None
        small = cv2.resize(to_grey(self._last.image).astype(np.float32), THUMBNAIL, interpolation=cv2.INTER_AREA)
        if (
            self._before
            and self._before[0] != ticket.identity
            and np.abs(small - self._before[1]).max() <= UNCHANGED * small.max()
        ):
            return same_input(self._before[0])
        self._before = ticket.identity, small
        return None

    def trigger(self, ticket: Ticket, at_s: float) -> int:
        with self._station.admitted():
            if not self._in_use.acquire(timeout=0.1):  # later, another part would be in front of it
                raise Busy("The camera is still taking the part before.")
            try:
                with closing(self._shots(at_s)) as shots:
                    inputs = self._capture(shots, self._station.new_folder())
                frozen = self._why_frozen(ticket)
            except InputError as error:
                return self._station.inspect([], ticket, at_s, str(error))
            finally:
                self._in_use.release()
            return self._station.inspect(inputs, ticket, at_s, frozen)
