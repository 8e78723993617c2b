"""The result of a casting inspection, as it is stored."""

from typing import Literal, get_args

from flawline.core.record import Frozen, Record

Kind = Literal["pore", "cluster", "shrinkage", "crack", "notch", "inclusion"]
KINDS: tuple[Kind, ...] = get_args(Kind)


class Sighting(Frozen):
    view: int
    x_px: float
    y_px: float
    box_px: tuple[float, float, float, float]
    filled: bool = False
    """It was too weak to be found here, and is placed from the views before and after."""


class Flaw(Frozen):
    """One physical flaw, with at most one sighting a view."""

    id: int
    score: float
    """The confidence that it is a flaw, from 0 to 1."""
    kind: Kind | None = None
    length_px: float
    length_mm: float | None
    contrast: float = 0.0
    """Against its surroundings, as a share of the grey range; below 0 where it is denser."""
    contrast_to_noise: float = 0.0
    zones: list[str] = []
    """Those it lies in or, where that is unsure, may lie in."""
    outcome: Literal["past a limit", "near a limit", "allowed", "ignored"] = "past a limit"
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
    mm_per_px: float | None = None
    full_turn: bool | None = None
    stages: list[Stage] = []

    COLUMNS = ("views", "flaws", "undecided", "longest_flaw_px", "longest_flaw_mm")

    def defect_kinds(self) -> list[str]:
        return sorted({flaw.kind or "flaw" for flaw in self.flaws if flaw.outcome == "past a limit"})

    def summary(self) -> tuple[float | None, ...]:
        counts = (len(each) if self.view_names else None for each in (self.view_names, self.flaws, self.undecided))
        longest = max(self.flaws, key=lambda flaw: flaw.length_px, default=None)
        return (*counts, *((longest.length_px, longest.length_mm) if longest else (None, None)))
