"""The record that every inspection writes for every part."""

from collections.abc import Mapping
from datetime import datetime
from typing import ClassVar, Literal, NamedTuple, Self

from pydantic import Field, JsonValue

from flawline import __version__
from flawline.core.finding import NOT_INSPECTED, Code, Coverage, Finding, Frozen, Outcome, in_order, verdict_of
from flawline.core.reasons import write_reasons
from flawline.core.verdict import Verdict

VIEWS_MISSING, MAYBE_INCOMPLETE = "views_missing", "maybe_incomplete"
Table = dict[str, JsonValue]


class Mark(Frozen):
    """A box or a closed outline to draw over one frame."""

    frame: int
    style: Outcome | Literal["sound", "zone"]
    box_px: tuple[float, float, float, float] | None = None
    outline_px: list[tuple[float, float]] = []
    label: str = ""


class Measure(NamedTuple):
    value: float
    tolerance: float | None = None
    """The width of the range that the recipe allows it."""


class Decided(Frozen):
    """A person's decision on a part, at a station."""

    at: str
    verdict: Literal["accept", "reject"]
    operator: str
    reason: str
    note: str
    run_id: int
    """The record that was in view."""


class Record(Frozen):
    """What is common to all inspections. Each adds its measurements in a subclass.

    A new record is given its findings, and its verdict and reasons follow from them. A stored one keeps its own.
    """

    format: Literal[1, 2] = 2
    """Format 1 has no findings and no coverage."""
    inspection: str
    part: str
    source: str
    location: str | None = None
    """The source's whole path, in a stored record."""
    verdict: Verdict = Verdict.ERROR
    reasons: list[str] = []
    findings: list[Finding] = []
    """The gravest first."""
    coverage: Coverage | None = None
    warnings: list[str] = []
    identity: dict[str, str] = {}
    """What DICOM's tags, or the station, say of the part."""
    seconds: float = 0.0
    files: dict[str, str] = {}
    inspected_at: datetime = Field(default_factory=lambda: datetime.now().astimezone().replace(microsecond=0))
    version: str = __version__
    recipe: dict[str, JsonValue] = {}
    input_sha256: str | None = None
    files_sha256: str | None = None
    """Of its files as they lay on the disk, in a stored record."""
    model_sha256: str | None = None

    CODES: ClassVar[Mapping[str, Code]] = {NOT_INSPECTED: Code(), VIEWS_MISSING: Code(), MAYBE_INCOMPLETE: Code()}
    """Every code that its findings may have. These three come from a batch or the station."""
    COLUMNS: ClassVar[tuple[str, ...]] = ()
    """The inspection's own columns of results.csv."""
    FRAME_NOUN: ClassVar[str] = "frame"

    def model_post_init(self, context: object) -> None:
        if {"verdict", "reasons"} <= self.model_fields_set:
            return
        if not {"findings", "coverage"} <= self.model_fields_set:
            raise ValueError("A record needs its findings and its coverage.")
        self._conclude(self.findings)

    def _conclude(self, findings: list[Finding]) -> None:
        if unknown := {each.code for each in findings} - self.CODES.keys():
            raise ValueError(f"{type(self).__name__}.CODES lacks {min(unknown)!r}.")
        fields = vars(self)  # it is frozen from here on
        fields["findings"] = in_order(findings, self.CODES)
        fields["verdict"] = verdict_of(self.findings, self.has_limits())
        overview = [] if self.verdict == Verdict.ERROR else self.overview()
        fields["reasons"] = self.sentences() + overview

    def with_findings(self, findings: list[Finding]) -> Self:
        """The record with these in the place of its own, and the verdict and reasons that follow from them."""
        (copy := self.model_copy())._conclude(findings)
        return copy

    def name(self) -> str:
        """What the plant calls the part."""
        return self.identity.get("serial", self.part)

    def remarks(self) -> list[str]:
        """Its reasons, but for those that only repeat its findings."""
        said = {*self.sentences(), *(each.message for each in self.findings)}
        return [reason for reason in self.reasons if reason not in said]

    # An inspection's record overrides as many of the rest as it has more to say on.

    def has_limits(self) -> bool:
        """False if the part was only measured."""
        return True

    def sentences(self) -> list[str]:
        """Those of the findings."""
        return write_reasons(self.findings, self.CODES, self.FRAME_NOUN)

    def overview(self) -> list[str]:
        """The sentences that follow those of the findings. A part without findings needs at least one."""
        return ["Nothing is past a limit, and nothing is in doubt."] if self.verdict == Verdict.ACCEPT else []

    def defect_kinds(self) -> list[str]:
        """What is wrong with the part, each kind once."""
        return list(dict.fromkeys(each.code for each in self.findings if each.outcome == Outcome.REJECT))

    def summary(self) -> tuple[float | str | None, ...]:
        """The values of its COLUMNS."""
        return ()

    def measures(self) -> dict[str, Measure]:
        """Those whose repeatability `flawline qualify` studies. A name ends in its unit."""
        return {}

    def frame_count(self) -> int:
        return 1

    def shows_whole_part(self) -> bool:
        """Whether the frames themselves prove that none is missing."""
        return False

    def marks(self) -> list[Mark]:
        """What a viewer draws over the frames."""
        return [
            Mark(frame=each.place.frame, style=each.outcome, box_px=each.place.box_px)
            for each in self.findings
            if each.place
        ]

    def lead_picture(self) -> str | None:
        """The one picture that best explains the verdict, under the output folder."""
        return next((each.picture for each in self.findings if each.picture), None)

    def tables(self) -> dict[str, Table]:
        """What its archive copy lists beside the findings, by title."""
        return {}
