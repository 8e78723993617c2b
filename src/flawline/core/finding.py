"""What an inspection finds, as data, and the one rule by which the verdict follows from it."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field

from flawline.core.verdict import Verdict
from flawline.core.wording import quantity

NOT_INSPECTED = "not_inspected"  # the code of the one finding that makes a record an error
SCORES = ("evidence", "support", "log ratio", "log taper", "radii", "spreads")  # units that mean nothing to a reader


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Outcome(StrEnum):
    """What a finding means for its part, the gravest first."""

    REJECT = "reject"
    REVIEW = "review"
    ALLOWED = "allowed"
    IGNORED = "ignored"

    @property
    def rank(self) -> int:
        return list(Outcome).index(self)


class Place(Frozen):
    frame: int
    """The frame or the view; 0 where a part is one picture."""
    box_px: tuple[float, float, float, float]

    @classmethod
    def around(cls, frame: int, points: Iterable[Iterable[float]], margin_px: float, size_px: tuple[int, int]) -> Self:
        """The box round some (x, y) points, as far as it lies in a picture of that width and height."""
        (x0, x1), (y0, y1) = (
            [
                round(min(max(float(edge), 0), side - 1), 1)
                for edge in (min(values) - margin_px, max(values) + margin_px)
            ]
            for values, side in zip(zip(*points, strict=True), size_px, strict=True)
        )
        return cls(frame=frame, box_px=(x0, y0, x1, y1))

    @classmethod
    def whole(cls, frame: int, size_px: tuple[int, int]) -> Self:
        return cls(frame=frame, box_px=(0, 0, size_px[0] - 1, size_px[1] - 1))


class Finding(Frozen):
    """A defect or a doubt."""

    code: str
    outcome: Outcome
    message: str
    place: Place | None = None
    value: float | None = None
    limit: float | None = None
    unit: str | None = None
    ids: list[int] = []
    """The record's flaws or wires that it is about."""
    picture: str | None = None
    """Of the place, under the output folder. Null until the pictures are written."""

    @property
    def title(self) -> str:
        return self.code.replace("_", " ").capitalize()

    def figures(self) -> tuple[str, str]:
        """Its value and its limit, in words. Either may be empty."""
        unit = None if self.unit in SCORES else self.unit
        value, limit = ("" if each is None else quantity(each, unit) for each in (self.value, self.limit))
        if self.unit not in SCORES or self.value is None:
            return value, limit
        is_minimum = self.outcome.rank <= Outcome.REVIEW.rank and self.value < (self.limit or 0)
        return f"score {value}", f"at least {limit}" if is_minimum else limit

    def measured(self, value: float | None, limit: float | None, unit: str) -> Self:
        """With the value that was found, and the limit that it was held against."""
        numbers = [None if each is None else float(each) for each in (value, limit)]
        return self.model_copy(update={"value": numbers[0], "limit": numbers[1], "unit": unit})


class Code(NamedTuple):
    """How like findings are put into one sentence. A code that a part can have only once needs none."""

    several: str = ""
    """It may hold {count}, {ids}, {frames} and {measure}, as in "{count} pores{measure}"."""
    is_minimum: bool = False
    """The value must stay above the limit."""


class Coverage(Frozen):
    share: float = Field(ge=0, le=1)
    """Of the part, what could be judged. Each inspection says how it is counted."""

    @classmethod
    def of(cls, share: float) -> Self:
        """Rounded down, so that 1 means all of it."""
        return cls(share=int(1000 * share + 1e-6) / 1000)


def doubt(code: str, message: str, place: Place | None = None) -> Finding:
    return Finding(code=code, outcome=Outcome.REVIEW, message=message, place=place)


def gravest(findings: Iterable[Finding]) -> Finding:
    return min(findings, key=lambda finding: finding.outcome.rank)


def in_order(findings: list[Finding], codes: Mapping[str, Code]) -> list[Finding]:
    """The gravest outcome first. Findings of one code stand together, and the furthest past its limit leads."""
    firsts = list(dict.fromkeys(each.code for each in findings))

    def gravity(each: Finding) -> tuple[int, int, float]:
        excess = (each.value or 0) - (each.limit or 0)
        return each.outcome.rank, firsts.index(each.code), excess if codes[each.code].is_minimum else -excess

    return sorted(findings, key=gravity)


def verdict_of(findings: list[Finding], has_limits: bool) -> Verdict:
    """A part that was held against no limits has been measured, which is less than accepted."""
    outcomes = {finding.outcome for finding in findings}
    if any(finding.code == NOT_INSPECTED for finding in findings):
        return Verdict.ERROR
    if Outcome.REJECT in outcomes:
        return Verdict.REJECT
    if Outcome.REVIEW in outcomes:
        return Verdict.REVIEW
    return Verdict.ACCEPT if has_limits else Verdict.MEASURED
