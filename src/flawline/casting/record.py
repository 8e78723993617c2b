"""The result of a casting inspection, as it is stored."""

from typing import Literal

from flawline.model.record import Frozen, Record


class Sighting(Frozen):
    view: int
    x_px: float
    y_px: float
    box_px: tuple[float, float, float, float]


class Flaw(Frozen):
    """One physical flaw, with at most one sighting a view."""

    id: int
    score: float
    length_px: float
    length_mm: float | None
    sightings: list[Sighting]


class Stage(Frozen):
    """What one stage did to the candidates, counted in sightings."""

    name: str
    removed: int
    left: int


class CastingRecord(Record):
    inspection: Literal["casting"] = "casting"
    flaws: list[Flaw] = []
    undecided: list[Flaw] = []
    view_names: list[str] = []
    size_px: tuple[int, int] | None = None
    full_turn: bool | None = None
    stages: list[Stage] = []

    COLUMNS = ("views", "flaws", "undecided", "longest_flaw_px", "longest_flaw_mm")

    def summary(self) -> tuple[float | None, ...]:
        counts = (len(each) if self.view_names else None for each in (self.view_names, self.flaws, self.undecided))
        longest = max(self.flaws, key=lambda flaw: flaw.length_px, default=None)
        return (*counts, *((longest.length_px, longest.length_mm) if longest else (None, None)))
