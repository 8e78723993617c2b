"""The parts of a run or of a station, with a user's labels."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from flawline.core.errors import InputError
from flawline.core.labels import Labelled
from flawline.core.record import Record
from flawline.registry import INSPECTIONS

Paths = Annotated[list[Path] | None, Parameter(consume_multiple=True, negative=())]


def records_of(results: Path) -> Iterator[tuple[Record, str]]:
    """Each with the hash of its recipe, and of the files that the recipe names."""
    from flawline.outputs.folder import run_of, standing_records
    from flawline.station.store.connection import DATABASE
    from flawline.station.store.database import Store

    if (results / DATABASE).is_file():
        for record in Store(results, INSPECTIONS).records():  # a station's recipes name files by their contents
            yield record, hashlib.sha256(json.dumps(record.recipe).encode()).hexdigest()
    else:
        recipe_sha256 = run_of(results).recipe_sha256
        yield from ((record, recipe_sha256) for record in standing_records(results, INSPECTIONS))


def labelled_parts(results: Path, labels: Sequence[Path]) -> tuple[list[Labelled[Record]], int]:
    """And how many parts there are, with labels or without."""
    from flawline.evaluate.labels import match_labels

    records = [record for record, _ in records_of(results)]
    return list(match_labels(records, labels, INSPECTIONS).values()), len(records)


def labelled_inputs(
    inspection: str, results: Path | None, labels: Sequence[Path] | None
) -> Iterator[tuple[Path, Labelled[Record]]]:
    """For teaching: where the input of each labelled part lies."""
    if bool(labels) != bool(results):
        raise InputError("--labels and --results go together: the decisions, and the folder that holds their parts.")
    if not (results and labels):
        return
    for part in labelled_parts(results, labels)[0]:
        if part.record.inspection != inspection:
            raise InputError(
                f"{results} holds parts of the {part.record.inspection} inspection, and not {inspection}s."
            )
        # A station keeps its inputs in its own folder.
        yield Path(part.record.location or results / part.record.source), part
