"""The result of a weld inspection, as it is stored."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from pydantic import JsonValue

from flawline.core.finding import Code, Frozen, Outcome
from flawline.core.record import Measure, Record, Table
from flawline.core.verdict import Verdict
from flawline.core.wording import counted, numbered, quantity
from flawline.weld.grading.limits import Kind, Level

MAX_JUNCTIONS_IN_REASONS = 12
MAX_LISTED = 2000  # stretches of one kind, and junctions


class Junction(Frozen):
    """Another weld meets the one being followed."""

    kind: Literal["T", "+", "corner"]
    stripe: str
    """The stripe that lies across the weld being followed."""
    first_frame: int
    last_frame: int
    branches: list[str]
    """To which sides of the picture the other weld goes."""
    goes_on: bool | None
    """Whether the weld being followed does; None if the footage ends first."""
    distance_mm: float | None = None


class Stretch(Frozen):
    """Frames without a measured weld, under a stripe that has one at other times."""

    stripe: str
    first_frame: int
    last_frame: int
    cause: Literal["no stripe", "no weld"]


class Span(Frozen):
    stripe: str
    first_frame: int
    last_frame: int
    from_mm: float | None
    to_mm: float | None

    def where(self) -> str:
        frames = numbered("frame", range(self.first_frame, self.last_frame + 1))
        if self.from_mm is None or self.to_mm is None:
            return frames
        return f"{frames} ({' to '.join(f'{mm:g}' for mm in dict.fromkeys((self.from_mm, self.to_mm)))} mm)"


class Imperfection(Span):
    """`value` is the worst in the stretch, and `limit` is the one that holds there."""

    kind: Kind
    value: float
    limit: float
    unit: Literal["mm", "deg"]
    length_mm: float | None = None
    """Of one that is allowed only if it is short: how much of it lies in 100 mm of weld."""

    def particulars(self) -> str:
        return f"{self.kind.replace('_', ' ').capitalize()} of {quantity(self.value, self.unit)} in {self.where()}"


class Ungraded(Span):
    cause: str


class Resolution(Frozen):
    """What the rig could show."""

    depth_mm: float
    """The least that stands clear of the noise."""
    notch_mm: float
    """The narrowest notch whose depth shows in full."""


class Halt(Frozen):
    """A steered robot was stopped."""

    code: str
    reason: str
    frame: int
    """The one that caused it, or the last before it."""
    distance_mm: float
    x_mm: float
    y_mm: float
    file: str | None
    """The name of that frame's picture in the record's files."""


class Live(Frozen):
    dropped_frames: int
    reconnections: int
    stops: list[str]
    """Why the robot was stopped, each time."""
    halts: list[Halt] = []
    """The same, with where it was."""


class Spread(Frozen):
    mean: float
    least: float
    most: float


class StripeSummary(Frozen):
    """Counts of frames, and sizes over those that are measured."""

    seen: int
    measured: int
    predicted: int
    longest_run: int
    sizes: dict[str, Spread]

    def describe_sizes(self) -> str:
        if "width_mm" not in self.sizes:
            return f"It is {self.sizes['width_px'].mean:.1f} px wide on average. With a rig, sizes are in mm."
        if "throat_mm" in self.sizes:
            a, b, throat = (self.sizes[name] for name in ("leg_a_mm", "leg_b_mm", "throat_mm"))
            return (
                f"Its legs are {a.mean:.1f} and {b.mean:.1f} mm, "
                f"and its throat {throat.mean:.1f} mm ({throat.least:.1f} to {throat.most:.1f})."
            )
        width, height, depth = (self.sizes[name] for name in ("width_mm", "height_mm", "depth_mm"))
        size, word = (height, "high") if height.mean >= depth.mean else (depth, "deep")
        return (
            f"It is {width.mean:.1f} mm wide ({width.least:.1f} to {width.most:.1f}) "
            f"and {size.mean:.2f} mm {word} ({size.least:.2f} to {size.most:.2f})."
        )


class WeldRecord(Record):
    inspection: Literal["weld"] = "weld"
    frames: int = 0
    size_px: tuple[int, int] | None = None
    followed_stripe: str | None = None
    stripes: dict[str, StripeSummary] = {}
    junctions: list[Junction] = []
    lost: list[Stretch] = []
    imperfections: list[Imperfection] | None = None
    """None if no limits were given."""
    borderline: list[Imperfection] = []
    not_graded: list[Ungraded] = []
    best_level: Level | None = None
    resolution: Resolution | None = None
    length_mm: float | None = None
    travel_by: Literal["odometry", "texture"] | None = None
    """Where distances come from. A stated speed, or a scan's own coordinate, counts as odometry."""
    live: Live | None = None
    rig: dict[str, JsonValue] | None = None
    is_scan: bool = False
    """Its rig is then only the imagined camera by which its profiles are drawn."""

    COLUMNS = (
        "frames",
        "junctions",
        "measured_frames",
        "mean_width_mm",
        "mean_height_mm",
        "imperfections",
        "best_level",
    )
    CODES = {
        **Record.CODES,
        "excess_metal": Code("{count} stretches of excess metal{measure}."),
        "undercut": Code("{count} stretches of undercut{measure}."),
        "misalignment": Code("{count} stretches of misalignment{measure}."),
        "toe_angle": Code("{count} toe angles{measure}.", is_minimum=True),
        "underfill": Code("{count} stretches of underfill{measure}."),
        "surface_pore": Code("{count} surface pores{measure}."),
        "open_gap": Code("The joint lies open in {count} stretches, around {frames}."),
        "insufficient_throat": Code("{count} stretches of insufficient throat{measure}."),
        "asymmetry": Code("{count} stretches of asymmetry{measure}."),
        "convexity": Code("{count} stretches of convexity{measure}."),
        "neck": Code("The bead shrinks in {count} stretches, around {frames}.", is_minimum=True),
        "sharp_crest": Code("The face has a sharp crest in {count} stretches, around {frames}."),
        "narrow_notch": Code("{count} dark lines or narrow dips at a toe may be undercuts, around {frames}."),
        "unexplained": Code("{count} marks are no part of a sound weld, around {frames}."),
        "length_unknown": Code(
            "{count} imperfections, around {frames}, are allowed only if they are short. "
            "Light the plate, or give a speed."
        ),
        "porosity": Code("Pores lie close together in {count} stretches, around {frames}."),
        "spatter": Code(),
        "throat_unknown": Code(),
        "frozen": Code("{count} stretches were not graded, around {frames}: the picture is frozen."),
        "crowded": Code("{count} stretches were not graded, around {frames}: there is more than one bead."),
        "junction": Code("{count} junctions were not graded, around {frames}."),
        "weld_lost": Code("{count} stretches were not graded, around {frames}: no weld was measured."),
        "profile_hidden": Code(
            "{count} stretches were not graded, around {frames}: some of the bead or plate was hidden."
        ),
        "frames_dropped": Code(
            "{count} stretches were not graded, around {frames}: frames were dropped, or too far apart."
        ),
        "rig_too_coarse": Code(),
        "other_joint": Code(),
        "nothing_graded": Code(),
        "no_stripe": Code(),
        "no_weld": Code(),
        "cut_short": Code(),
    }

    def has_limits(self) -> bool:
        return self.imperfections is not None

    def overview(self) -> list[str]:
        sentences, frames = [], counted(self.frames, "frame")
        if self.verdict == Verdict.ACCEPT:
            limits = "the recipe's limits" if self.recipe["limits"] else f"level {self.recipe['level']}"
            sentences.append(f"It meets {limits} in all {frames}.")
            if not self.recipe["level"]:
                sentences.append("No level was given, so no other size was graded.")
        codes = {each.code for each in self.findings}
        if allowed := Counter(each.code for each in self.findings if each.outcome == Outcome.ALLOWED):
            kinds = (code.replace("_", " ") + f" in {count:,} places" * (count > 1) for code, count in allowed.items())
            sentences.append(f"These were found and are allowed: {', '.join(kinds)}.")
        if self.best_level:
            graded = "the graded part" if self.not_graded or "cut_short" in codes else "it"
            sentences.append(f"The best level that {graded} meets is {self.best_level}.")
        if self.resolution:
            depth_mm, notch_mm = self.resolution.depth_mm, self.resolution.notch_mm
            sentences.append(f"The rig resolves depths from {depth_mm:g} mm, and notches from {notch_mm:g} mm wide.")
        if (
            self.followed_stripe
            and self.stripes[self.followed_stripe].measured
            and not codes & {"no_weld", "other_joint"}
        ):
            stripe = self.stripes[self.followed_stripe]
            measured = (
                f"A weld was measured under the {self.followed_stripe} stripe in {stripe.measured:,} of {frames}."
            )
            sentences += [measured, stripe.describe_sizes()]
        met = self.junctions[:MAX_JUNCTIONS_IN_REASONS]
        return sentences + [
            f"A {each.kind} junction was met in frames {each.first_frame}–{each.last_frame}." for each in met
        ]

    def frame_count(self) -> int:
        return self.frames

    def lead_picture(self) -> str | None:
        return super().lead_picture() or self.files.get("still")

    def ungraded(self) -> list[Ungraded]:
        """Also where grading never began."""
        if self.not_graded or not self.coverage or self.coverage.share:
            return self.not_graded
        span = Span(stripe="", first_frame=0, last_frame=self.frames - 1, from_mm=None, to_mm=None)
        return [Ungraded(**dict(span), cause="nothing was graded")]

    def measures(self) -> dict[str, Measure]:
        """The weld's mean sizes, and the worst of each kind of imperfection that it has."""
        followed = self.stripes.get(self.followed_stripe or "")
        sizes = followed.sizes if followed else {}
        names = ("leg_a_mm", "leg_b_mm", "throat_mm") if "throat_mm" in sizes else ("width_mm", "height_mm")
        measures = {f"mean_{name}": Measure(sizes[name].mean) for name in names if name in sizes}
        for each in sorted(self.borderline + (self.imperfections or []), key=lambda each: abs(each.value - each.limit)):
            tolerance = 180 - each.limit if each.unit == "deg" else each.limit
            measures[f"worst_{each.kind}_{each.unit}"] = Measure(each.value, tolerance or None)
        return measures

    def tables(self) -> dict[str, Table]:
        def numbered_rows(noun: str, texts: Iterable[str]) -> Table:
            return {f"{noun} {number}": text for number, text in enumerate(texts, 1)}

        def against_limit(each: Imperfection) -> str:
            return f"{each.particulars()}; the limit is {quantity(each.limit, each.unit)}"

        def frames(each: Stretch | Junction) -> str:
            return numbered("frame", range(each.first_frame, each.last_frame + 1))

        graded = {
            "Imperfections": numbered_rows("Imperfection", map(against_limit, self.imperfections or [])),
            "Not sure": numbered_rows("Indication", map(against_limit, self.borderline)),
            "Not graded": numbered_rows("Stretch", (f"{each.where()}: {each.cause}" for each in self.not_graded)),
        }
        return {
            **(graded if self.format == 1 else {}),  # from format 2 on they are findings
            "Junctions": numbered_rows("Junction", (f"{each.kind}, in {frames(each)}" for each in self.junctions)),
            "Not measured": numbered_rows("Stretch", (f"{frames(each)}: {each.cause}" for each in self.lost)),
            "Stops": numbered_rows("Stop", self.live.stops if self.live else []),
            "Technique": self.model_dump(mode="json", include=set() if self.is_scan else {"size_px", "rig"}),
        }

    def defect_kinds(self) -> list[str]:
        return sorted({each.kind for each in self.imperfections or []})

    def summary(self) -> tuple[float | str | None, ...]:
        counts = (self.frames, len(self.junctions)) if self.frames else (None, None)
        followed = self.stripes.get(self.followed_stripe or "")
        sizes = followed.sizes if followed else {}
        means = (sizes[name].mean if name in sizes else None for name in ("width_mm", "height_mm"))
        graded = (None if self.imperfections is None else len(self.imperfections), self.best_level)
        return (*counts, followed.measured if followed else None, *means, *graded)
