"""The result of a connector inspection, as it is stored."""

from statistics import fmean
from typing import Any, Literal

from flawline.core.finding import Code, Coverage, Frozen, Outcome
from flawline.core.record import Mark, Measure, Record, Table
from flawline.core.verdict import Verdict

State = Literal["intact", "broken", "displaced"]
Defect = Literal[
    "wire_lacking", "wire_broken", "wire_extra", "wire_displaced", "foreign_matter", "ring_damaged", "deviation"
]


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
    coverage: float | None = None
    """The share of the bore's depth to which it was followed."""
    reaches_floor: bool | None = None
    """Whether its end shows on the floor."""
    shape: dict[str, float]
    """Length, width, twist and contrast with the lens's offset taken out, as a recipe bounds them."""
    margins: dict[str, float]
    """To each limit, in its own unit; below 0 is past it."""
    skeleton_px: list[tuple[float, float]]
    contour_px: list[tuple[float, float]]

    def particulars(self) -> str:
        depth = "" if self.coverage is None else f"; followed to {self.coverage:.0%} of the bore's depth"
        return f"{self.state}, at {round(self.angle_deg) % 360}°{depth}"

    def outcome(self) -> Outcome | None:
        """None for a sound wire."""
        if self.state != "intact":
            return Outcome.REJECT
        return Outcome.REVIEW if min(self.margins.values(), default=0) < 0 else None


class Gauges(Frozen):
    """Lengths are None without `ring_mm`, and whatever could not be measured is."""

    wire_diameters_mm: list[float] | None = None
    spacings_deg: list[float] = []
    """From each wire to the next."""
    twist_deg: float | None = None
    """From a wire's seat on the ring to its foot on the floor, clockwise."""
    roundness_mm: float | None = None
    """The ring's greatest radius less its least."""
    clear_bore_mm: float | None = None


class Measured(Frozen):
    """What is measured of one socket."""

    defects: list[Defect] = []
    ring: Ring | None = None
    inner_ring: Ring | None = None
    alignment: Alignment = Alignment()
    wires: list[Wire] = []
    gauges: Gauges = Gauges()
    deviation: float | None = None
    """The most by which it differs from the taught parts, in their own spread."""


class SocketRecord(Measured):
    verdict: Verdict
    coverage: Coverage
    box_px: tuple[float, float, float, float]


