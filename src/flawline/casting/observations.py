"""All that is read from a sequence's pixels, for the later stages to share."""

from dataclasses import dataclass

from flawline.arrays import Array
from flawline.casting.candidates.candidate import Candidates
from flawline.casting.motion.step import Motion
from flawline.casting.quality.exposure import Exposure


@dataclass(frozen=True)
class Observations:
    views: list[Array]
    exposure: Exposure
    found: list[Candidates]
    """In each view."""
    motion: Motion
