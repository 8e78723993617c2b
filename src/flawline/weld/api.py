"""`flawline.weld.inspect`. A frame goes one way: source → readings → summaries → findings → record."""

import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing

import cv2

from flawline.arrays import Array
from flawline.core.context import Context
from flawline.core.errors import InputError
from flawline.core.finding import Finding
from flawline.core.inspection import Inspected
from flawline.core.part import Part
from flawline.core.recipe import Method, RecipeLike
from flawline.sources.frames import Source, array_frames, file_frames, part_or_arrays, read_ahead
from flawline.sources.parts import files_of, misgivings
from flawline.sources.scans.heights import is_scan
from flawline.vision.threads import thread_pool
from flawline.weld.grading.findings import Judgement, judge
from flawline.weld.inputs.live import LiveSource
from flawline.weld.inputs.recording import Recording
from flawline.weld.inputs.scan import Scan
from flawline.weld.inputs.source import WeldSource
from flawline.weld.recipe import WeldRecipe
from flawline.weld.record import Halt, Live, WeldRecord
from flawline.weld.report.excerpts import Excerpts
from flawline.weld.report.sections import draw_section
from flawline.weld.report.writer import ReportWriter
from flawline.weld.rig import Rig
from flawline.weld.steering.log import SteeringLog
from flawline.weld.steering.loop import Steering, SteeringLoop
from flawline.weld.summaries.summary import Summary, summarise
from flawline.weld.tracker import RigLike, load_rig_and_recipe
from flawline.weld.tracking.reading import Reading


def _open_recorded(given: Part | Iterable[Array], rig: Rig | None, recipe: WeldRecipe, jobs: int) -> WeldSource:
    if recipe.odometry_udp:
        raise InputError("odometry_udp needs a live source. For a recording, give a table as odometry.")
    if not isinstance(given, Part):
        return Recording(array_frames(given, "frame"), [], rig, recipe)
    if len(files := files_of(given)) == 1 and is_scan(files[0]):
        return Scan(files[0], recipe)
    frames = file_frames(files, jobs=jobs)
    return Recording(read_ahead(frames) if jobs > 1 else frames, files, rig, recipe)


def _record(
    given: Part | Iterable[Array],
    source: WeldSource,
    summary: Summary,
    recipe: WeldRecipe,
    halts: list[Halt],
    started_s: float,
) -> tuple[WeldRecord, Judgement]:
    judged, coverage = judge(summary, source.expected_frames, recipe)
    part, live = given if isinstance(given, Part) else None, None
    if isinstance(source, LiveSource):
        stream, stops = source.stream, [each.reason for each in halts]
        live = Live(dropped_frames=stream.dropped, reconnections=stream.connections - 1, stops=stops, halts=halts)
    doubts, warnings = misgivings(part)
    record = WeldRecord(
        part=part.name if part else "arrays",
        source=part.shown if part else "arrays",
        findings=[*judged.findings, *doubts],
        coverage=coverage,
        imperfections=judged.imperfections if recipe.chosen_limits() else None,
        borderline=judged.borderline,
        not_graded=judged.not_graded,
        best_level=judged.best_level,
        resolution=judged.resolution,
        warnings=summary.warnings(source.has_travel) + warnings,
        frames=summary.frames,
        size_px=summary.size_px,
        followed_stripe=summary.followed_stripe if summary.followed.seen else None,
        stripes=summary.stripes,
        junctions=summary.junctions,
        lost=summary.lost,
        length_mm=summary.length_mm,
        travel_by=summary.travel_by,
        live=live,
        is_scan=isinstance(source, Scan),
        rig=source.rig.model_dump(mode="json", exclude_none=True) if source.rig else None,
        recipe=recipe.model_dump(mode="json"),
        input_sha256=source.sha256(),
        seconds=round(time.perf_counter() - started_s, 3),
    )
    return record, judged


def inspect_part(part: Part, recipe: WeldRecipe, context: Context, steering: Steering | None) -> Inspected:
    """The report's tables and video are written as the readings come."""
    started_s, rig = time.perf_counter(), Rig.load(recipe.rig) if recipe.rig else None
    if steering and not part.address:
        raise InputError("Steering needs a live source. A recording never steers a robot.")
    if steering and recipe.speed_mm_s:
        raise InputError("A steered robot stops and turns, so speed_mm_s cannot place its readings. Set odometry_udp.")
    with ExitStack() as stack:
        log = stack.enter_context(closing(SteeringLog(context.folder))) if steering else None
        loop = SteeringLoop(steering, log) if steering and log else None
        source = (
            LiveSource(part.address, rig, recipe, context.folder, stack, loop.no_frame if loop else None)
            if part.address
            else _open_recorded(part, rig, recipe, context.threads.jobs)
        )
        report = stack.enter_context(closing(ReportWriter(source, recipe, context, bool(loop))))
        if loop:
            stack.callback(loop.shut_down)  # the robot is stopped before anything else is closed
        summary = summarise(source, recipe, [report.add], report.add_section, loop.add if loop else None)
        report.end(summary)
    record, judged = _record(part, source, summary, recipe, log.halts if log else [], started_s)
    excerpts = Excerpts(source, record, context.folder, recipe.full_video)

    def section(finding: Finding, width_px: int) -> Array | None:
        stretch = judged.stretches.get(finding.message)
        return draw_section(stretch, recipe, width_px) if stretch else None

    return Inspected(
        record, excerpts.frames, lambda: report.finish(record, log.files if log else {}) | excerpts.write(), section
    )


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
        source: A video, a stream's address, a folder of frames, image files, a scan (CSV, PCD or PLY), or grey
            or RGB arrays, which may come from a generator.
        rig: The file from `flawline calibrate`, or a Rig. Without one, sizes are in pixels only.
        recipe: A TOML file, a dictionary or a WeldRecipe.
        method: "paper" runs the published stages.
        jobs: Threads to decode with; by default as many as OpenCV uses.
        on_reading: Called with each frame's reading, in order. The record keeps only their summary.
        settings: Any key of the recipe, such as hold_s=0.2, over the recipe's own value.

    Raises:
        InputError: No frame can be read, or a setting is wrong.
    """
    own_rig, chosen = load_rig_and_recipe(rig, recipe, method=method, **settings)
    started_s, given = time.perf_counter(), part_or_arrays(source)
    with thread_pool(cv2.getNumThreads() if jobs is None else jobs) as threads, ExitStack() as stack:
        opened = (
            LiveSource(given.address, own_rig, chosen, None, stack)
            if isinstance(given, Part) and given.address
            else _open_recorded(given, own_rig, chosen, threads.jobs)
        )
        summary = summarise(opened, chosen, [lambda reading, capture: on_reading(reading)])
    return _record(given, opened, summary, chosen, [], started_s)[0]
