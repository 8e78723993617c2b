"""Running a shipped net, by ONNX Runtime."""

import hashlib
import os
from functools import cache
from pathlib import Path

from flawline.arrays import Array

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # its builds otherwise keep an identifier and report home

import onnxruntime as onnxruntime


@cache
def _session(path: Path) -> onnxruntime.InferenceSession:
    """Threads share it. Each run takes one core, since views and parts are what is spread over the cores."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])


def forward(path: Path, channels: Array, outputs: list[str]) -> list[Array]:
    """The named outputs for one input, each without its batch axis."""
    return [output[0] for output in _session(path).run(outputs, {"channels": channels[None]})]


@cache
def shipped_hash(*paths: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
