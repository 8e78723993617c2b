"""How the weld inspection describes itself to the command, batches, reports and the station."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from flawline import weld
from flawline.core.inspection import Inspected, Inspection, Page
from flawline.core.part import Part, PartForm

if TYPE_CHECKING:
    from flawline.arrays import Array
    from flawline.core.context import Context
    from flawline.core.labels import Labelled, Scores
    from flawline.weld import WeldRecipe, WeldRecord
    from flawline.weld.steering.loop import Steering


class WeldInspection(Inspection["WeldRecipe", "WeldRecord"]):
    name = "weld"
    summary = "Track, measure and grade a weld, and steer a crawler along it."
    source_help = "A video, a folder of frames, image files, a scan (CSV, PCD or PLY), or a folder of recordings."
    form = PartForm.RECORDING
    truth_columns = ("frame",)

    def __init__(self, steering: Steering | None = None) -> None:
        """With `steering`, a live source's readings steer a robot."""
        self._steering = steering

    @property
    def recipe(self) -> type[WeldRecipe]:
        return weld.WeldRecipe

    @property
    def record(self) -> type[WeldRecord]:
        return weld.WeldRecord

    def inspect(self, part: Part, recipe: WeldRecipe, context: Context) -> Inspected:
        from flawline.weld.api import inspect_part

        return inspect_part(part, recipe, context, self._steering)

    def score(self, parts: Sequence[Labelled[WeldRecord]], results: Path) -> Scores:
        from flawline.weld.evaluate import score

        return score(parts, results)

    def page(self) -> Page:
        from flawline.weld.report.excerpts import MOST_FINDINGS
        from flawline.weld.report.overlay import OPENING_FRAMES

        return Page(
            Path(__file__).parent / "report" / "weld.html",
            {"opening_frames": OPENING_FRAMES, "most_excerpts": MOST_FINDINGS},
        )

    def drawn_frame(self, files: list[Path], record: WeldRecord, number: int) -> Array | None:
        from flawline.sources.scans.heights import is_scan
        from flawline.weld.inputs.scan import kept_scan

        if len(files) != 1 or not is_scan(files[0]) or number >= record.frames:
            return None
        return dict(kept_scan(files[0], str(record.recipe["joint"])).images({number}))[number]

    def warm_up(self) -> None:
        import flawline.weld.report.plots  # noqa: F401
        from flawline.weld.simulate.footage import Run

        run = Run(frames=10)
        weld.inspect(run.images(), rig=run.head.rig, thickness_mm=12, level="C")

    def viewfinder(self, recipe: WeldRecipe) -> Callable[[Array], Array]:
        from flawline.weld.report.overlay import draw

        tracker = weld.Tracker(recipe=recipe)
        return lambda frame: draw(tracker.update(frame), frame)
