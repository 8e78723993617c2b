"""The result of a connector inspection, as it is stored."""

from typing import Literal

from flawline.core.record import Frozen, Record

State = Literal["intact", "broken", "displaced"]
Defect = Literal["wire_lacking", "wire_broken", "wire_extra", "wire_displaced"]


class Ring(Frozen):
    x_px: float
    y_px: float
    radius_px: float


class Alignment(Frozen):
    """How well the endoscope is placed. None where it could not be told."""

    centring: float | None = None
    """The lens's distance from the bore's axis, in ring radii."""
    centring_towards_deg: float | None = None
    tilt_deg: float | None = None
    tilt_towards_deg: float | None = None
    blur: float | None = None
    """Of the edges, in ring radii: lower is better focus."""
    glare: float | None = None


class Wire(Frozen):
    state: State
    angle_deg: float
    length_px: float
    width_px: float
    curvature_deg_per_px: float
    unsupported_px: float
    support: float | None
    shape: dict[str, float]
    """Length, width, twist and contrast with the lens's offset taken out, as a recipe bounds them."""
    margins: dict[str, float]
    """To each limit, in its own unit; below 0 is past it."""
    skeleton_px: list[tuple[float, float]]
    contour_px: list[tuple[float, float]]


class ConnectorRecord(Record):
    inspection: Literal["connector"] = "connector"
    defects: list[Defect] = []
    ring: Ring | None = None
    inner_ring: Ring | None = None
    alignment: Alignment = Alignment()
    wires: list[Wire] = []

    COLUMNS = ("wires", "defects", "centring", "tilt_deg", "blur")

    def defect_kinds(self) -> list[str]:
        return list(self.defects)

    def summary(self) -> tuple[float | str | None, ...]:
        placed = self.alignment
        return (
            len(self.wires) if self.ring else None,
            " ".join(self.defects),
            placed.centring,
            placed.tilt_deg,
            placed.blur,
        )
