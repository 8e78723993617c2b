"""The record that every inspection writes for every part."""

from datetime import datetime
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from flawline import __version__
from flawline.core.verdict import Verdict


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Record(Frozen):
    """What is common to all inspections. Each adds its findings in a subclass."""

    format: Literal[1] = 1
    inspection: str
    part: str
    source: str
    location: str | None = None
    """The source's whole path, in a stored record."""
    verdict: Verdict
    reasons: list[str]
    warnings: list[str] = []
    identity: dict[str, str] = {}
    """What DICOM's tags, or the station, say of the part."""
    seconds: float = 0.0
    files: dict[str, str] = {}
    inspected_at: datetime = Field(default_factory=lambda: datetime.now().astimezone().replace(microsecond=0))
    version: str = __version__
    recipe: dict[str, Any] = {}
    input_sha256: str | None = None
    model_sha256: str | None = None

    COLUMNS: ClassVar[tuple[str, ...]] = ()
    """The inspection's own columns of results.csv."""

    def defect_kinds(self) -> list[str]:
        """What is wrong with the part, each kind once."""
        return []

    def summary(self) -> tuple[float | str | None, ...]:
        """The values of those columns."""
        return ()
