"""The takes of a qualification, checked to be of one system, and sorted by the physical part that each shows."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from flawline.core.errors import InputError
from flawline.core.inspection import Inspections
from flawline.core.labels import Labelled
from flawline.core.record import Record
from flawline.evaluate.labels import match_labels

TAKES_ADVICE = (
    "Give a folder of results for each round, with the same names in each; "
    "or name each take's physical part in a column of the labels, specimen."
)


class Result(NamedTuple):
    record: Record
    folder: Path
    recipe_sha256: str
    appraiser: str
    """Who or what placed the part for all of its folder; may be empty."""


class Take(NamedTuple):
    part: Labelled[Record]
    folder: Path
    appraiser: str


@dataclass(frozen=True)
class Study:
    specimens: dict[str, list[Take]]
    system: dict[str, str]
    """What was qualified."""
    unlabelled: list[str]

    def takes(self) -> list[Take]:
        return [take for takes in self.specimens.values() for take in takes]

    def appraisers(self) -> list[str]:
        return sorted({take.appraiser for take in self.takes()})


def _system(results: Sequence[Result]) -> dict[str, str]:
    told = {
        "inspection": [each.record.inspection for each in results],
        "version": [each.record.version for each in results],
        "recipe_sha256": [each.recipe_sha256 for each in results],
        "model_sha256": [each.record.model_sha256 or "" for each in results],  # none where no model was reached
    }
    for name, values in told.items():
        sources = {value: each.folder for value, each in zip(values, results, strict=True) if value}
        if len(sources) > 1:
            where = " and ".join(dict.fromkeys(map(str, sources.values())))
            what = name.removesuffix("_sha256")
            raise InputError(f"The parts in {where} did not all have the same {what}. A study is of one system.")
    return {name: max(values) for name, values in told.items() if any(values)}


def _stated(part: Labelled[Record], column: str) -> str:
    if len(texts := {row.text(column) for row in part.rows} - {""}) > 1:
        raise part.rows[0].error(f"{part.record.source} is given more than one {column}")
    return "".join(texts)


def _check(name: str, takes: list[Take]) -> None:
    if len({take.part.is_bad for take in takes}) > 1:
        raise InputError(f"The specimen {name} is labelled both good and bad.")
    if len(takes) < 2:
        raise InputError(f"The specimen {name} was taken only once. {TAKES_ADVICE}")
    inputs = Counter(take.part.record.input_sha256 for take in takes if take.part.record.input_sha256)
    if max(inputs.values(), default=1) > 1:
        raise InputError(
            f"Two takes of {name} are the very same input, which says nothing of repeatability. "
            "Place the part anew for each take."
        )


def gather(results: Sequence[Result], labels: Sequence[Path], inspections: Inspections) -> Study:
    matched = match_labels([each.record for each in results], labels, inspections, repeats=True)
    known = {number: part for number, part in matched.items() if part.is_bad is not None}
    if not known:
        raise InputError("No part is labelled good or bad. Give --labels, a table with the columns part and verdict.")
    # Labels that were saved from one take's report name its source. What they say of the part holds for every take.
    is_bad = {part.record.name(): part.is_bad for part in known.values() if not _stated(part, "specimen")}
    for number, record in enumerate(each.record for each in results):
        if number not in matched and record.name() in is_bad:
            known[number] = Labelled(record, [], is_bad[record.name()])
    specimens, names = defaultdict(list), dict[str, str]()
    for number, part in sorted(known.items()):
        name = _stated(part, "specimen") or part.record.name()
        take = Take(part, results[number].folder, _stated(part, "appraiser") or results[number].appraiser)
        specimens[names.setdefault(name.casefold(), name)].append(take)
    system = _system([results[number] for number in known])
    for name, takes in specimens.items():
        _check(name, takes)
    study = Study(specimens, system, [each.record.source for n, each in enumerate(results) if n not in known])
    if len(study.appraisers()) > 1 and "" in study.appraisers():
        raise InputError("Some takes have an appraiser, and some have none. Name one for each, or for none.")
    for appraiser in study.appraisers():
        if all(sum(take.appraiser == appraiser for take in takes) < 2 for takes in specimens.values()):
            raise InputError(f"{appraiser} took no part twice. Each appraiser needs two rounds or more.")
    return study
