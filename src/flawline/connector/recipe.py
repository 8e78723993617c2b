"""The settings of a connector inspection. Lengths are in radii of the outer ring."""

from pydantic import Field

from flawline.core.errors import InputError
from flawline.core.recipe import Recipe

Range = tuple[float, float]
TAUGHT = "Least and most for a sound wire's {}; outside them gives review. `flawline teach` sets it."


class ConnectorRecipe(Recipe):
    wires: int = Field(5, ge=1, le=24, description="How many wires a sound part has.")
    broken_support: float = Field(
        0.2, gt=0, lt=1, description="A wire is broken where its evidence, from 0 to 1, falls below this."
    )
    review_support: float = Field(
        0.65, gt=0, lt=1, description="Evidence below this needs a look. Raising it gives more reviews."
    )
    most_blur: float = Field(0.025, gt=0, description="Blur of the edges, in ring radii, past which it gives review.")
    most_glare: float = Field(0.15, gt=0, le=1, description="Share of the bore that may be burnt out.")
    field_of_view_deg: float = Field(
        65, gt=1, lt=170, description="The endoscope's, across the picture's shorter side. It only scales the tilt."
    )
    length: Range | None = Field(None, examples=[[0.6, 1.1]], description=TAUGHT.format("length, in ring radii"))
    width: Range | None = Field(None, examples=[[0.1, 0.2]], description=TAUGHT.format("mean width, in ring radii"))
    twist_deg: Range | None = Field(None, examples=[[20, 60]], description=TAUGHT.format("turn about the bore"))
    contrast: Range | None = Field(
        None, examples=[[0.1, 0.9]], description=TAUGHT.format("brightness over the wall's, as a log ratio")
    )
    turn_mean_deg: float = Field(
        0.083, ge=-3, le=3, description="Method 'paper' only: mean turn of a wire's edge, in degrees a pixel."
    )
    turn_sd_deg: float = Field(3.026, ge=0.3, le=20, description="Method 'paper' only: spread of that turn.")
    without_brownian: bool = Field(False, description="Method 'paper' only: group all edges, for comparison.")
    save_stages: bool = Field(False, description="Also put a picture of each stage in the report.")

    def ranges(self) -> dict[str, Range]:
        named = {"length": self.length, "width": self.width, "twist_deg": self.twist_deg, "contrast": self.contrast}
        return {name: bounds for name, bounds in named.items() if bounds}

    def check(self) -> None:
        if self.broken_support > self.review_support:
            raise InputError(f"broken_support ({self.broken_support}) is above review_support ({self.review_support}).")
        for name, (least, most) in self.ranges().items():
            if least > most:
                raise InputError(f"{name} is [{least}, {most}], and must be [least, most].")
