"""A part's views: grey pictures of one size, all in memory."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from flawline.model.arrays import Array
from flawline.model.errors import InputError
from flawline.sources.images import check_size, read_pages, to_grey
from flawline.sources.parts import Part, is_image, is_video, printable

MOST_VIEWS = 3000


@dataclass(frozen=True)
class Views:
    images: list[Array]
    names: list[str]

    def sha256(self) -> str:
        """Of the pixels, so that it does not depend on how they were stored."""
        digest = hashlib.sha256()
        for image in self.images:
            digest.update(np.ascontiguousarray(image).data)
        return digest.hexdigest()


def _frames(path: Path) -> Iterator[tuple[str, Array]]:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if is_video(path):
        from flawline.sources.video import grey_frames  # PyAV is slow to import

        yield from ((f"{path}, frame {index}", frame) for index, frame in enumerate(grey_frames(path)))
    elif is_image(path):
        pages = read_pages(path)
        yield from ((f"{path}, page {index}" if len(pages) > 1 else str(path), p) for index, p in enumerate(pages))
    else:
        raise InputError(f"{path} is not a folder, an image (PNG, JPEG, BMP or TIFF) or a video.")


def _collect(source: str, frames: Iterable[tuple[str, object]]) -> Views:
    images: list[Array] = []
    names: list[str] = []
    for name, frame in frames:
        image = to_grey(name, frame)
        height, width = image.shape
        if len(images) == MOST_VIEWS:
            raise InputError(f"{source} has more views than the limit of {MOST_VIEWS:,}.")
        check_size(name, width, height, len(images) + 1)
        if images and image.shape != images[0].shape:
            first = f"{names[0]} is {images[0].shape[1]}×{images[0].shape[0]} px"
            raise InputError(f"{name} is {width}×{height} px but {first}. The views of a part must be of one size.")
        if images and image.dtype != images[0].dtype:
            first = f"{names[0]} holds {images[0].dtype}"
            raise InputError(f"{name} holds {image.dtype} but {first}. The views of a part must be of one depth.")
        images.append(image)
        names.append(name)
    if not images:
        raise InputError(f"{source} holds no views.")
    return Views(images, [printable(Path(name).name) for name in names])


def read_views(part: Part) -> Views:
    files = part.files()
    if len(files) > MOST_VIEWS:
        raise InputError(f"{part.source} has more views than the limit of {MOST_VIEWS:,}.")
    return _collect(str(part.source), (frame for path in files for frame in _frames(path)))


def views_from_arrays(arrays: Array | Iterable[Array]) -> Views:
    """From one picture, a stack of them, or any iterable of them."""
    if isinstance(arrays, np.ndarray) and (arrays.ndim < 3 or (arrays.ndim == 3 and arrays.shape[2] <= 4)):
        arrays = [arrays]
    return _collect("The sequence", ((f"view {index}", array) for index, array in enumerate(arrays)))
