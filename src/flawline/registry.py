"""The one table from an inspection's name to its parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from flawline.casting import CastingRecipe, CastingRecord
from flawline.connector import ConnectorRecipe, ConnectorRecord
from flawline.core.evidence import Evidence
from flawline.core.recipe import Recipe
from flawline.core.record import Record
from flawline.sources.parts import Part, each_image, find_parts
from flawline.vision.threads import Threads
from flawline.weld import WeldRecipe, WeldRecord


@dataclass(frozen=True)
class Inspection:
    recipe: type[Recipe]
    record: type[Record]
    module: str
    """Loaded only when it runs: each inspection's libraries would slow the others' start."""
    parts: Callable[[Sequence[Path]], list[Part]] = find_parts

    def run(self, part: Part, recipe: Recipe, threads: Threads, evidence: Evidence, **extras: object) -> Record:
        record: Record = import_module(self.module).inspect_part(part, recipe, threads, evidence, **extras)
        return record


INSPECTIONS = {
    "casting": Inspection(CastingRecipe, CastingRecord, "flawline.casting.api"),
    "connector": Inspection(ConnectorRecipe, ConnectorRecord, "flawline.connector.api", each_image),
    "weld": Inspection(WeldRecipe, WeldRecord, "flawline.weld.api"),
}