class ConnectorRecord(Measured, Record):
    """With several sockets, what is measured is the worst one's."""

    inspection: Literal["connector"] = "connector"
    sockets: list[SocketRecord] = []
    """In rows from the top left, where the picture shows several."""

    COLUMNS = (
        *("wires", "defects", "centring", "tilt_deg", "blur", "sockets", "deviation"),
        *("wire_diameter_mm", "twist_deg", "roundness_mm", "clear_bore_mm"),
    )
    CODES = {
        **Record.CODES,
        "wire_lacking": Code(is_minimum=True),
        "wire_extra": Code(),
        "wire_broken": Code("{count} wires are broken: wires {ids}.", is_minimum=True),
        "wire_displaced": Code("Wires are bent across the bore in {count} places."),
        "wires_touch": Code(is_minimum=True),
        "foreign_matter": Code("Something that does not belong shows in {count} places."),
        "ring_damaged": Code("The ring looks dented, burred or broken in {count} places."),
        "deviation": Code("It differs from the taught parts in {count} places."),
        "gauge": Code(),
        "uneven_spacing": Code(),
        "ring_not_round": Code(),
        "discoloured": Code(),
        "dark_line": Code(),
        "socket_count": Code(),
        "wire_faint": Code(
            "{count} wires are faint in one place, and may be broken there: wires {ids}.", is_minimum=True
        ),
        "wire_unseen": Code("{count} wires cannot be followed far enough down the bore: wires {ids}.", is_minimum=True),
        "wire_odd": Code(),
        "wire_out_of_range": Code("{count} wires are outside their taught ranges: wires {ids}."),
        "wire_uncertain": Code("{count} marks on the ring may or may not be wires."),
        "wire_maybe_displaced": Code("Wires may be bent across the bore in {count} places."),
        "stray_wire": Code(),
        "glare": Code(),
        "blur": Code(),
        "no_ring": Code(),
        "ring_out_of_view": Code(),
        "ring_too_small": Code(),
        "no_floor": Code(),
        "no_wires": Code(),
    }

    def each_socket(self) -> list[Measured]:
        return [*self.sockets] or [self]

    def sentences(self) -> list[str]:
        if self.sockets:  # each names its socket, whose wires count from 1
            return [each.message for each in self.findings if each.outcome in (Outcome.REJECT, Outcome.REVIEW)]
        return super().sentences()

    def overview(self) -> list[str]:
        if self.verdict != Verdict.ACCEPT:
            return []
        wires = [wire for socket in self.each_socket() for wire in socket.wires]
        where = f" of the {len(self.sockets)} sockets" if self.sockets else ""
        depth = min((wire.coverage or 0 for wire in wires), default=0)
        whole = f"All {len(wires)} wires{where} are whole as far as they were seen"
        if len(wires) == 1:
            whole = "The wire is whole as far as it was seen"
        return [f"{whole}: {depth:.0%} of the bore's depth or more."]

    def marks(self) -> list[Mark]:
        wires = [
            Mark(frame=0, style=wire.outcome() or "sound", outline_px=wire.contour_px, label=str(number))
            for socket in self.each_socket()
            for number, wire in enumerate(socket.wires, 1)
        ]
        return wires + super().marks()

    def measures(self) -> dict[str, Measure]:
        def within(value: float | None, key: str) -> Measure | None:
            limits: Any = self.recipe.get(key)
            tolerance = limits[1] - limits[0] if isinstance(limits, list) else limits
            return None if value is None else Measure(value, tolerance)

        gauges = self.gauges
        diameter = fmean(gauges.wire_diameters_mm) if gauges.wire_diameters_mm else None
        measures = {
            "wire_diameter_mm": within(diameter, "wire_diameter_limits_mm"),
            "widest_spacing_deg": within(max(gauges.spacings_deg, default=None), "spacing_limits_deg"),
            "twist_deg": within(gauges.twist_deg and abs(gauges.twist_deg), "twist_limits_deg"),
            "roundness_mm": within(gauges.roundness_mm, "roundness_limit_mm"),
            "clear_bore_mm": within(gauges.clear_bore_mm, "clear_bore_limits_mm"),
        }
        return {name: measure for name, measure in measures.items() if measure}

    def lead_picture(self) -> str | None:
        return self.files.get("overlay") or self.files.get("picture")

    def tables(self) -> dict[str, Table]:
        tables = {}
        for number, socket in enumerate(self.each_socket(), 1):
            diameters = socket.gauges.wire_diameters_mm
            tables[f"Wires of socket {number}" if self.sockets else "Wires"] = Table(
                (f"Wire {n + 1}", wire.particulars() + (f"; {diameters[n]:.3f} mm thick" if diameters else ""))
                for n, wire in enumerate(socket.wires)
            )
        return tables

    def defect_kinds(self) -> list[str]:
        return super().defect_kinds() if self.findings else list(self.defects)

    def summary(self) -> tuple[float | str | None, ...]:
        placed, gauges = self.alignment, self.gauges
        diameters = gauges.wire_diameters_mm
        return (
            *(len(self.wires) if self.ring else None, " ".join(self.defects)),
            *(placed.centring, placed.tilt_deg, placed.blur, len(self.sockets) or int(bool(self.ring)), self.deviation),
            round(sum(diameters) / len(diameters), 4) if diameters else None,
            *(gauges.twist_deg, gauges.roundness_mm, gauges.clear_bore_mm),
        )
