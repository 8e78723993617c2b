"""Video files become frames."""

import heapq
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.sidedata.sidedata import Type
from av.video.reformatter import VideoReformatter

from flawline.arrays import Array
from flawline.core.errors import InputError
from flawline.sources.files import stalls
from flawline.sources.files.images import check_size

MAX_THREADS = 4
SHORTFALL_FRAMES = 2.5  # containers round their length
UNTIMED = ("mpjpeg", "mjpeg", "h264", "hevc")  # their timestamps are only a count of frames
UNMEASURED = (*UNTIMED, "mpegts", "mpeg", "mpegvideo", "m4v")  # no header gives their length
TRANSPORT_PACKET_BYTES = (188, 192, 204)
TRAILER_BYTES = 256  # after the last frame of a file that was written as a stream, and so has no index
NO_FOOTAGE = ("image2", "_pipe", "gif", "apng", "ico", "tty", "bin")  # FFmpeg shows pictures and text as video too


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    """A playlist in disguise may open nothing else."""
    with path.open("rb") as file, av.open(file, "r", container_options={"protocol_whitelist": "none"}) as container:
        yield container


def _filmed(container: InputContainer) -> list[av.VideoStream]:
    """Its video streams, but for a cover picture."""
    return [each for each in container.streams.video if not each.disposition & av.stream.Disposition.attached_pic]


@lru_cache(1024)
def holds_footage(path: Path, size: int, changed: int) -> bool:
    with suppress(av.FFmpegError, OSError, ValueError), _opened(path) as container:
        return (
            container.probe_score > 25 and not container.format.name.endswith(NO_FOOTAGE) and bool(_filmed(container))
        )
    return False


