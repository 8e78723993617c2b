"""The parts of a run or of a station, with a user's labels."""

from pathlib import Path

from flawline.core.labels import Labelled
from flawline.core.record import Record
from flawline.evaluate.labels import match_labels
from flawline.outputs.folder import standing_records
from flawline.registry import INSPECTIONS
from flawline.station.store.connection import DATABASE
from flawline.station.store.database import Store


def labelled_parts(results: Path, labels: Path | None) -> tuple[list[Labelled[Record]], int]:
    """And how many parts there are, with labels or without."""
    is_station = (results / DATABASE).is_file()
    records = list(Store(results, INSPECTIONS).records() if is_station else standing_records(results, INSPECTIONS))
    return match_labels(records, labels, INSPECTIONS), len(records)
