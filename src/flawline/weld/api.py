"""`flawline.weld.inspect`: a whole recording, with fixed-lag smoothing."""

import hashlib
import time
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path

import cv2

from flawline.model.arrays import Array
from flawline.model.errors import InputError
from flawline.model.recipe import Method, RecipeLike
from flawline.model.work import Work, threads
from flawline.sources.frames import (
    Frame,
    Source,
    array_frames,
    expected_frames,
    file_frames,
    part_or_arrays,
    read_ahead,
)
from flawline.sources.parts import Part, printable
from flawline.weld.judge import judge
from flawline.weld.pipeline import Pipeline
from flawline.weld.reading import Reading
from flawline.weld.recipe import WeldRecipe
from flawline.weld.record import WeldRecord
from flawline.weld.rig import Rig
from flawline.weld.summary import MOST_LISTED, Tally
from flawline.weld.tracker import RigLike, settle

Show = Callable[[Reading, Array], None]


def _file_hash(paths: list[Path]) -> str:
    """Of the files, for hashing every pixel of a video would take longer than measuring it."""
    digest = hashlib.sha256()
    for path in filter(Path.is_file, paths):
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def _follow(frames: Iterable[Frame], pipeline: Pipeline, recipe: WeldRecipe, show: Show) -> tuple[Array, str | None]:
    """Show every reading with its frame. Gives the last frame, and why the source ended early, if it did."""
    waiting: deque[Array] = deque()
    last, stopped = None, None
    source = iter(frames)
    while True:
        try:
            if (frame := next(source, None)) is None:
                break
            time_s = frame.time_s
            if time_s is None and recipe.frames_per_s:
                time_s = pipeline.frames / recipe.frames_per_s
            reading = pipeline.push(frame.image, time_s, name=frame.name)
        except InputError as error:
            if last is None:
                raise
            stopped = printable(error)
            break
        waiting.append(last := frame.image)
        if reading:
            show(reading, waiting.popleft())
    if last is None:
        raise InputError("The source holds no frames.")
    for reading in pipeline.flush():
        show(reading, waiting.popleft())
    return last, stopped


def _inspect(given: Part | Iterable[Array], rig: Rig | None, recipe: WeldRecipe, work: Work, show: Show) -> WeldRecord:
    started, tally, pipeline = time.perf_counter(), Tally(), Pipeline(rig, recipe, recipe.lag_frames)
    files = given.files() if isinstance(given, Part) else []
    expected = expected_frames(files)

    def passing(reading: Reading, frame: Array) -> None:
        tally.add(reading)
        show(reading, frame)
        if reading.frame % 25 == 0:
            work.on_progress("Following the weld", reading.frame + 1, max(expected, reading.frame + 2))

    frames = file_frames(files, jobs=work.jobs) if isinstance(given, Part) else array_frames(given, "frame")
    last, stopped = _follow(read_ahead(frames) if files and work.jobs > 1 else frames, pipeline, recipe, passing)
    work.on_progress("Following the weld", pipeline.frames, pipeline.frames)

    tally.junctions += filter(None, [pipeline.open_junction()])
    followed = tally.followed()
    followed.end_stretch()
    verdict, reasons = judge(followed.name, followed.summary(), pipeline.frames, last, stopped)
    stripes = [each for each in tally.stripes if (each.name in rig.laser.planes if rig else each.seen)]
    warnings = [f"The rig's {each.name} stripe was never seen." for each in stripes if followed.seen and not each.seen]
    if max(len(followed.lost), len(tally.junctions)) >= MOST_LISTED:
        warnings.append(f"Only the first {MOST_LISTED:,} lost stretches and junctions are listed.")
    return WeldRecord(
        part=given.name if isinstance(given, Part) else "arrays",
        source=printable(given.source) if isinstance(given, Part) else "arrays",
        verdict=verdict,
        reasons=reasons,
        warnings=warnings + (given.warnings() if isinstance(given, Part) else []),
        frames=pipeline.frames,
        size_px=pipeline.size,
        followed_stripe=followed.name if followed.seen else None,
        stripes={each.name: each.summary() for each in stripes},
        junctions=tally.junctions,
        lost=followed.lost,
        rig=rig.model_dump(mode="json", exclude_none=True) if rig else None,
        recipe=recipe.model_dump(mode="json"),
        input_sha256=_file_hash(files) if files else None,
        seconds=round(time.perf_counter() - started, 3),
    )


def inspect_part(part: Part, recipe: WeldRecipe, work: Work, show: Show) -> WeldRecord:
    return _inspect(part, *settle(None, recipe), work, show)


def inspect(
    source: Source,
    *,
    rig: RigLike = None,
    recipe: RecipeLike = None,
    method: Method | None = None,
    jobs: int | None = None,
    on_reading: Callable[[Reading], object] = lambda reading: None,
    **settings: object,
) -> WeldRecord:
    """Follow and measure the weld in one recording. Nothing is written.

    Args:
        source: A video, a folder of frames, image files, or grey or RGB arrays, which may come from a generator.
        rig: The file from `flawline calibrate`, or a Rig. Without one, sizes are in pixels only.
        recipe: A TOML file, a dictionary or a WeldRecipe.
        method: "paper" runs every stage as published.
        jobs: Threads to decode with; by default as many as OpenCV uses.
        on_reading: Called with each frame's reading, in order. The record keeps only their summary.
        settings: Any key of the recipe, such as hold_s=0.2, over the recipe's own value.

    Raises:
        InputError: No frame can be read, or a setting is wrong.
    """
    chosen = settle(rig, recipe, method=method, **settings)

    def show(reading: Reading, frame: Array) -> None:
        on_reading(reading)

    with threads(cv2.getNumThreads() if jobs is None else jobs) as work:
        return _inspect(part_or_arrays(source), *chosen, work, show)
