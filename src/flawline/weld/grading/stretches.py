"""A stretch of weld with something to say about it, and a list of them that cannot grow without bound."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from flawline.arrays import Array
from flawline.core.finding import Outcome
from flawline.weld.record import MAX_LISTED
from flawline.weld.surface.section import Cut

BRIDGED = 4  # frames that do not part two stretches of one kind


class Stretch(NamedTuple):
    code: str
    outcome: Outcome
    first_frame: int
    last_frame: int
    from_mm: float
    to_mm: float
    """Both are NaN without distances."""
    frame: int
    """The worst."""
    points_px: Array
    """(points, 2): what to mark in that frame; NaN for all of it."""
    margin_px: float = 0.0
    value: float | None = None
    limit: float | None = None
    rule: Literal["size", "length", "none"] = "none"
    """What it was held against: its limit, or the rule for short imperfections."""
    length_mm: float | None = None
    """For that rule: how much of it lies in the worst 100 mm, and how much may."""
    longest_mm: float | None = None
    remark: str = ""
    cut: Cut | None = None
    """Through its worst frame."""

    def severity(self) -> tuple[int, float]:
        return -self.outcome.rank, abs((self.value or 0) - (self.limit or 0))


class Stretches:
    """Past MAX_LISTED of one code and outcome, the rest join the last, so that the worst is never lost."""

    def __init__(self) -> None:
        self._alike: dict[tuple[str, Outcome, str, str], list[Stretch]] = {}

    def add(self, new: Stretch, bridged: int = -1) -> None:
        """It joins the last of its kind if no more than `bridged` frames lie between them."""
        alike = self._alike.setdefault((new.code, new.outcome, new.rule, new.remark), [])
        if alike and (len(alike) >= MAX_LISTED or 0 <= new.first_frame - alike[-1].last_frame - 1 <= bridged):
            last = alike.pop()
            new = max(last, new, key=Stretch.severity)._replace(
                first_frame=last.first_frame, from_mm=last.from_mm, last_frame=new.last_frame, to_mm=new.to_mm
            )
        alike.append(new)

    def __iter__(self) -> Iterator[Stretch]:
        return iter(
            sorted((each for alike in self._alike.values() for each in alike), key=lambda each: each.first_frame)
        )
