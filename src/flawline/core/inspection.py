"""All that the command, batches, reports, `evaluate` and the station need to know of an inspection.

Every command loads every Inspection, so this module and its subclasses import their libraries only in their methods.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

if TYPE_CHECKING:
    from flawline.arrays import Array
    from flawline.core.context import Context
    from flawline.core.finding import Finding
    from flawline.core.labels import Labelled, Scores
    from flawline.core.part import Part, PartForm
    from flawline.core.recipe import Recipe
    from flawline.core.record import Record
    from flawline.core.settings import Settings


class Inspected(NamedTuple):
    """The pictures are drawn after the verdict, so that it stands if they fail."""

    record: Record
    frames: Callable[[Collection[int]], Iterable[tuple[int, Array]]]
    """Gives the frames of these numbers, grey or RGB, on which the findings' places are drawn."""
    write_files: Callable[[], dict[str, Path]] = dict
    """Writes the inspection's own pictures and tables into the context's folder, and names them."""
    diagram: Callable[[Finding, int], Array | None] = lambda finding, width_px: None
    """Draws what explains a finding, in RGB, to stand under the picture of its place."""


class Page(NamedTuple):
    template: Path
    """A Jinja template that extends part.html."""
    values: Mapping[str, object] = {}
    """What it needs beside the record."""


class Inspection[OwnRecipe: Recipe, OwnRecord: Record](ABC):
    name: ClassVar[str]
    """Of its command, and in its records."""
    summary: ClassVar[str]
    source_help: ClassVar[str]
    form: ClassVar[PartForm]
    truth_columns: ClassVar[tuple[str, ...]] = ()
    """Of the truth.csv that may lie beside a part."""
    defect_column: ClassVar[str | None] = None
    """A column of labels that names a bad part's defect, and says "none" for a good one."""

    @property
    @abstractmethod
    def recipe(self) -> type[OwnRecipe]: ...

    @property
    @abstractmethod
    def record(self) -> type[OwnRecord]: ...

    @abstractmethod
    def inspect(self, part: Part, recipe: OwnRecipe, context: Context) -> Inspected:
        """Raises InputError if the part cannot be read."""

    # The rest are optional.

    def page(self) -> Page | None:
        """Its part of the report, below the verdict and the findings."""
        return None

    def score(self, parts: Sequence[Labelled[OwnRecord]], results: Path) -> Scores | None:
        """Its own figures for `flawline evaluate`. `results` is the folder that the records' files lie in."""
        return None

    def drawn_frame(self, files: list[Path], record: OwnRecord, number: int) -> Array | None:
        """A picture of one frame, for a part whose files hold no pictures."""
        return None

    def warm_up(self) -> None:  # noqa: B027
        """Load what the first part would otherwise wait for."""

    def expected_views(self, recipe: OwnRecipe) -> int | None:
        """How many a whole part has, if the recipe says."""
        return None

    def viewfinder(self, recipe: OwnRecipe) -> Callable[[Array], Array] | None:
        """Draws an overlay on each frame of a camera in turn, for an inspection whose parts are recordings."""
        return None

    def zone_table(self) -> type[Settings] | None:
        """What its recipe's [[zones]] hold, if an operator can draw them.

        It has `name`, `view`, `polygon_px`, `picture` and `ignore`. The page also asks for each number with a title.
        """
        return None

    def check_zone(self, zone: Settings, record: OwnRecord, recipe: OwnRecipe) -> None:  # noqa: B027
        """Raises InputError if the zone, drawn on this record's part, could not be used in the recipe."""


AnyInspection = Inspection[Any, Any]
Inspections = Mapping[str, AnyInspection]
