"""What a file's header says of how a part was pictured."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Technique:
    mm_per_px: float | None = None
    """At the part."""
    voids: Literal["bright", "dark"] | None = None
    identity: dict[str, str] = field(default_factory=dict)
    doubts_of_scale: tuple[str, ...] = ()
