"""A user's labels, matched to the records of a run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from flawline.core.errors import InputError
from flawline.core.inspection import Inspections
from flawline.core.labels import Labelled, LabelRow, defect_in
from flawline.core.part import Part
from flawline.core.record import Record
from flawline.sources.parts import truth_file
from flawline.sources.tables.rows import Row, read_rows

GOOD, BAD = ("accept", "good", "ok", "sound", "pass"), ("reject", "bad", "nok", "defective", "fail")


def _is_bad(record: Record, rows: Sequence[LabelRow], defect_column: str | None) -> bool | None:
    """As stated; else by its defects. A blank says nothing."""
    stated = set()
    for row in rows:
        if word := row.text("verdict").lower():
            if word not in GOOD + BAD:
                raise row.error(f"verdict is {word!r}. Use one of {', '.join(GOOD + BAD)}")
            stated.add(word in BAD)
            if len(stated) > 1:
                raise row.error(f"{record.part} is labelled both good and bad")
    if not stated and defect_column:
        stated = {bool(defect_in(row, defect_column)) for row in rows if row.text(defect_column)}
    return True in stated if stated else None


def _by_name(records: Sequence[Record]) -> tuple[dict[str, set[int]], dict[str, set[int]]]:
    """The records' numbers by all that a label may call them; and by that without its leading zeros."""
    named, unpadded = defaultdict(set), defaultdict(set)
    for number, record in enumerate(records):
        source = Path(record.source)
        tails = ("/".join(source.parts[start:]) for start in range(len(source.parts)))
        for name in {record.part, record.name(), source.as_posix(), *tails}:
            named[name.casefold()].add(number)
            if name.isdecimal():  # a spreadsheet drops leading zeros
                unpadded[name.lstrip("0") or "0"].add(number)
    return named, unpadded


def _from_tables(records: Sequence[Record], paths: Sequence[Path], repeats: bool) -> dict[int, list[Row]]:
    (named, unpadded), rows = _by_name(records), defaultdict(list)
    for row in (row for path in paths for row in read_rows(path, ["part"])):
        if not (name := row.text("source") or row.text("part")):
            raise row.error("it names no part")
        plain = name.replace("\\", "/").casefold()
        # Our own tables put an apostrophe before what a spreadsheet would take for a formula.
        matches = named.get(plain) or named.get(plain.removeprefix("'")) or unpadded.get(name.lstrip("0") or "0")
        if not matches:
            raise row.error(f"the results have no part {name!r}")
        if len(matches) > 1 and not repeats:
            raise row.error(f"{len(matches)} parts are named {name!r}. Give its path in a column named source")
        for number in matches:
            rows[number].append(row)
    return rows


def _from_truth_files(records: Sequence[Record], inspections: Inspections) -> Iterator[tuple[int, list[Row]]]:
    for number, record in enumerate(records):
        columns = inspections[record.inspection].truth_columns
        if columns and (path := truth_file(Part((Path(record.location or record.source),)))):
            yield number, list(read_rows(path, columns))


def match_labels(
    records: Sequence[Record], paths: Sequence[Path], inspections: Inspections, repeats: bool = False
) -> dict[int, Labelled[Record]]:
    """By their records' numbers. From tables with a `part` column, or else from the truth.csv beside each part.

    With `repeats`, a row holds for every part of its name.
    """
    found = _from_tables(records, paths, repeats) if paths else dict(_from_truth_files(records, inspections))
    labelled = {}
    for number, rows in sorted(found.items()):
        inspection = inspections[(record := records[number]).inspection]
        # A truth.csv lists all the defects, so one without a row is a good part's.
        is_bad = _is_bad(record, rows, inspection.defect_column) if rows or not inspection.defect_column else False
        if is_bad is not None or any(row.text(column) for row in rows for column in inspection.truth_columns):
            labelled[number] = Labelled(record, rows, is_bad)
    if not labelled:
        raise InputError("No part has labels. Give --labels, a table with the columns part and verdict.")
    return labelled
