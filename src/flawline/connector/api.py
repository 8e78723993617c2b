"""`flawline.connector.inspect`."""

import hashlib
import os
import time
from pathlib import Path
from statistics import fmean
from typing import get_args

from flawline.arrays import Array
from flawline.connector.judging.picture import judge_count
from flawline.connector.judging.places import Places
from flawline.connector.locating.finder import FINDER_NET
from flawline.connector.pipeline import SocketResult, examine
from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.record import ConnectorRecord, Defect, Measured, Ring, SocketRecord
from flawline.connector.report.pictures import write_files
from flawline.connector.tracing.net import WIRE_NET
from flawline.core.context import Context
from flawline.core.errors import InputError
from flawline.core.finding import Coverage, Outcome, verdict_of
from flawline.core.inspection import Inspected
from flawline.core.part import Part
from flawline.core.recipe import Method, RecipeLike
from flawline.sources.files.images import checked, demosaic, read_pages, technique_of
from flawline.sources.frames import PathLike
from flawline.vision.nets import shipped_hash

DEFECT_OF = {code: code for code in get_args(Defect)} | {"wires_touch": "wire_displaced"}
NOT_COMPARED = "Method 'paper' does not compare a part with the taught ones."


def read_picture(given: Part | Array, recipe: ConnectorRecipe) -> Array:
    if not isinstance(given, Part):
        return demosaic("The picture", checked("The picture", given), recipe.bayer)
    if not (path := given.source).is_file():
        raise InputError(f"{path} {'is a folder without images' if path.is_dir() else 'does not exist'}.")
    if len(pages := read_pages(path)) > 1:
        raise InputError(f"{path} holds {len(pages)} pictures, and a connector is one.")
    return demosaic(given.shown, checked(str(path), pages[0]), recipe.bayer)


def _stored(centre: complex, radius: float) -> Ring:
    return Ring(x_px=round(centre.real, 1), y_px=round(centre.imag, 1), radius_px=round(radius, 1))


def _measured(socket: SocketResult) -> Measured:
    if (bore := socket.bore) is None:
        return Measured(alignment=socket.alignment)
    ring, faults = bore.ring, (each.code for each in socket.findings if each.outcome == Outcome.REJECT)
    return Measured(
        defects=list(dict.fromkeys(DEFECT_OF[code] for code in faults if code in DEFECT_OF)),
        ring=_stored(ring.centre, ring.radius),
        inner_ring=_stored(ring.centre + ring.radius * bore.floor.centre, ring.radius * bore.floor.radius),
        alignment=socket.alignment,
        wires=socket.wires,
        gauges=socket.gauges,
        deviation=round(float(socket.heat.cells.max()), 2) if socket.heat else None,
    )


def _listed(socket: SocketResult, size_px: tuple[int, int]) -> SocketRecord:
    assert socket.ring  # as one of several, it was found
    verdict, box_px = verdict_of(socket.findings, True), Places(socket.ring, size_px).whole().box_px
    return SocketRecord(**dict(_measured(socket)), verdict=verdict, coverage=socket.coverage, box_px=box_px)


def _inspect(given: Part | Array, recipe: ConnectorRecipe) -> tuple[ConnectorRecord, Array, SocketResult]:
    """The record, the picture as it was read, and its worst socket."""
    started, image = time.perf_counter(), read_picture(given, recipe)
    sockets, size_px = examine(image, recipe), (image.shape[1], image.shape[0])
    worst = min(sockets, key=lambda each: min([Outcome.ALLOWED.rank, *(found.outcome.rank for found in each.findings)]))
    named = [
        each.model_copy(update={"message": f"Socket {number}: {each.message}"})
        for number, socket in enumerate(sockets, 1)
        for each in socket.findings
    ]
    found = sum(socket.ring is not None for socket in sockets)
    record = ConnectorRecord(
        **dict(_measured(worst)),
        warnings=[NOT_COMPARED] if recipe.taught and recipe.method == "paper" else [],
        findings=[*(named if len(sockets) > 1 else worst.findings), *judge_count(found, size_px, recipe)],
        coverage=Coverage.of(fmean(socket.coverage.share for socket in sockets)),
        sockets=[_listed(socket, size_px) for socket in sockets] if len(sockets) > 1 else [],
        model_sha256=shipped_hash(FINDER_NET, WIRE_NET) if recipe.method == "default" else None,
        part=given.name if isinstance(given, Part) else "array",
        source=given.shown if isinstance(given, Part) else "array",
        identity=technique_of(given.paths).identity if isinstance(given, Part) else {},
        recipe=recipe.model_dump(mode="json"),
        input_sha256=hashlib.sha256(image.data).hexdigest(),
        seconds=round(time.perf_counter() - started, 4),
    )
    return record, image, worst


def inspect_part(part: Part, recipe: ConnectorRecipe, context: Context) -> Inspected:
    record, image, worst = _inspect(part, recipe)
    return Inspected(
        record, lambda wanted: [(0, image)], lambda: write_files(record, image, worst, recipe, context.folder)
    )


def inspect(
    source: PathLike | Array, *, recipe: RecipeLike = None, method: Method | None = None, **settings: object
) -> ConnectorRecord:
    """Trace the wires of every socket in one picture, and judge the part. Nothing is written.

    Args:
        source: One image file, or a grey or RGB array.
        recipe: A TOML file, a dictionary or a ConnectorRecipe.
        method: "paper" runs the published stages.
        settings: Any key of the recipe, such as wires=6, over the recipe's own value.

    Raises:
        InputError: The source cannot be read, or a setting is wrong.
    """
    given = Part((Path(source),)) if isinstance(source, str | os.PathLike) else source
    if isinstance(given, Part) and given.source.is_dir():
        raise InputError(f"{source} is a folder, and a connector is one image. Inspect its images one by one.")
    record, _, _ = _inspect(given, ConnectorRecipe.load(recipe, method=method, **settings))
    return record
