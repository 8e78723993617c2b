"""The settings of a weld inspection."""

from pathlib import Path

from pydantic import Field

from flawline.model.errors import InputError
from flawline.model.recipe import Recipe
from flawline.weld.rig import Colour, Rig


class WeldRecipe(Recipe):
    rig: Path | None = Field(
        None, examples=["rig.toml"], description="The file from `flawline calibrate`. With it, sizes are in mm."
    )
    colour: Colour | None = Field(
        None, examples=["red"], description="The laser's colour. By default the rig's, or else found from the frames."
    )
    min_width_mm: float | None = Field(
        None,
        gt=0,
        examples=[4.0],
        description="Anything narrower is not the weld. Needs a rig. Set it for beads under 9 mm, which can "
        "otherwise be taken for spatter.",
    )
    max_width_mm: float | None = Field(
        None, gt=0, examples=[40.0], description="Anything wider is not the weld. Needs a rig."
    )
    hold_s: float = Field(
        0.5, ge=0, le=10, description="How long a weld that cannot be seen is still reported, as predicted."
    )
    lag_frames: int = Field(
        10, ge=0, le=100, description="Later frames that help to decide each frame of a recording. Tracker uses none."
    )
    each_frame_alone: bool = Field(False, description="No temporal model: for unrelated pictures, or comparison.")
    frames_per_s: float | None = Field(
        None, gt=0, examples=[20.0], description="Gives time_s to frames that have no timestamps, as in a folder."
    )
    speed_mm_s: float | None = Field(
        None, gt=0, examples=[30.0], description="Speed of travel, which puts the surface's length in mm, not frames."
    )
    save_stripes: bool = Field(False, description="Also write each stripe's centre at every column or row.")
    full_video: bool = Field(False, description="Write the overlay video of every frame, and not excerpts.")

    def check(self) -> None:
        if (self.min_width_mm or 0) >= (self.max_width_mm or float("inf")):
            raise InputError(f"min_width_mm ({self.min_width_mm}) is not below max_width_mm ({self.max_width_mm}).")
        if self.rig:
            Rig.load(self.rig)  # a wrong file should stop the run, not fail each of its parts
