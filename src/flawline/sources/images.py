"""Image files and arrays become frames: grey (height, width) or RGB (height, width, 3), at their own depth."""

import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from flawline.model.arrays import Array
from flawline.model.errors import InputError

MOST_PIXELS = 64_000_000
MOST_PIXELS_A_PART = 1_500_000_000
WHOLE_NUMBERS = (np.dtype(np.uint8), np.dtype(np.uint16))
FLAGS = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR


def check_size(name: object, width: int, height: int, count: int = 1) -> None:
    if width * height > MOST_PIXELS:
        raise InputError(f"{name} is {width}×{height} px, past the limit of {MOST_PIXELS:,} pixels.")
    if width * height * count > MOST_PIXELS_A_PART:
        raise InputError(f"{name} takes its part past the limit of {MOST_PIXELS_A_PART:,} pixels in all.")


def header(path: Path) -> tuple[int, int, int]:
    """Width, height and pages, without decoding. OpenCV alone would take half a TIFF for a shorter whole one."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            return image.width, image.height, getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} is past the limit of {MOST_PIXELS:,} pixels.") from error
    except (OSError, ValueError, TypeError, SyntaxError, EOFError) as error:
        cause = getattr(error, "strerror", None) or "it is empty, cut short or not an image"
        raise InputError(f"{path} cannot be read: {cause}.") from error


def page_count(path: Path) -> int:
    try:
        return header(path)[2] if path.suffix.lower() in (".tif", ".tiff") else 1
    except InputError:
        return 0  # reading it will say what is wrong


def read_pages(path: Path) -> list[Array]:
    width, height, count = header(path)
    check_size(path, width, height, count)
    data = np.fromfile(path, np.uint8)
    pages = list(cv2.imdecodemulti(data, FLAGS)[1]) if count > 1 else [cv2.imdecode(data, FLAGS)]
    whole = [page for page in pages if page is not None]
    if len(whole) != count:
        raise InputError(f"{path} cannot be read: it is damaged or cut short.")
    return [page if page.ndim == 2 else cv2.cvtColor(page, cv2.COLOR_BGR2RGB) for page in whole]


def checked(name: str, frame: object) -> Array:
    """A file's or a caller's array as (height, width, channels), of 8 or 16 bits or float32, and contiguous."""
    image = np.asarray(frame)
    if image.dtype.kind not in "uif" or not (image.ndim == 2 or (image.ndim == 3 and image.shape[2] in (1, 3, 4))):
        raise InputError(f"{name} is not a grey or RGB picture: its shape is {image.shape}, of {image.dtype}.")
    if not image.size:
        raise InputError(f"{name} is empty.")
    if image.dtype not in WHOLE_NUMBERS:
        image = image.astype(np.float32, copy=False)
        if not np.isfinite(image).all():
            raise InputError(f"{name} has pixels that are NaN or infinite.")
    return np.ascontiguousarray(image if image.ndim == 3 else image[..., None])


def to_grey(image: Array) -> Array:
    return image[..., 0] if image.shape[2] == 1 else cv2.cvtColor(image[..., :3], cv2.COLOR_RGB2GRAY)
