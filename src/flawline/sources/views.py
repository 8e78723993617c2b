"""A part's views: grey pictures of one size, all in memory."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from flawline.arrays import Array
from flawline.core.errors import InputError
from flawline.core.part import Part
from flawline.core.recipe import Bayer
from flawline.core.wording import printable
from flawline.sources.files.images import check_size, demosaic, technique_of, to_grey
from flawline.sources.files.technique import Technique
from flawline.sources.frames import Frame, array_frames, file_frames
from flawline.sources.parts import files_of

MAX_VIEWS = 3000


@dataclass(frozen=True)
class Views:
    images: list[Array]
    names: list[str]
    technique: Technique = field(default_factory=Technique)

    def sha256(self) -> str:
        """Of the pixels, so that it does not depend on how they were stored."""
        digest = hashlib.sha256()
        for image in self.images:
            digest.update(np.ascontiguousarray(image).data)
        return digest.hexdigest()


def _collect(source: str, frames: Iterable[Frame], bayer: Bayer | None) -> Views:
    images: list[Array] = []
    names: list[str] = []
    for frame, name, _ in frames:
        image = to_grey(demosaic(name, frame, bayer))
        height, width = image.shape
        if len(images) == MAX_VIEWS:
            raise InputError(f"{source} has more views than the limit of {MAX_VIEWS:,}.")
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


def read_views(part: Part, bayer: Bayer | None = None) -> Views:
    if part.address:
        raise InputError(f"{part.shown} is a live source. Inspect a recording of one part.")
    files = files_of(part)
    if len(files) > MAX_VIEWS:
        raise InputError(f"{part.source} has more views than the limit of {MAX_VIEWS:,}.")
    return replace(_collect(str(part.source), file_frames(files, grey=True), bayer), technique=technique_of(files))


def views_from_arrays(arrays: Iterable[Array], bayer: Bayer | None) -> Views:
    return _collect("The sequence", array_frames(arrays, "view"), bayer)
