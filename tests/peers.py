"""Real servers and real Flawline processes, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
import pytest

FLAWLINE = [sys.executable, "-m", "flawline"]


def program(*names):
    folders = os.pathsep.join([os.environ["PATH"], "/usr/sbin", str(Path(__file__).parents[1] / ".tools/peers/bin")])
    path = next(filter(None, (shutil.which(name, path=folders) for name in names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not on the PATH")
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return found


def answers(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True


@contextmanager
def running(words, port=None, **options):
    with subprocess.Popen(list(map(str, words)), **options) as process:
        try:
            if port:
                until(lambda: process.poll() is not None or answers(port), 120)
                assert process.poll() is None
            yield process
        finally:
            process.kill()


def rtsp_server(path, folder, port):
    """mediamtx with nothing but RTSP over TCP, and a password for reading."""
    (folder / "mediamtx.yml").write_text(
        f"logLevel: error\nrtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\n"
        "rtmp: no\nhls: no\nwebrtc: no\nsrt: no\npaths: {all_others: }\nauthInternalUsers:\n"
        "- {user: any, permissions: [{action: publish}]}\n"
        "- {user: crew, pass: s3cret, permissions: [{action: read}]}\n"
    )
    return running([path, folder / "mediamtx.yml"], port, cwd=folder)


@contextmanager
def filming(port, picture, size):
    """A camera that sends picture(number) at 20 a second whenever the server is there."""
    closing = threading.Event()

    def film():
        while not closing.wait(0.1):
            address, options = f"rtsp://127.0.0.1:{port}/cam", {"rtsp_transport": "tcp"}
            with suppress(av.FFmpegError, OSError), av.open(address, "w", "rtsp", container_options=options) as out:
                stream = out.add_stream("libx264", 20, {"preset": "ultrafast", "tune": "zerolatency", "g": "10"})
                (stream.cctx.width, stream.cctx.height), started, number = size, time.monotonic(), 0
                while not closing.wait(started + number / 20 - time.monotonic()):
                    frame = av.VideoFrame.from_ndarray(picture(number), "rgb24")
                    frame.pts, frame.time_base, number = number, Fraction(1, 20), number + 1
                    out.mux(stream.encode(frame))

    (thread := threading.Thread(target=film)).start()
    try:
        yield f"rtsp://crew:s3cret@127.0.0.1:{port}/cam"
    finally:
        closing.set()
        thread.join()


class RailRobot:
    """Hears guidance on UDP, and moves on by one of its frames each time it is filmed while told to drive."""

    def __init__(self, link, frames):
        link.bind(("127.0.0.1", 0))
        self.address, self.heard, self.place, self._frames = f"udp://127.0.0.1:{link.getsockname()[1]}", [], 0, frames
        threading.Thread(target=self._listen, args=(link,), daemon=True).start()

    def _listen(self, link):
        with suppress(OSError):
            while True:
                self.heard.append(json.loads(link.recv(2048)) | {"heard_s": time.monotonic()})

    def is_driving(self):
        return bool(self.heard) and self.heard[-1]["command"] == "drive"

    def picture(self, number):
        self.place = min(self.place + self.is_driving(), len(self._frames) - 1)
        return self._frames[self.place]
