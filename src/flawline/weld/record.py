"""The result of a weld inspection, as it is stored."""

from typing import Any, Literal

from flawline.model.record import Frozen, Record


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


class Stretch(Frozen):
    """Frames without a measured weld, under a stripe that has one at other times."""

    stripe: str
    first_frame: int
    last_frame: int
    cause: Literal["no stripe", "no weld"]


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
    rig: dict[str, Any] | None = None

    COLUMNS = ("frames", "junctions", "measured_frames", "mean_width_mm", "mean_height_mm")

    def summary(self) -> tuple[float | None, ...]:
        counts = (self.frames, len(self.junctions)) if self.frames else (None, None)
        followed = self.stripes.get(self.followed_stripe or "")
        sizes = followed.sizes if followed else {}
        means = (sizes[name].mean if name in sizes else None for name in ("width_mm", "height_mm"))
        return (*counts, followed.measured if followed else None, *means)