def picture_of(frame: av.VideoFrame, converter: VideoReformatter, grey: bool = False) -> Array:
    """(height, width, channels), at its own depth, and turned or mirrored as a player shows it."""
    if frame.format.components[0].bits > 8 or (frame.format.name.startswith("bayer") and "16" in frame.format.name):
        form = "gray16le" if grey or len(frame.format.components) == 1 else "rgb48le"
    else:
        form = "gray" if grey else "rgb24"
    image = np.atleast_3d(converter.reformat(frame, format=form, threads=1).to_ndarray())
    if (matrix := frame.side_data.get(Type.DISPLAYMATRIX)) is not None:
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        if abs(b) > abs(a):
            image, a, d = image.swapaxes(0, 1), c, b
        image = image[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
    return np.ascontiguousarray(image)


def _main_stream(container: InputContainer) -> av.VideoStream:
    """A preview or a cover may come first."""
    return max(_filmed(container) or container.streams.video, key=lambda each: each.cctx.width if each.cctx else 0)


class _Footage:
    """A container's frames with their times, and how far its streams have run."""

    def __init__(self, container: InputContainer) -> None:
        self._container, self.stream, self._read_bytes = container, _main_stream(container), 0
        self.reached_s: dict[object, float] = dict.fromkeys(container.streams, 0.0)

    def frames(self) -> Iterator[tuple[av.VideoFrame, float | None]]:
        name, slots, count = self._container.format.name, list[float](), 0
        has_begun = name not in UNMEASURED  # a capture of a stream may start between two key frames
        for packet in self._container.demux():
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None and packet.time_base:
                ends_s = float((stamp + (packet.duration or 0)) * packet.time_base)
                self.reached_s[packet.stream] = max(self.reached_s.get(packet.stream, 0.0), ends_s)
            self._read_bytes = max(self._read_bytes, (packet.pos or 0) + packet.size)
            has_begun |= packet.stream is self.stream and packet.is_keyframe
            if packet.stream is not self.stream or not has_begun:
                continue
            if name == "avi" and packet.size and packet.dts is not None:
                heapq.heappush(slots, float(packet.dts * packet.time_base))
            for frame in self.stream.decode(packet):
                if name in UNTIMED:  # a bare H.264 stream may state its rate
                    rate = self.stream.cctx.framerate if name in ("h264", "hevc") else None
                    yield frame, float(count / rate) if rate else None
                else:  # AVI keeps no times of display: its frames fill its slots in the order in which they are shown
                    yield frame, heapq.heappop(slots) if slots else frame.time
                count += 1

    def ends_midway(self, size: int) -> bool:
        """Within a packet, which shows a cut where no header gives the length."""
        name = self._container.format.name
        if name == "mpegts":
            return all(size % each for each in TRANSPORT_PACKET_BYTES)
        is_streamed = name == "yuv4mpegpipe" or (name.startswith("matroska") and not self._container.duration)
        return is_streamed and size - self._read_bytes > TRAILER_BYTES

    def is_short(self, count: int) -> bool:
        """A file that was cut short ends like a whole one, but for the length in its header."""
        container, stream, rate = self._container, self.stream, float(self.stream.average_rate or 0)
        if stream.duration or container.format.name == "avi":
            start_s = float((stream.start_time or 0) * (stream.time_base or 0))
            reached = max(count, (self.reached_s[stream] - start_s) * rate)
            return reached + SHORTFALL_FRAMES < _promised_frames(container)
        return (max(self.reached_s.values()) - (container.duration or 0) / av.time_base) * rate < -SHORTFALL_FRAMES


def decode(path: Path, grey: bool, jobs: int) -> Iterator[tuple[Array, float | None]]:
    """Every frame, and its time from the first. Raises after the last good one if the file is damaged or ends early."""
    count, first_s, converter = 0, None, VideoReformatter()
    try:
        with _opened(path) as container:
            if not container.streams.video:
                raise InputError(f"{path} holds no video.")
            codec = (footage := _Footage(container)).stream.cctx
            if codec is None:
                raise InputError(f"{path} holds video in a coding that cannot be read.")
            check_size(path, codec.width, codec.height)
            codec.thread_type, codec.thread_count = "AUTO", min(jobs, MAX_THREADS)
            codec.options = {"err_detect": "explode"}  # or half a frame is patched up in silence
            for frame, time_s in footage.frames():
                if frame.is_corrupt:
                    raise InputError(f"{path} is damaged at frame {count}.")
                first_s = time_s if first_s is None else first_s
                yield picture_of(frame, converter, grey), None if time_s is None else round(time_s - (first_s or 0), 6)
                count += 1
            if container.format.name in UNMEASURED and stalls.ends_in_zeros(path):
                raise stalls.stalled(path)
            if footage.is_short(count) or footage.ends_midway(path.stat().st_size):
                raise InputError(f"{path} is cut short: it ends at frame {count}.")
    except (av.FFmpegError, OSError) as error:
        if isinstance(error, av.FFmpegError) and stalls.ends_in_zeros(path):
            raise stalls.stalled(path) from error
        raise InputError(
            f"{path} cannot be read{f' past frame {count}' if count else ''}: {error.strerror}."
        ) from error


def _promised_frames(container: InputContainer) -> float:
    stream = _main_stream(container)
    if container.format.name == "avi":  # its duration is worked out from what is left of the file
        return stream.frames * float((stream.time_base or 0) * (stream.average_rate or 0))
    seconds = stream.duration * stream.time_base if stream.duration and stream.time_base else None
    return float(seconds or (container.duration or 0) / av.time_base) * float(stream.average_rate or 0)


def frame_count(path: Path) -> int:
    """As the header has it, for a progress bar; 0 if it does not say."""
    with suppress(av.FFmpegError, OSError, ValueError), _opened(path) as container:
        return round(_promised_frames(container))
    return 0


def states_its_length(path: Path) -> bool:
    """A writer fills that in as it closes the file. A stream, or MP4 in fragments, reads as whole at any length."""
    with suppress(av.FFmpegError, OSError, ValueError), _opened(path) as container:
        if container.format.name.startswith(("matroska", "asf", "mxf")):
            return bool(container.duration)
        return container.format.name.startswith(("mov", "avi")) and _main_stream(container).frames > 1
    return False
