"""The result of a weld inspection, as it is stored."""

from typing import Any, Literal

from flawline.core.finding import Frozen
from flawline.core.record import Record
from flawline.weld.grading.limits import Kind, Level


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


class Imperfection(Span):
    """`value` is the worst in the stretch, and `limit` is the one that holds there."""

    kind: Kind
    value: float
    limit: float
    unit: Literal["mm", "deg"]


class Ungraded(Span):
    cause: str


class Live(Frozen):
    dropped_frames: int
    reconnections: int
    stops: list[str]
    """Why the robot was stopped, each time."""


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
    length_mm: float | None = None
    live: Live | None = None
    rig: dict[str, Any] | None = None

    COLUMNS = (
        "frames",
        "junctions",
        "measured_frames",
        "mean_width_mm",
        "mean_height_mm",
        "imperfections",
        "best_level",
    )

    def defect_kinds(self) -> list[str]:
        return sorted({each.kind for each in self.imperfections or []})

    def summary(self) -> tuple[float | str | None, ...]:
        counts = (self.frames, len(self.junctions)) if self.frames else (None, None)
        followed = self.stripes.get(self.followed_stripe or "")
        sizes = followed.sizes if followed else {}
        means = (sizes[name].mean if name in sizes else None for name in ("width_mm", "height_mm"))
        graded = (None if self.imperfections is None else len(self.imperfections), self.best_level)
        return (*counts, followed.measured if followed else None, *means, *graded)
