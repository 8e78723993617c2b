"""`flawline.weld.inspect`: a whole recording or a live run, from its readings to its record."""

import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.core.errors import InputError
from flawline.core.recipe import Method, RecipeLike
from flawline.core.verdict import Verdict
from flawline.core.wording import printable
from flawline.sources.frames import Source, part_or_arrays
from flawline.sources.parts import Part
from flawline.vision.threads import Threads, thread_pool
from flawline.weld.grading.findings import MAX_IN_REASONS, judge, judge_grades
from flawline.weld.grading.stretches import Grader
from flawline.weld.inputs.live import Steering
from flawline.weld.inputs.source import Feed, open_feed
from flawline.weld.recipe import WeldRecipe
from flawline.weld.record import Junction, Live, WeldRecord
from flawline.weld.rig import Rig
from flawline.weld.stripes.profile import STRIPES
from flawline.weld.summaries.frame_log import Survey
from flawline.weld.summaries.statistics import MAX_LISTED, Tally
from flawline.weld.tracker import RigLike, load_rig_and_recipe
from flawline.weld.tracking.reading import Reading


class WeldEvidence(Protocol):
    """What a report is drawn from."""

    folder: Path

    def begin(self, rig: Rig | None, survey: Survey | None) -> None: ...

    def add(self, reading: Reading, frame: Array) -> None: ...


def _follow(
    feed: Feed, tally: Tally, survey: Survey | None, show: Callable[[Reading, Array], object], threads: Threads
) -> tuple[Array, str | None]:
    """Gives the last frame, and why the source ended early, if it did."""
    last, stopped = None, None
    try:
        for reading, last, pose in feed.readings:
            reading.distance_mm = pose.distance_mm if pose else None
            tally.add(reading)
            if survey:
                survey.add(reading, pose)
            show(reading, last)
            if reading.frame % 25 == 0:
                threads.on_progress("Following the weld", reading.frame + 1, max(feed.expected, reading.frame + 2))
    except InputError as error:
        if last is None:
            raise
        stopped = printable(error)
    if last is None:
        raise InputError("The source holds no frames.")
    threads.on_progress("Following the weld", feed.pipeline.frames, feed.pipeline.frames)
    tally.junctions += filter(None, [feed.pipeline.open_junction()])
    return last, stopped


def _placed(junctions: list[Junction], distances: Array) -> dict[str, Any]:
    middles = [float(distances[[each.first_frame, each.last_frame]].mean()) for each in junctions]
    known = distances[np.isfinite(distances)]
    return {
        "junctions": [
            each.model_copy(update={"distance_mm": round(at, 1) if np.isfinite(at) else None})
            for each, at in zip(junctions, middles, strict=True)
        ],
        "length_mm": round(float(np.ptp(known)), 1) if len(known) else None,
    }


