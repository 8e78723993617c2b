"""The settings of a connector inspection. A length without a unit in its name is in radii of the outer ring."""

from pathlib import Path

from pydantic import Field

from flawline.core.errors import InputError
from flawline.core.recipe import Recipe

Range = tuple[float, float]
TAUGHT = "Least and most for a sound wire's {}; outside them gives review. `flawline teach` sets it."
GAUGE = "Least and most {}; outside them the part is rejected."
IN_MM = ("wire_diameter_limits_mm", "roundness_limit_mm", "clear_bore_limits_mm")


class ConnectorRecipe(Recipe):
    wires: int = Field(5, ge=1, le=24, description="How many wires a sound part has.")
    sockets: int | None = Field(
        None, ge=1, examples=[4], description="How many sockets a picture shows. Another count gives review."
    )
    ring_mm: float | None = Field(
        None,
        gt=0,
        le=1000,
        examples=[1.1],
        description="The mean of the ring's inner and outer diameters. It gives the gauges in mm.",
    )
    wire_diameter_limits_mm: Range | None = Field(
        None, examples=[[0.1, 0.14]], description=GAUGE.format("diameter of each wire")
    )
    spacing_limits_deg: Range | None = Field(
        None, examples=[[64, 80]], description=GAUGE.format("angle from each wire to the next")
    )
    twist_limits_deg: Range | None = Field(
        None, examples=[[50, 100]], description=GAUGE.format("twist from the ring to the floor, either way round")
    )
    clear_bore_limits_mm: Range | None = Field(
        None, examples=[[0.45, 0.65]], description=GAUGE.format("diameter that the wires leave free for a pin")
    )
    roundness_limit_mm: float | None = Field(
        None,
        gt=0,
        examples=[0.04],
        description="Most by which the ring's radius may vary; past it the part is rejected.",
    )
    min_coverage: float = Field(
        0.1, ge=0, le=1, description="A wire followed to less than this share of the bore's depth gives review."
    )
    taught: Path | None = Field(
        None, examples=["recipe.npz"], description="Good parts of this type, from `flawline teach connector`."
    )
    review_deviation: float = Field(
        1.8,
        gt=0,
        description="What differs more from the taught parts, in their spread, gives review. `flawline teach` sets it.",
    )
    reject_deviation: float = Field(
        3.6, gt=0, description="What differs by more is rejected. `flawline teach` sets it."
    )
    broken_support: float = Field(
        0.2, gt=0, lt=1, description="A wire is broken where its evidence, from 0 to 1, falls below this."
    )
    review_support: float = Field(
        0.65, gt=0, lt=1, description="Evidence below this needs a look. Raising it gives more reviews."
    )
    most_blur: float = Field(0.032, gt=0, description="Blur of the edges, in ring radii, past which it gives review.")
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
        if self.review_deviation > self.reject_deviation:
            raise InputError(
                f"review_deviation ({self.review_deviation}) is above reject_deviation ({self.reject_deviation})."
            )
        for name, value in self:
            if isinstance(value, tuple) and value[0] > value[1]:
                raise InputError(f"{name} is {list(value)}, and must be [least, most].")
            if name in IN_MM and value and not self.ring_mm:
                raise InputError(f"{name} needs ring_mm, the ring's diameter.")
        if self.twist_limits_deg and self.twist_limits_deg[0] < 0:
            raise InputError("twist_limits_deg holds for either hand, and must not be negative.")
        if self.taught and self.method != "paper":
            from flawline.connector.comparison.taught import load_taught

            load_taught(self.taught)
