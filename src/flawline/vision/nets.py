"""Running a shipped net, by OpenCV."""

import hashlib
import threading
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from flawline.arrays import Array

_loaded = threading.local()  # a cv2 net keeps state between calls, so each thread has its own


def forward(path: Path, channels: Array, outputs: list[str]) -> list[Array]:
    """The named outputs for one input, each without its batch axis."""
    nets = vars(_loaded)
    if path.name not in nets:
        # Once it has freed a block this large, glibc keeps smaller ones for reuse. Else each picture's arrays are
        # mapped afresh, and their page faults take a quarter of the time.
        np.empty(31 * 2**20, np.uint8)
        nets[path.name] = cv2.dnn.readNetFromONNX(np.fromfile(path, np.uint8))
    nets[path.name].setInput(channels[None])
    return [output[0] for output in nets[path.name].forward(outputs)]


@cache
def shipped_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
