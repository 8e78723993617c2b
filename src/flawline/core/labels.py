"""What an inspection is given to score itself by, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from flawline.core.errors import InputError
from flawline.core.record import Record

NO_DEFECT = ("none", "no", "no defect", "no defects", "nil", "nothing", "ok", "good", "sound", "pass", "accept")
UNKNOWN = ("-", "–", "?", "n/a", "na", "#n/a", "unknown")


class LabelRow(Protocol):
    """One row of a user's table. A cell that is not what is asked for raises an InputError that names it."""

    @property
    def cells(self) -> Mapping[str, str]: ...

    def text(self, name: str) -> str: ...

    def number(self, name: str) -> float: ...

    def optional(self, name: str) -> float | None: ...

    def whole(self, name: str) -> int: ...

    def error(self, cause: str) -> InputError: ...


@dataclass(frozen=True)
class Labelled[OwnRecord: Record]:
    record: OwnRecord
    rows: Sequence[LabelRow]
    is_bad: bool | None
    """None if the labels do not say."""


def defect_in(row: LabelRow, column: str) -> str:
    """What a cell says is wrong. Empty if it is blank, or says that nothing is."""
    if (text := row.text(column).lower()) in UNKNOWN:
        raise row.error(f"{column} is {text!r}. Write none for a good part, and leave it blank if that is not known")
    return "" if text in NO_DEFECT else text


class KnownFlaw(NamedTuple):
    """One physical flaw of the labels."""

    size_mm: float | None
    size_px: float | None
    is_found: bool


class Miss(NamedTuple):
    """Where a record and its labels disagree."""

    kind: str
    """In the plural, as a heading."""
    caption: str
    picture: str | None
    """Under the folder of the results."""
    box: tuple[float, float, float, float] | None = None
    """To be marked in it, in shares of its width and its height."""


@dataclass(frozen=True)
class Scores:
    figures: dict[str, float] = field(default_factory=dict)
    """Counts are integers, and a figure that the labels cannot give is left out."""
    notes: list[str] = field(default_factory=list)
    flaws: list[KnownFlaw] = field(default_factory=list)
    misses: list[Miss] = field(default_factory=list)

    def __add__(self, other: Scores) -> Scores:
        return Scores(
            self.figures | other.figures, self.notes + other.notes, self.flaws + other.flaws, self.misses + other.misses
        )
