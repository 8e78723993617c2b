"""A user's labels, matched to the records of a run."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from flawline.core.errors import InputError
from flawline.core.inspection import Inspections
from flawline.core.labels import Labelled
from flawline.core.part import Part
from flawline.core.record import Record
from flawline.sources.parts import truth_file
from flawline.sources.tables.rows import Row, read_rows

GOOD, BAD = ("accept", "good", "ok", "sound", "pass"), ("reject", "bad", "nok", "defective", "fail")


def _is_bad(record: Record, rows: list[Row], defect_column: str | None) -> bool | None:
    """As stated; else a part is bad if a defect is labelled on it."""
    stated = set()
    for row in rows:
        if word := row.text("verdict").lower():
            if word not in GOOD + BAD:
                raise row.error(f"verdict is {word!r}. Use one of {', '.join(GOOD + BAD)}")
            stated.add(word in BAD)
            if len(stated) > 1:
                raise row.error(f"{record.part} is labelled both good and bad")
    if stated:
        return True in stated
    if defect_column is None or not all(defect_column in row.cells for row in rows):
        return None
    return any(row.text(defect_column) for row in rows)


def _from_table(records: list[Record], path: Path) -> list[tuple[Record, list[Row]]]:
    named: defaultdict[str, set[int]] = defaultdict(set)
    unpadded: defaultdict[str, set[int]] = defaultdict(set)
    for number, record in enumerate(records):
        source = Path(record.source)
        tails = ("/".join(source.parts[start:]) for start in range(len(source.parts)))
        for name in {record.part, source.as_posix(), *tails}:
            named[name.casefold()].add(number)
        if record.part.isdecimal():  # a spreadsheet drops leading zeros
            unpadded[record.part.lstrip("0")].add(number)
    rows: defaultdict[int, list[Row]] = defaultdict(list)
    for row in read_rows(path, ["part"]):
        name = row.text("source") or row.text("part")
        matches = named.get(name.replace("\\", "/").casefold()) or unpadded[name.lstrip("0")]
        if len(matches) != 1:
            advice = f"{len(matches)} parts are named {name!r}. Give its path in a column named source"
            raise row.error(advice if matches else f"the results have no part {name!r}")
        rows[min(matches)].append(row)
    return [(records[number], own) for number, own in rows.items()]


def _from_truth_files(records: list[Record], inspections: Inspections) -> Iterator[tuple[Record, list[Row]]]:
    for record in records:
        columns = inspections[record.inspection].truth_columns
        if columns and (path := truth_file(Part((Path(record.location or record.source),)))):
            yield record, list(read_rows(path, columns))


def match_labels(records: list[Record], path: Path | None, inspections: Inspections) -> list[Labelled[Record]]:
    """From one table with a `part` column, or else from the truth.csv beside each part."""
    labelled = [
        Labelled(record, rows, _is_bad(record, rows, inspections[record.inspection].defect_column))
        for record, rows in (_from_table(records, path) if path else _from_truth_files(records, inspections))
    ]
    if not labelled:
        raise InputError("No part has labels. Give --labels, a table with the columns part and verdict.")
    return labelled
