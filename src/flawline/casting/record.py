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

    def summary(self) -> dict[str, float | None]:
        read = bool(self.view_names)
        return {
            "views": len(self.view_names) if read else None,
            "flaws": len(self.flaws) if read else None,
            "undecided": len(self.undecided) if read else None,
            "longest_flaw_px": max((flaw.length_px for flaw in self.flaws), default=None),
            "longest_flaw_mm": max((flaw.length_mm for flaw in self.flaws if flaw.length_mm), default=None),
        }
