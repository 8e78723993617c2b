"""The settings of a casting inspection."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from flawline.model.errors import InputError
from flawline.model.recipe import Recipe


class CastingRecipe(Recipe):
    mm_per_px: float | None = Field(
        None, gt=0, examples=[0.25], description="Size of a pixel at the part, to give flaws' lengths in mm."
    )
    voids: Literal["bright", "dark"] | None = Field(
        None,
        examples=["dark"],
        description="How a void shows: 'bright' where air is white, 'dark' in a negative. Unless it is set, voids "
        "are bright, and views that look like negatives give review.",
    )
    min_views: int = Field(
        3, ge=1, description="Fewest distinct views on which a part may be accepted. 1 allows a single radiograph."
    )
    reject_score: float = Field(
        0.94, gt=0, lt=1, description="A track with this score is a flaw. Raising it turns rejects into reviews."
    )
    review_score: float = Field(
        0.88, gt=0, lt=1, description="A track with this score needs a look. Raising it accepts fainter indications."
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

    def check(self) -> None:
        if self.review_score > self.reject_score:
            raise InputError(f"review_score ({self.review_score}) is above reject_score ({self.reject_score}).")
        if self.block and self.method != "paper":
            raise InputError("A classifier block is used only by method 'paper'. Add --method paper.")
        if self.block:
            from flawline.casting.paper.block import load_block

            load_block(self.block)  # a wrong file should stop the run, not fail each of its parts
