"""`flawline.casting.inspect`."""

import time

import cv2

from flawline.casting.pipeline import CastingResult, examine
from flawline.casting.recipe import CastingRecipe
from flawline.casting.record import CastingRecord
from flawline.casting.report.pictures import write_files
from flawline.core.context import Context, Threads
from flawline.core.errors import InputError
from flawline.core.inspection import Inspected
from flawline.core.part import Part
from flawline.core.recipe import Method, RecipeLike
from flawline.sources.frames import Source, part_or_arrays
from flawline.sources.parts import misgivings
from flawline.sources.views import Views, read_views, views_from_arrays
from flawline.vision.threads import thread_pool


def with_technique(recipe: CastingRecipe, views: Views) -> CastingRecipe:
    """What the recipe leaves open comes from the files' headers."""
    told = views.technique
    chosen = recipe.model_copy(
        update={"mm_per_px": recipe.mm_per_px or told.mm_per_px, "voids": recipe.voids or told.voids}
    )
    if chosen.needs_scale() and not chosen.mm_per_px:
        raise InputError("A limit in mm needs a scale. Give --mm-per-px, or DICOM files with a pixel spacing.")
    return chosen


def _record(
    views: Views, part: Part | None, recipe: CastingRecipe, threads: Threads, started: float
) -> tuple[CastingRecord, CastingResult]:
    chosen = with_technique(recipe, views)
    result = examine(views.images, chosen, threads)
    doubts_of_scale = () if recipe.mm_per_px else views.technique.doubts_of_scale
    void_px = result.smallest_void_px
    doubts, warnings = misgivings(part)
    record = CastingRecord(
        findings=[*result.findings, *doubts],
        coverage=result.coverage,
        flaws=result.flaws,
        undecided=result.undecided,
        zones=result.zones,
        stages=result.stages,
        full_turn=result.full_turn,
        steps=result.steps,
        clipped_share=result.clipped_share,
        smallest_void_px=round(void_px, 1) if void_px else None,
        smallest_void_mm=round(void_px * chosen.mm_per_px, 2) if void_px and chosen.mm_per_px else None,
        model_sha256=result.model_sha256,
        warnings=[*result.warnings, *warnings, *doubts_of_scale],
        part=part.name if part else "arrays",
        source=part.shown if part else "arrays",
        identity=views.technique.identity,
        mm_per_px=chosen.mm_per_px,
        view_names=views.names,
        size_px=views.images[0].shape[1::-1],
        recipe=recipe.model_dump(mode="json"),
        input_sha256=views.sha256(),
        seconds=round(time.perf_counter() - started, 3),
    )
    return record, result


def inspect_part(part: Part, recipe: CastingRecipe, context: Context) -> Inspected:
    started, views = time.perf_counter(), read_views(part, recipe.bayer)
    record, result = _record(views, part, recipe, context.threads, started)
    return Inspected(
        record,
        lambda wanted: ((view, views.images[view]) for view in wanted),
        lambda: write_files(record, views.images, result.maps, context.folder, context.threads),
    )


def inspect(
    source: Source,
    *,
    recipe: RecipeLike = None,
    method: Method | None = None,
    jobs: int | None = None,
    **settings: object,
) -> CastingRecord:
    """Inspect one casting. Nothing is written.

    Args:
        source: A folder of views, a multi-frame file, a video, a list of image files, or grey or RGB arrays.
        recipe: A TOML file, a dictionary or a CastingRecipe.
        method: "paper" runs the published stages.
        jobs: Threads to use; by default as many as OpenCV does.
        settings: Any key of the recipe, such as mm_per_px=0.25, over the recipe's own value.

    Raises:
        InputError: The source cannot be read, or a setting is wrong.
    """
    chosen = CastingRecipe.load(recipe, method=method, **settings)
    started, given = time.perf_counter(), part_or_arrays(source)
    part = given if isinstance(given, Part) else None
    views = read_views(given, chosen.bayer) if isinstance(given, Part) else views_from_arrays(given, chosen.bayer)
    with thread_pool(cv2.getNumThreads() if jobs is None else jobs) as threads:
        return _record(views, part, chosen, threads, started)[0]
