"""What the page is told, in terms that hold for any inspection."""

from typing import Self

from pydantic import BaseModel

from flawline.core.inspection import AnyInspection
from flawline.core.part import PartForm
from flawline.core.record import Mark, Record
from flawline.station.station import Station
from flawline.station.store.database import PartRow
from flawline.station.store.users import User


class State(BaseModel):
    inspection: str
    camera: bool
    is_live: bool
    """/api/live.jpg shows the frames as they come."""
    recipes: list[str]
    fault: str | None
    warnings: list[str]
    latest: PartRow | None
    waiting: int
    has_users: bool
    user: str | None
    """Who is signed in."""

    @classmethod
    def of(cls, station: Station, has_camera: bool, user: User | None) -> Self:
        return cls(
            inspection=station.inspection.name,
            camera=has_camera,
            is_live=station.inspection.form == PartForm.RECORDING,
            recipes=station.recipes.names(),
            fault=station.why_not_ready(),
            warnings=[text for notice in station.notices if (text := notice())],
            latest=station.store.latest(),
            waiting=station.store.count_waiting(),
            has_users=station.users.exist(),
            user=user.name if user else None,
        )


class Display(BaseModel):
    """How to show one part."""

    frames: int
    frame_noun: str
    first_frame: int
    """The one to open at."""
    marks: list[Mark]
    picture: str | None
    """The name of the file that best explains the verdict."""
    zone_limits: dict[str, str] | None
    """The names and titles of what a zone may set. Null if none can be drawn."""

    @classmethod
    def of(cls, record: Record, inspection: AnyInspection) -> Self:
        marks, picture, zone = record.marks(), record.lead_picture(), inspection.zone_table()
        frames = [each.place.frame for each in record.findings if each.place] + [mark.frame for mark in marks]
        limits = {name: field.title for name, field in zone.model_fields.items() if field.title} if zone else None
        return cls(
            frames=max(record.frame_count(), 1),
            frame_noun=record.FRAME_NOUN,
            first_frame=frames[0] if frames else 0,
            marks=marks,
            picture=picture and picture.rsplit("/")[-1],
            zone_limits=limits if record.frame_count() else None,
        )
