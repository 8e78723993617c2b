"""A user's labels, matched to the records of a run."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from flawline.core.errors import InputError
from flawline.core.record import Record
from flawline.sources.parts import Part
from flawline.sources.tables.rows import Row, read_rows

GOOD, BAD = ("accept", "good", "ok", "sound", "pass"), ("reject", "bad", "nok", "defective", "fail")
TRUTH_COLUMNS = {"casting": ("view",), "weld": ("frame",)}


@dataclass(frozen=True)
class Labelled:
    record: Record
    rows: list[Row]

    @property
    def is_bad(self) -> bool | None:
        """As stated; else a casting is bad if it has a box, and a connector if it has a defect."""
        stated = {}
        for row in self.rows:
            if word := row.text("verdict").lower():
                if word not in GOOD + BAD:
                    raise row.error(f"verdict is {word!r}. Use one of {', '.join(GOOD + BAD)}")
                stated[word in BAD] = row
                if len(stated) > 1:
                    raise row.error(f"{self.record.part} is labelled both good and bad")
        if stated:
            return True in stated
        column = {"casting": "view", "connector": "defects"}.get(self.record.inspection)
        if column is None or not all(column in row.cells for row in self.rows):
            return None
        return any(row.text(column) for row in self.rows)


def _from_table(records: list[Record], path: Path) -> list[Labelled]:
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
    return [Labelled(records[number], own) for number, own in rows.items()]


def match_labels(records: list[Record], path: Path | None) -> list[Labelled]:
    """From one table with a `part` column, or else from the truth.csv beside each part."""
    if path:
        labelled = _from_table(records, path)
    else:
        files = [
            (each, Part((Path(each.location or each.source),)).truth_file())
            for each in records
            if each.inspection in TRUTH_COLUMNS
        ]
        labelled = [
            Labelled(each, list(read_rows(file, TRUTH_COLUMNS[each.inspection]))) for each, file in files if file
        ]
    if not labelled:
        raise InputError("No part has labels. Give --labels, a table with the columns part and verdict.")
    return labelled