def _inspect(
    given: Part | Iterable[Array],
    rig: Rig | None,
    recipe: WeldRecipe,
    threads: Threads,
    evidence: WeldEvidence | None,
    show: Callable[[Reading, Array], object],
    steering: Steering | None,
) -> WeldRecord:
    started, tally, is_graded = time.perf_counter(), Tally(), bool(recipe.chosen_limits())
    with ExitStack() as stack:
        feed = open_feed(given, rig, recipe, threads.jobs, evidence.folder if evidence else None, steering, stack)
        if is_graded and not feed.rig:
            raise InputError("Limits are in mm, which needs a rig. Give --rig.")
        survey = Survey(feed.rig, is_graded) if feed.rig and (is_graded or feed.has_travel) else None
        if evidence:
            evidence.begin(feed.rig, survey)
        last, stopped = _follow(feed, tally, survey, show, threads)

    followed, frames = tally.followed(), feed.pipeline.frames
    followed.end_stretch()
    verdict, reasons = judge(followed.name, followed.summary(), frames, last, stopped)
    findings: dict[str, Any] = {"verdict": verdict, "reasons": reasons, "junctions": tally.junctions}
    reasons += [
        f"A {each.kind} junction was met in frames {each.first_frame}–{each.last_frame}."
        for each in tally.junctions[:MAX_IN_REASONS]
    ]
    stripes = [each for each in tally.stripes if (each.name in feed.rig.laser.planes if feed.rig else each.seen)]
    warnings = [f"The rig's {each.name} stripe was never seen." for each in stripes if followed.seen and not each.seen]
    if max(len(followed.lost), len(tally.junctions)) >= MAX_LISTED:
        warnings.append(f"Only the first {MAX_LISTED:,} lost stretches and junctions are listed.")
    if survey:
        distances, axis = survey.poses[:, 0], list[str](STRIPES).index(followed.name)
        findings |= _placed(tally.junctions, distances)
        if feed.has_travel and (unplaced := int(np.isnan(distances).sum())):
            warnings.append(f"{unplaced:,} frames have no distance: they lack a time_s, or odometry for it.")
        if findings["length_mm"] == 0 and frames > 1:
            warnings.append("The odometry shows no travel. Is it stuck?")
        if is_graded:
            findings["imperfections"] = []
        if is_graded and (verdict == Verdict.MEASURED or (stopped and followed.longest_run)):
            grader = Grader(survey.sections(axis), distances, followed.name, recipe)
            grades = grader.grade(survey.times, survey.measured(axis), tally.junctions)
            findings |= judge_grades(grades, recipe, reasons, is_whole=not stopped)
    if stream := feed.stream:
        stops = steering.pilot.stops if steering else []
        findings["live"] = Live(dropped_frames=stream.dropped, reconnections=stream.connections - 1, stops=stops)
    return WeldRecord(
        **findings,
        part=given.name if isinstance(given, Part) else "arrays",
        source=given.shown if isinstance(given, Part) else "arrays",
        warnings=warnings + (given.warnings() if isinstance(given, Part) else []),
        frames=frames,
        size_px=feed.pipeline.size,
        followed_stripe=followed.name if followed.seen else None,
        stripes={each.name: each.summary() for each in stripes},
        lost=followed.lost,
        rig=feed.rig.model_dump(mode="json", exclude_none=True) if feed.rig else None,
        recipe=recipe.model_dump(mode="json"),
        input_sha256=feed.sha256(),
        seconds=round(time.perf_counter() - started, 3),
    )


def inspect_part(
    part: Part,
    recipe: WeldRecipe,
    threads: Threads,
    evidence: WeldEvidence,
    steering: Steering | None = None,
    watch: Callable[[Reading, Array], object] = lambda reading, frame: None,
) -> WeldRecord:
    def show(reading: Reading, frame: Array) -> None:
        evidence.add(reading, frame)
        watch(reading, frame)

    return _inspect(part, *load_rig_and_recipe(None, recipe), threads, evidence, show, steering)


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
    """Follow and measure one weld, and grade it if limits are given. Nothing is written.

    Args:
        source: A video, a stream's address, a folder of frames, image files, a CSV table of height profiles, or grey
            or RGB arrays, which may come from a generator.
        rig: The file from `flawline calibrate`, or a Rig. Without one, sizes are in pixels only.
        recipe: A TOML file, a dictionary or a WeldRecipe.
        method: "paper" runs every stage as published.
        jobs: Threads to decode with; by default as many as OpenCV uses.
        on_reading: Called with each frame's reading, in order. The record keeps only their summary.
        settings: Any key of the recipe, such as hold_s=0.2, over the recipe's own value.

    Raises:
        InputError: No frame can be read, or a setting is wrong.
    """
    chosen = load_rig_and_recipe(rig, recipe, method=method, **settings)

    def show(reading: Reading, frame: Array) -> None:
        on_reading(reading)

    with thread_pool(cv2.getNumThreads() if jobs is None else jobs) as threads:
        return _inspect(part_or_arrays(source), *chosen, threads, None, show, None)
