"""How the casting inspection describes itself to the command, batches, reports and the station."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from flawline import casting
from flawline.core.errors import InputError
from flawline.core.inspection import Inspected, Inspection, Page
from flawline.core.part import Part, PartForm

if TYPE_CHECKING:
    from flawline.casting import CastingRecipe, CastingRecord
    from flawline.core.context import Context
    from flawline.core.labels import Labelled, Scores
    from flawline.core.settings import Settings


class CastingInspection(Inspection["CastingRecipe", "CastingRecord"]):
    name = "casting"
    summary = "Find flaws in a casting's X-ray sequence."
    source_help = "A folder of views, a multi-frame file, a video, image files, or a folder of such parts."
    form = PartForm.VIEWS
    truth_columns = ("view",)
    defect_column = "view"

    @property
    def recipe(self) -> type[CastingRecipe]:
        return casting.CastingRecipe

    @property
    def record(self) -> type[CastingRecord]:
        return casting.CastingRecord

    def inspect(self, part: Part, recipe: CastingRecipe, context: Context) -> Inspected:
        from flawline.casting.api import inspect_part

        return inspect_part(part, recipe, context)

    def score(self, parts: Sequence[Labelled[CastingRecord]], results: Path) -> Scores:
        from flawline.casting.evaluate import score

        return score(parts)

    def page(self) -> Page:
        from flawline.casting.report.pictures import CROPS, cropped_sightings

        values = {"max_crops": CROPS, "cropped_sightings": cropped_sightings}
        return Page(Path(__file__).parent / "report" / "casting.html", values)

    def expected_views(self, recipe: CastingRecipe) -> int | None:
        from flawline.casting.comparison.taught_file import load_taught

        return load_taught(recipe.taught).usual_views() if recipe.taught else None

    def zone_table(self) -> type[Settings]:
        from flawline.casting.recipe import Zone

        return Zone

    def check_zone(self, zone: Settings, record: CastingRecord, recipe: CastingRecipe) -> None:
        from flawline.casting.recipe import Zone

        if isinstance(zone, Zone) and zone.is_in_mm() and not (recipe.mm_per_px or record.mm_per_px):
            raise InputError(
                "A limit in mm needs a scale. Write mm_per_px, the size of a pixel, into the recipe's file."
            )
