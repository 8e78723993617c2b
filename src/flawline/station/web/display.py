"""What the page is told, in terms that hold for any inspection."""

from typing import Self

from pydantic import BaseModel

from flawline.core.finding import NOT_INSPECTED, Finding, Place
from flawline.core.inspection import AnyInspection
from flawline.core.part import PartForm
from flawline.core.record import Mark, Record
from flawline.core.verdict import Verdict
from flawline.station.station import Station
from flawline.station.store.database import PartRow
from flawline.station.store.decisions import Reasons
from flawline.station.store.users import User


class State(BaseModel):
    inspection: str
    camera: bool
    is_live: bool
    """/api/live.jpg shows the frames as they come."""
    recipes: list[str]
    reasons: Reasons
    fault: str | None
    warnings: list[str]
    latest: PartRow | None
    waiting: int
    decisions: int
    """How many were ever made, by which a page knows that it is out of date."""
    has_users: bool
    user: str | None
    """Who is signed in."""
    may_change_recipes: bool

    @classmethod
    def of(cls, station: Station, has_camera: bool, user: User | None) -> Self:
        return cls(
            inspection=station.inspection.name,
            camera=has_camera,
            is_live=station.inspection.form == PartForm.RECORDING,
            recipes=station.recipes.names(),
            reasons=station.reasons,
            fault=station.why_not_ready(),
            warnings=[text for notice in station.notices if (text := notice())],
            latest=station.store.latest(),
            waiting=station.store.count_waiting(),
            decisions=station.store.decisions.count(),
            has_users=station.users.exist(),
            user=user.name if user else None,
            may_change_recipes=user.role == "engineer" if user else not station.users.exist(),
        )


class Listed(BaseModel):
    """A finding, as the page lists it."""

    outcome: str
    title: str
    value: str = ""
    limit: str = ""
    message: str = ""
    place: Place | None = None

    @classmethod
    def of(cls, finding: Finding) -> Self:
        value, limit = finding.figures()
        outcome = Verdict.ERROR if finding.code == NOT_INSPECTED else finding.outcome
        return cls(**dict(finding) | {"outcome": outcome, "title": finding.title, "value": value, "limit": limit})


def _name(path: str | None) -> str | None:
    return path and path.rsplit("/")[-1]


class Display(BaseModel):
    """How to show one part."""

    frames: int
    frame_noun: str
    first_frame: int
    """The one to open at."""
    findings: list[Listed]
    remarks: list[str]
    """What its reasons say beyond those."""
    marks: list[Mark]
    picture: str | None
    """The name of the file that best explains the verdict."""
    heat_map: str | None
    zone_limits: dict[str, str] | None
    """The names and titles of what a zone may set. Null if none can be drawn."""

    @classmethod
    def of(cls, record: Record, inspection: AnyInspection) -> Self:
        marks, zone = record.marks(), inspection.zone_table()
        frames = [each.place.frame for each in record.findings if each.place] + [mark.frame for mark in marks]
        limits = {name: field.title for name, field in zone.model_fields.items() if field.title} if zone else None
        return cls(
            frames=record.frame_count() if record.verdict != Verdict.ERROR else 0,
            frame_noun=record.FRAME_NOUN,
            first_frame=frames[0] if frames else 0,
            findings=list(map(Listed.of, record.findings)),
            remarks=[*record.remarks(), *record.warnings],
            marks=marks,
            picture=_name(record.lead_picture()),
            heat_map=_name(record.files.get("heat_map")),
            zone_limits=limits if record.frame_count() else None,
        )
