"""Pictures for a page."""

from pathlib import Path

import cv2
import numpy as np

from flawline.arrays import Array


def to_bytes(image: Array, black: float, white: float) -> Array:
    return np.asarray(np.clip((image - np.float32(black)) * (255 / max(white - black, 1e-9)) + 0.5, 0, 255), np.uint8)


def save_jpeg(path: Path, image: Array) -> Path:
    """Of a grey or an RGB picture."""
    stored = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    path.write_bytes(cv2.imencode(".jpg", stored, [cv2.IMWRITE_JPEG_QUALITY, 93])[1].tobytes())
    return path
