"""Pictures for a page."""

from pathlib import Path

import cv2
import numpy as np

from flawline.arrays import Array

HOT, WARM = (255, 30, 30), (255, 210, 0)
Layer = tuple[Array, tuple[int, int, int]]  # how much of a colour covers each place


def to_bytes(image: Array, black: float, white: float) -> Array:
    return np.asarray(np.clip((image - np.float32(black)) * (255 / max(white - black, 1e-9)) + 0.5, 0, 255), np.uint8)


def save_jpeg(path: Path, image: Array) -> Path:
    """Of a grey or an RGB picture."""
    stored = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    path.write_bytes(cv2.imencode(".jpg", stored, [cv2.IMWRITE_JPEG_QUALITY, 93])[1].tobytes())
    return path


def tinted(picture: Array, layers: list[Layer]) -> Array:
    """An RGB picture of 0 to 255 with colours laid over it, as bytes."""
    shown = picture.astype(np.float32)
    for cover, colour in layers:
        shown += 0.55 * cv2.resize(cover.astype(np.float32), shown.shape[1::-1])[..., None] * (np.array(colour) - shown)
    return shown.astype(np.uint8)


def heat_layers(heat: Array) -> list[Layer]:
    """Yellow nears the limit, which is 1, and red is past it."""
    return [(np.clip(4 * (heat - 0.65), 0, 1), WARM), (np.clip(8 * (heat - 0.95), 0, 1), HOT)]


def stored_file(name: str | None, folder: Path) -> Path | None:
    """If it is still there. A folder from elsewhere cannot name a file outside itself."""
    path = folder / (name or "")
    return path if path.is_file() and path.resolve().is_relative_to(folder.resolve()) else None


def read_picture(name: str | None, folder: Path) -> Array | None:
    """RGB. None if it is missing or damaged."""
    content = path.read_bytes() if (path := stored_file(name, folder)) else b""
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR_RGB) if content else None
