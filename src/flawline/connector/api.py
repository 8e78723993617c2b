"""`flawline.connector.inspect`."""

import hashlib
import os
import time
from pathlib import Path

from flawline.arrays import Array
from flawline.connector.locating.ring import Circle
from flawline.connector.pipeline import examine
from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.record import ConnectorRecord, Ring
from flawline.connector.report.pictures import write_files
from flawline.core.context import Context
from flawline.core.errors import InputError
from flawline.core.finding import Outcome
from flawline.core.inspection import Inspected
from flawline.core.part import Part
from flawline.core.recipe import Method, RecipeLike
from flawline.sources.files.images import checked, demosaic, read_pages, technique_of
from flawline.sources.frames import PathLike


def _read(path: Path) -> Array:
    if not path.is_file():
        raise InputError(f"{path} {'is a folder without images' if path.is_dir() else 'does not exist'}.")
    if len(pages := read_pages(path)) > 1:
        raise InputError(f"{path} holds {len(pages)} pictures, and a connector is one.")
    return checked(str(path), pages[0])


def _stored(circle: Circle | None) -> Ring | None:
    if circle is None:
        return None
    x, y, radius = (round(each, 1) for each in (circle.centre.real, circle.centre.imag, circle.radius))
    return Ring(x_px=x, y_px=y, radius_px=radius)


def _inspect(given: Part | Array, recipe: ConnectorRecipe) -> tuple[ConnectorRecord, Array, dict[str, Array]]:
    """The record, the picture as it was read, and each stage's picture."""
    started = time.perf_counter()
    image = _read(given.source) if isinstance(given, Part) else checked("The picture", given)
    image = demosaic(given.shown if isinstance(given, Part) else "The picture", image, recipe.bayer)
    result = examine(image, recipe)
    record = ConnectorRecord(
        findings=result.findings,
        coverage=result.coverage,
        defects=list(dict.fromkeys(each.code for each in result.findings if each.outcome == Outcome.REJECT)),
        ring=_stored(result.ring),
        inner_ring=_stored(result.floor),
        alignment=result.alignment,
        wires=result.wires,
        model_sha256=result.model_sha256,
        part=given.name if isinstance(given, Part) else "array",
        source=given.shown if isinstance(given, Part) else "array",
        identity=technique_of(given.paths).identity if isinstance(given, Part) else {},
        recipe=recipe.model_dump(mode="json"),
        input_sha256=hashlib.sha256(image.data).hexdigest(),
        seconds=round(time.perf_counter() - started, 4),
    )
    return record, image, result.stages


def inspect_part(part: Part, recipe: ConnectorRecipe, context: Context) -> Inspected:
    record, image, stages = _inspect(part, recipe)
    saved = stages if recipe.save_stages else {}
    return Inspected(record, lambda wanted: [(0, image)], lambda: write_files(record, image, saved, context.folder))


def inspect(
    source: PathLike | Array, *, recipe: RecipeLike = None, method: Method | None = None, **settings: object
) -> ConnectorRecord:
    """Trace the wires of one socket and judge it. Nothing is written.

    Args:
        source: One image file, or a grey or RGB array.
        recipe: A TOML file, a dictionary or a ConnectorRecipe.
        method: "paper" runs every stage as published.
        settings: Any key of the recipe, such as wires=6, over the recipe's own value.

    Raises:
        InputError: The source cannot be read, or a setting is wrong.
    """
    given = Part((Path(source),)) if isinstance(source, str | os.PathLike) else source
    if isinstance(given, Part) and given.source.is_dir():
        raise InputError(f"{source} is a folder, and a connector is one image. Inspect its images one by one.")
    record, _, _ = _inspect(given, ConnectorRecipe.load(recipe, method=method, **settings))
    return record
