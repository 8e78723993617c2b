"""The result of a connector inspection, as it is stored."""

from typing import Literal

from flawline.core.finding import Code, Frozen, Outcome
from flawline.core.record import Mark, Record
from flawline.core.verdict import Verdict
from flawline.core.wording import counted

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

    def outcome(self) -> Outcome | None:
        """None for a sound wire."""
        if self.state != "intact":
            return Outcome.REJECT
        return Outcome.REVIEW if min(self.margins.values(), default=0) < 0 else None


class ConnectorRecord(Record):
    inspection: Literal["connector"] = "connector"
    defects: list[Defect] = []
    ring: Ring | None = None
    inner_ring: Ring | None = None
    alignment: Alignment = Alignment()
    wires: list[Wire] = []

    COLUMNS = ("wires", "defects", "centring", "tilt_deg", "blur")
    CODES = {
        **Record.CODES,
        "wire_lacking": Code(),
        "wire_extra": Code(),
        "wire_broken": Code("{count} wires are broken: wires {ids}."),
        "wire_displaced": Code("{count} wires are bent across the bore: wires {ids}."),
        "wire_faint": Code("{count} wires are faint in one place, and may be broken there: wires {ids}."),
        "wire_out_of_range": Code("{count} wires are outside their taught ranges: wires {ids}."),
        "wire_uncertain": Code("{count} marks on the ring may or may not be wires."),
        "wire_maybe_displaced": Code(),
        "stray_wire": Code(),
        "glare": Code(),
        "blur": Code(),
        "no_ring": Code(),
        "ring_out_of_view": Code(),
        "ring_too_small": Code(),
        "no_floor": Code(),
    }

    def overview(self) -> list[str]:
        whole = f"All {counted(len(self.wires), 'wire')} run whole from the ring to the floor."
        return [whole] if self.verdict == Verdict.ACCEPT else []

    def marks(self) -> list[Mark]:
        wires = [
            Mark(frame=0, style=wire.outcome() or "sound", outline_px=wire.contour_px, label=str(number))
            for number, wire in enumerate(self.wires, 1)
        ]
        return wires + super().marks()

    def lead_picture(self) -> str | None:
        return self.files.get("overlay") or self.files.get("picture")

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
