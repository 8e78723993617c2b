"""The settings of a casting inspection."""

from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveInt

from flawline.casting.record import Kind
from flawline.core.errors import InputError
from flawline.core.recipe import Recipe
from flawline.core.settings import Settings


class Limits(Settings):
    max_length_mm: float | None = Field(
        None, ge=0, title="Longest flaw, mm", examples=[3.0], description="A longer flaw rejects the part."
    )
    max_area_mm2: float | None = Field(
        None, gt=0, title="Largest flaw, mm²", examples=[5.0], description="A flaw of more area rejects the part."
    )
    max_porosity_percent: float | None = Field(
        None,
        gt=0,
        le=100,
        title="Most porosity, %",
        examples=[5.0],
        description="Flaws that cover more of any reference square reject it.",
    )
    max_count: int | None = Field(
        None, ge=0, title="Most flaws", examples=[4], description="More flaws than this reject it."
    )
    min_spacing_mm: float | None = Field(
        None,
        gt=0,
        title="Least spacing, mm",
        examples=[10.0],
        description="Two flaws with less metal between them reject it.",
    )

    def is_in_mm(self) -> bool:
        return bool(self.max_length_mm or self.max_area_mm2 or self.max_porosity_percent or self.min_spacing_mm)


class Zone(Limits):
    """A piece of the part, outlined in one view. Outlines of one name form one zone."""

    name: str = Field(min_length=1, max_length=100)
    polygon_px: list[tuple[float, float]] = Field(min_length=3, max_length=1000)
    view: int = Field(0, ge=0)
    size_px: tuple[PositiveInt, PositiveInt] | None = None
    """Of that view, so that the outline holds on another detector."""
    picture: Path | None = None
    """A copy of that view, by which it is found again in a part that starts at another pose."""
    ignore: bool = False


class CastingRecipe(Limits, Recipe):
    mm_per_px: float | None = Field(
        None, gt=0, examples=[0.25], description="Size of a pixel at the part, for sizes in mm. By default DICOM's."
    )
    voids: Literal["bright", "dark"] | None = Field(
        None,
        examples=["dark"],
        description="How a void shows: 'bright' where air is white, 'dark' in a negative. Unless this or DICOM says, "
        "voids are bright, and views that look like negatives give review.",
    )
    taught: Path | None = Field(
        None, examples=["recipe.npz"], description="A sound part of this type, from `flawline teach casting`."
    )
    never_allowed: list[Kind] = Field(
        ["crack"], description="Kinds of flaw that reject the part whatever the limits, unless in an ignored zone."
    )
    length_tolerance: float = Field(
        0.15,
        ge=0,
        lt=1,
        description="A flaw that would be past a limit on length, area or porosity, were it longer by this share of "
        "the limit, gives review.",
    )
    reference_square_mm: float = Field(20.0, gt=0, description="The side of the square for max_porosity_percent.")
    zones: list[Zone] = Field(
        [],
        max_length=200,
        examples=[
            {
                "name": "hub",
                "view": 0,
                "size_px": [768, 572],
                "polygon_px": [[300, 80], [460, 80], [380, 200]],
                "max_length_mm": 1.5,
            }
        ],
        description="Pieces of the part with limits of their own, or with ignore = true. A limit that a zone leaves "
        "out is the part's. With no limits at all, any flaw rejects.",
    )
    min_views: int = Field(
        3, ge=1, description="Fewest distinct views on which a part may be accepted. 1 allows a single radiograph."
    )
    min_coverage: float = Field(
        0.2, ge=0, le=1, description="Least share of the metal in view that must be seen well enough to accept it."
    )
    reject_score: float = Field(
        0.9, gt=0, lt=1, description="A track with this score is a flaw. Raising it turns rejects into reviews."
    )
    review_score: float = Field(
        0.875, gt=0, lt=1, description="A track with this score needs a look. Raising it accepts fainter indications."
    )
    block: Path | None = Field(
        None,
        examples=["block.json"],
        description="Method 'paper' only: a classifier block from `flawline train block`, in place of the shipped one.",
    )
    match_tolerance: float = Field(
        0.006,
        gt=0,
        le=0.05,
        description="Method 'paper' only: the miss allowed in two and three views, as a share of a view's longer side.",
    )

    def needs_scale(self) -> bool:
        return any(each.is_in_mm() for each in (self, *self.zones))

    def check(self) -> None:
        settings: dict[str, object] = {}
        for zone in self.zones:
            own = zone.model_dump(include={"ignore", *Limits.model_fields}, exclude_defaults=True)
            if zone.ignore and len(own) > 1:
                raise InputError(f"Zone '{zone.name}' is ignored and has limits. Give one or the other.")
            if settings.setdefault(zone.name, own) != own:
                raise InputError(f"Two outlines of zone '{zone.name}' have different limits.")
            if not (zone.picture or zone.size_px):
                raise InputError(f"Zone '{zone.name}' needs size_px, the [width, height] of the view it was drawn on.")
            if zone.picture and not zone.picture.is_file():
                raise InputError(f"The picture of zone '{zone.name}', {zone.picture}, does not exist.")
        if self.taught and self.method == "paper":
            raise InputError("Method 'paper' cannot use a taught part.")
        if self.taught:
            from flawline.casting.comparison.taught_file import load_taught

            load_taught(self.taught)
        if self.review_score > self.reject_score:
            raise InputError(f"review_score ({self.review_score}) is above reject_score ({self.reject_score}).")
        if self.block and self.method != "paper":
            raise InputError("A classifier block is used only by method 'paper'. Add --method paper.")
        if self.block:
            from flawline.casting.paper.block import load_block

            load_block(self.block)  # a wrong file should stop the run, not fail each of its parts
