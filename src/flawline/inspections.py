"""The one table from an inspection's name to its parts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flawline.casting.api import inspect_part
from flawline.casting.record import CastingRecord
from flawline.model.record import Record
from flawline.model.work import Work
from flawline.sources.parts import Part


@dataclass(frozen=True)
class Inspection:
    record: type[Record]
    run: Callable[[Part, Any, Work], tuple[Record, Any]]
    """From a part and a recipe to its record, and the evidence that its pictures are drawn from."""


INSPECTIONS = {"casting": Inspection(CastingRecord, inspect_part)}
