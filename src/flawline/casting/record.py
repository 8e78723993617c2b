"""The result of a casting inspection, as it is stored."""

from typing import Any, Literal, get_args

from flawline.core.finding import Code, Frozen, Outcome, Place
from flawline.core.record import Mark, Measure, Record, Table
from flawline.core.verdict import Verdict
from flawline.core.wording import counted, numbered

Kind = Literal["pore", "cluster", "shrinkage", "crack", "notch", "inclusion", "deviation"]
KINDS: tuple[Kind, ...] = get_args(Kind)[:-1]  # those that the net names
FlawOutcome = Literal["past a limit", "near a limit", "allowed", "ignored"]
OUTCOMES: dict[FlawOutcome, Outcome] = dict(zip(get_args(FlawOutcome), Outcome, strict=True))


class Sighting(Frozen):
    view: int
    x_px: float
    y_px: float
    box_px: tuple[float, float, float, float]
    filled: bool = False
    """It was too weak to be found here, and is placed from the views before and after."""


class Flaw(Frozen):
    """One physical flaw, with at most one sighting a view."""

    id: int
    score: float
    """The confidence that it is a flaw, from 0 to 1."""
    kind: Kind | None = None
    length_px: float
    length_mm: float | None
    area_px: float | None = None
    area_mm2: float | None = None
    contrast: float = 0.0
    """Against its surroundings, as a share of the grey range; below 0 where it is denser."""
    contrast_to_noise: float = 0.0
    zones: list[str] = []
    """Those it lies in or, where that is unsure, may lie in."""
    outcome: FlawOutcome = "past a limit"
    sightings: list[Sighting]
    best_view: int | None = None
    """Where it shows most plainly."""
    outlines_px: list[list[tuple[float, float]]] = []
    """Its mask in that view."""

    def best_sighting(self) -> Sighting:
        return next((each for each in self.sightings if each.view == self.best_view), self.sightings[0])

    def place(self) -> Place:
        return Place(frame=self.best_sighting().view, box_px=self.best_sighting().box_px)

    def particulars(self) -> str:
        length = f"{self.length_mm:.1f} mm" if self.length_mm else f"{self.length_px:.0f} px"
        views = numbered("view", (sighting.view for sighting in self.sightings))
        return f"{f'{self.kind}, ' if self.kind else ''}{length} long, in {views}"


class Stage(Frozen):
    """What one stage did to the candidates, counted in sightings."""

    name: str
    removed: int
    left: int


class ZoneOutline(Frozen):
    """Where a zone of the recipe lies in one view of this part."""

    name: str
    view: int
    polygon_px: list[tuple[float, float]]


