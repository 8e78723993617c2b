"""`flawline.casting.inspect`."""

import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from flawline.casting.pipeline import examine
from flawline.casting.recipe import CastingRecipe
from flawline.casting.record import CastingRecord
from flawline.model.arrays import Array
from flawline.model.errors import InputError
from flawline.model.recipe import Method, RecipeLike
from flawline.model.work import Work, threads
from flawline.sources.parts import Part, find_parts, printable
from flawline.sources.views import Views, read_views, views_from_arrays

PathLike = str | os.PathLike[str]


def _record(views: Views, part: Part | None, recipe: CastingRecipe, work: Work, started: float) -> CastingRecord:
    findings = examine(views.images, recipe, work)
    return CastingRecord(
        **findings,
        part=part.name if part else "arrays",
        source=printable(part.source) if part else "arrays",
        view_names=views.names,
        size_px=views.images[0].shape[1::-1],
        recipe=recipe.model_dump(mode="json"),
        input_sha256=views.sha256(),
        seconds=round(time.perf_counter() - started, 3),
    )


def inspect_part(part: Part, recipe: CastingRecipe, work: Work) -> tuple[CastingRecord, Views]:
    started = time.perf_counter()
    views = read_views(part)
    return _record(views, part, recipe, work, started), views


def _one_part(paths: list[Path]) -> Part:
    parts = find_parts(paths)
    if len(parts) > 1:
        raise InputError(f"The source holds {len(parts)} parts, such as {parts[0].source}. Inspect them one by one.")
    return parts[0]


def inspect(
    source: PathLike | Iterable[PathLike] | Array | Iterable[Array],
    *,
    recipe: RecipeLike = None,
    method: Method | None = None,
    jobs: int | None = None,
    **settings: object,
) -> CastingRecord:
    """Inspect one casting. Nothing is written.

    Args:
        source: A folder of views, a multi-page TIFF, a video, a list of image files, or grey or RGB arrays.
        recipe: A TOML file, a dictionary or a CastingRecipe.
        method: "paper" runs every stage as published.
        jobs: Threads to use; by default as many as OpenCV does.
        settings: Any key of the recipe, such as mm_per_px=0.25, over the recipe's own value.

    Raises:
        InputError: The source cannot be read, or a setting is wrong.
    """
    chosen = CastingRecipe.load(recipe, method=method, **settings)
    if isinstance(source, str | os.PathLike):
        source = [source]
    if not isinstance(source, Iterable):
        raise InputError(f"The source must be a path or arrays, not {type(source).__name__}.")
    items: Any = source if isinstance(source, np.ndarray) else list(source)
    with threads(cv2.getNumThreads() if jobs is None else jobs) as work:
        if isinstance(items, list) and items and all(isinstance(item, str | os.PathLike) for item in items):
            return inspect_part(_one_part([Path(item) for item in items]), chosen, work)[0]
        started = time.perf_counter()
        return _record(views_from_arrays(items), None, chosen, work, started)
