"""Limits for butt welds, as data that a recipe can replace. They follow ISO 5817, and claim no conformity to it."""

from typing import Literal, get_args

from pydantic import Field

from flawline.core.settings import Settings

Kind = Literal["excess_metal", "undercut", "misalignment", "toe_angle", "underfill"]
Level = Literal["B", "C", "D"]
LEVELS: tuple[Level, ...] = get_args(Level)
THIN_MM = 3.0


class Limit(Settings):
    """base + per_width × the weld's width + per_thickness × the plate's, up to at_most.

    It is the most allowed, in mm; for toe_angle the least, in degrees.
    """

    kind: Kind
    base: float = Field(0.0, ge=0, le=180)
    per_width: float = Field(0.0, ge=0)
    per_thickness: float = Field(0.0, ge=0)
    at_most: float | None = Field(None, ge=0)


# Each kind's (base, per_width, per_thickness, at_most), for B, C and D.
Rule = tuple[float, float, float, float | None]
THICK: dict[Kind, tuple[Rule, Rule, Rule]] = {
    "excess_metal": ((1, 0.1, 0, 5), (1, 0.15, 0, 7), (1, 0.25, 0, 10)),
    "undercut": ((0, 0, 0.05, 0.5), (0, 0, 0.1, 0.5), (0, 0, 0.2, 1)),
    "misalignment": ((0, 0, 0.1, 3), (0, 0, 0.15, 4), (0, 0, 0.25, 5)),
    "toe_angle": ((150, 0, 0, None), (110, 0, 0, None), (90, 0, 0, None)),
    "underfill": ((0, 0, 0.05, 0.5), (0, 0, 0.1, 1), (0, 0, 0.25, 2)),
}
THIN: dict[Kind, tuple[Rule, Rule, Rule]] = THICK | {
    "undercut": ((0, 0, 0, None), (0, 0, 0.1, None), (0, 0, 0.2, None)),
    "misalignment": ((0.2, 0, 0.1, None), (0.2, 0, 0.15, None), (0.2, 0, 0.25, None)),
    "underfill": ((0, 0, 0, None), (0, 0, 0.1, None), (0, 0, 0.25, None)),
}


def limits_of(level: Level, thickness_mm: float) -> list[Limit]:
    table = THICK if thickness_mm > THIN_MM else THIN
    rules = {kind: each[LEVELS.index(level)] for kind, each in table.items()}
    return [Limit(kind=kind, base=a, per_width=b, per_thickness=c, at_most=d) for kind, (a, b, c, d) in rules.items()]