class CastingRecord(Record):
    inspection: Literal["casting"] = "casting"
    flaws: list[Flaw] = []
    undecided: list[Flaw] = []
    zones: list[ZoneOutline] = []
    view_names: list[str] = []
    size_px: tuple[int, int] | None = None
    mm_per_px: float | None = None
    full_turn: bool | None = None
    steps: list[list[float] | None] = []
    """The homography from each view to the next, by rows; the last leads back to the first. Null where unknown."""
    stages: list[Stage] = []
    clipped_share: float | None = None
    """Of the views' area, what is black or white."""
    smallest_void_px: float | None = None
    smallest_void_mm: float | None = None
    """The round void that would have shown in nine tenths of the metal that was seen."""

    COLUMNS = ("views", "flaws", "undecided", "longest_flaw_px", "longest_flaw_mm")
    FRAME_NOUN = "view"
    CODES = {
        **Record.CODES,
        "pore": Code("{count} pores{measure}."),
        "cluster": Code("{count} clusters of pores{measure}."),
        "shrinkage": Code("{count} areas of shrinkage{measure}."),
        "crack": Code("{count} cracks{measure}."),
        "notch": Code("{count} notches{measure}."),
        "inclusion": Code("{count} inclusions{measure}."),
        "deviation": Code("{count} deviations from the taught part{measure}."),
        "flaw": Code("{count} flaws{measure}."),
        "indication": Code("{count} indications could not be told from regular structure{measure}."),
        "too_many_flaws": Code(),
        "too_porous": Code(),
        "flaws_too_close": Code("{count} gaps between flaws{measure}.", is_minimum=True),
        "view_blank": Code("{count} views are blank: {frames}. Check the exposure."),
        "view_saturated": Code("{count} views are saturated: {frames}. Check the exposure."),
        "view_blurred": Code("{count} views are blurred: {frames}. Check the focus, and that the part stands still."),
        "view_too_small": Code("{count} views are too small: {frames}."),
        "too_few_poses": Code(),
        "polarity": Code(),
        "little_seen": Code(),
        "too_noisy": Code(),
        "mostly_white": Code(),
        "motion_lost": Code("No control points lead on from {frames}, so flaws there cannot be tracked."),
        "other_part": Code(),
        "view_unmatched": Code("No view of the taught part matches {frames}."),
        "exposure_differs": Code(),
        "less_sharp": Code(),
    }

    def overview(self) -> list[str]:
        if not self.stages:
            return []
        views = counted(len(self.view_names), "view")
        found = f"{counted(len(self.flaws), 'flaw')} found in {views}"
        if self.verdict != Verdict.ACCEPT:
            return [f"{found}."] if self.flaws else []
        return [
            f"{found}, all within the limits or in ignored zones." if self.flaws else f"No flaw was found in {views}.",
            self._what_was_seen(),
            *([] if self.recipe.get("taught") else ["Its shape was not compared with a taught part."]),
        ]

    def _what_was_seen(self) -> str:
        share = self.coverage.share if self.coverage else 0
        if not self.smallest_void_px:
            return f"{share:.0%} of the metal in view was seen well enough. What size of void would show is not known."
        size = f"{self.smallest_void_mm:.1f} mm" if self.smallest_void_mm else f"{self.smallest_void_px:.0f} px"
        return f"{share:.0%} of the metal in view was seen well enough, and a void of about {size} would show there."

    def frame_count(self) -> int:
        return len(self.view_names)

    def shows_whole_part(self) -> bool:
        return bool(self.full_turn)

    def marks(self) -> list[Mark]:
        """A flaw is marked in every view that shows it."""
        marks = []
        for flaw in self.flaws + self.undecided:
            style = OUTCOMES[flaw.outcome]
            style = Outcome.REVIEW if style == Outcome.REJECT and flaw.id > len(self.flaws) else style
            marks += [
                Mark(frame=each.view, style=style, box_px=each.box_px, label=str(flaw.id)) for each in flaw.sightings
            ]
            marks += [Mark(frame=flaw.place().frame, style=style, outline_px=each) for each in flaw.outlines_px]
        zones = [
            Mark(frame=each.view, style="zone", outline_px=each.polygon_px, label=each.name) for each in self.zones
        ]
        return zones + marks

    def measures(self) -> dict[str, Measure]:
        if not (flaws := self.flaws):
            return {}
        if not self.mm_per_px:
            return {"longest_flaw_px": Measure(max(flaw.length_px for flaw in flaws))}
        limits: dict[str, Any] = self.recipe
        return {
            "longest_flaw_mm": Measure(max(flaw.length_mm or 0 for flaw in flaws), limits.get("max_length_mm")),
            "largest_flaw_mm2": Measure(max(flaw.area_mm2 or 0 for flaw in flaws), limits.get("max_area_mm2")),
        }

    def view_picture(self, view: int) -> str | None:
        """Under the output folder."""
        table = self.files.get("sightings")
        return table and table.replace("sightings.csv", f"view-{view}.jpg")

    def lead_picture(self) -> str | None:
        """A part without flaws shows its first view."""
        return super().lead_picture() or self.files.get("flaw_1") or self.view_picture(0)

    def tables(self) -> dict[str, Table]:
        rows: Table = {}
        for noun, flaws in (("Flaw", self.flaws), ("Indication", self.undecided)):
            for flaw in flaws:
                zones = f"; zone {' or '.join(flaw.zones)}" if flaw.zones else ""
                outcome = "undecided" if noun == "Indication" and flaw.outcome.endswith("limit") else flaw.outcome
                rows[f"{noun} {flaw.id}"] = f"{outcome}: {flaw.particulars()}; score {flaw.score}{zones}"
        return {
            "Flaws": rows,
            "Technique": self.model_dump(
                mode="json", include={"size_px", "mm_per_px", "smallest_void_px", "smallest_void_mm"}
            ),
        }

    def defect_kinds(self) -> list[str]:
        return sorted({flaw.kind or "flaw" for flaw in self.flaws if flaw.outcome == "past a limit"})

    def summary(self) -> tuple[float | None, ...]:
        counts = (len(each) if self.view_names else None for each in (self.view_names, self.flaws, self.undecided))
        longest = max(self.flaws, key=lambda flaw: flaw.length_px, default=None)
        return (*counts, *((longest.length_px, longest.length_mm) if longest else (None, None)))
