"""The overlay video. Encoding costs more than measuring, so a long recording gets excerpts."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from flawline.arrays import Array
from flawline.report.images import save_jpeg, to_bytes
from flawline.weld.tracking.reading import Reading, Weld

OPENING_FRAMES = 160
EXCERPT_FRAMES, MAX_EXCERPTS = 20, 5  # of each kind: at doubling times, and where the weld is lost
WIDEST_PX = 960
TICK = Fraction(1, 1000)
COLOURS = {"measured": (60, 255, 90), "predicted": (255, 200, 0), "none": (200, 200, 200)}
STRIPE_COLOUR = (0, 230, 255)
SHIFT = 4  # OpenCV draws to sixteenths of a pixel


def _caption(weld: Weld) -> str:
    if weld.throat_mm is not None:
        return f"{weld.state}, legs {weld.leg_a_mm:.1f} and {weld.leg_b_mm:.1f} mm, throat {weld.throat_mm:.1f} mm"
    if weld.width_mm is not None:
        return f"{weld.stripe}: {weld.state}, {weld.width_mm:.1f} mm wide, {weld.height_mm:.2f} mm high"
    return f"{weld.stripe}: " + ("no weld" if weld.width_px is None else f"{weld.state}, {weld.width_px:.1f} px wide")


def for_video(frame: Array) -> tuple[Array, float]:
    """RGB, with even sides, as H.264 needs; and by how much it was shrunk."""
    height, width, channels = frame.shape
    zoom = min(WIDEST_PX / max(width, height), 1.0)
    small = (
        cv2.resize(frame, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        if zoom < 1 < min(width, height) * zoom
        else frame
    )
    small = small if small.dtype == np.uint8 else to_bytes(small, 0, float(small.max()))
    small = cv2.cvtColor(small, cv2.COLOR_GRAY2RGB) if channels == 1 else small[..., :3]
    picture: Array = cv2.copyMakeBorder(small, 0, small.shape[0] % 2, 0, small.shape[1] % 2, cv2.BORDER_REPLICATE)
    return picture, zoom


def write_captions(picture: Array, lines: list[str], inks: list[tuple[int, int, int]]) -> Array:
    picture[: 8 + 18 * len(lines), :370] //= 3
    for row, (line, ink) in enumerate(zip(lines, inks, strict=True), 1):
        cv2.putText(picture, line, (6, 18 * row), cv2.FONT_HERSHEY_SIMPLEX, 0.45, ink, 1, cv2.LINE_AA)
    return picture


def draw(reading: Reading, frame: Array) -> Array:
    picture, zoom = for_video(frame)

    def fixed(points: Array) -> Array:
        return np.asarray(((points + 0.5) * zoom - 0.5) * 2**SHIFT, np.int32)

    lines = [f"frame {reading.frame}" + ("" if reading.time_s is None else f", {reading.time_s:.2f} s")]
    inks = [COLOURS["none"]]
    for axis, (weld, profile) in enumerate(zip(reading.welds, reading.profiles, strict=True)):
        if profile:
            along, across = profile.centres(frame.shape[1 - axis])
            runs = np.split(
                np.column_stack((across, along) if axis else (along, across)), 1 + np.flatnonzero(np.diff(along) > 1)
            )
            cv2.polylines(picture, [fixed(run[::3]) for run in runs], False, STRIPE_COLOUR, 1, cv2.LINE_AA, SHIFT)
        if weld.state != "none":
            toes, tick = weld.toes_px(), np.array([[1, 0] if axis else [0, 1]]) / zoom
            marks = [fixed(toe + side * np.array([[5], [18]]) * tick) for toe in toes for side in (-1, 1)]
            cv2.polylines(picture, marks, False, COLOURS[weld.state], 2, cv2.LINE_AA, SHIFT)
        if profile or weld.state != "none":
            lines.append(_caption(weld))
            inks.append(COLOURS[weld.state])
    return write_captions(picture, lines, inks)


class Encoder:
    """An H.264 file, which begins with its first picture."""

    def __init__(self, path: Path) -> None:
        self.path, self._clock_ms = path, 0
        self._container: av.container.OutputContainer | None = None

    def add(self, picture: Array, after_s: float) -> None:
        if self._container is None:
            self._container = av.open(self.path.resolve(), "w")
            self._stream = self._container.add_stream("libx264", 20, {"preset": "ultrafast", "crf": "25"})
            self._stream.cctx.height, self._stream.cctx.width = picture.shape[:2]
            self._stream.time_base = self._stream.cctx.time_base = TICK
            self._stream.cctx.thread_type = "FRAME"  # so that it encodes beside the inspection, and not in turn
        else:
            self._clock_ms += round(1000 * after_s)
        frame = av.VideoFrame.from_ndarray(cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420), "yuv420p")  # type: ignore[arg-type,unused-ignore]
        frame.pts, frame.time_base = self._clock_ms, TICK
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        if self._container:
            self._container.mux(self._stream.encode())
            self._container.close()


class OverlayVideo:
    def __init__(self, folder: Path, whole: bool) -> None:
        self._folder, self._whole = folder, whole
        self._encoder = Encoder(folder / "overlay.mp4")
        self._until, self._next_sample = OPENING_FRAMES, 2 * OPENING_FRAMES
        self._losses, self._had_weld = 0, False
        self._last_s = 0.0
        self._still: tuple[int, Array] | None = None
        self.files: dict[str, Path] = {}

    def _wanted(self, reading: Reading, has_weld: bool) -> bool:
        if reading.frame >= self._until:
            if reading.frame >= self._next_sample:
                self._until, self._next_sample = reading.frame + EXCERPT_FRAMES, 2 * self._next_sample
            elif self._had_weld and not has_weld and self._losses < MAX_EXCERPTS:
                self._until, self._losses = reading.frame + EXCERPT_FRAMES, self._losses + 1
        return self._whole or reading.frame < self._until

    def add(self, reading: Reading, frame: Array) -> None:
        welds = (reading.horizontal.state == "measured") + (reading.vertical.state == "measured")
        if self._wanted(reading, welds > 0):
            picture = draw(reading, frame)
            if self._still is None or welds > self._still[0]:
                self._still = welds, picture
            # Playback keeps the recording's pace, but not its pauses or the jumps between excerpts.
            gap_s = 0.05 if reading.time_s is None else reading.time_s - self._last_s
            self._encoder.add(picture, gap_s if 0.001 <= gap_s <= 0.25 else 0.05)
        self._had_weld, self._last_s = welds > 0, reading.time_s or 0.0

    def close(self) -> None:
        self._encoder.close()
        if self._still:
            self.files = {"video": self._encoder.path, "still": save_jpeg(self._folder / "still.jpg", self._still[1])}
