"""What a recording, a scan and a live stream have in common. A source knows nothing of what is done with it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple

from flawline.arrays import Array
from flawline.sources.tables.odometry import Pose
from flawline.weld.recipe import WeldRecipe
from flawline.weld.rig import Rig
from flawline.weld.stripes.profile import Profile

if TYPE_CHECKING:
    from flawline.sources.live.stream import Shot


class Capture(NamedTuple):
    """One frame, with all that its source knows of it."""

    image: Array
    """(height, width, channels), and contiguous."""
    name: str
    """For a message."""
    time_s: float | None = None
    pose: Pose | None = None
    profiles: list[Profile | None] | None = None
    """A scanner gives the stripes themselves."""
    shot: Shot | None = None
    """A live frame, with its times on this machine's clock."""


class WeldSource(ABC):
    rig: Rig | None
    has_travel: bool
    """Its frames are meant to come with poses."""
    expected_frames = 0
    """0 if that is not known."""

    def lag_frames(self, recipe: WeldRecipe) -> int:
        """How many later frames help to decide each one."""
        return recipe.lag_frames

    def measures_travel(self, recipe: WeldRecipe, is_steered: bool) -> bool:
        """Whether its poses are to come from the plate's texture. That takes as long as all the rest of grading."""
        if self.has_travel or recipe.measure_travel is not None:
            return bool(recipe.measure_travel and not self.has_travel)
        is_needed = is_steered or (bool(recipe.chosen_limits()) and recipe.method != "paper")
        return is_needed and not recipe.each_frame_alone

    @abstractmethod
    def captures(self) -> Iterator[Capture]:
        """If the source fails midway, all that was read comes before the InputError."""

    @abstractmethod
    def images(self, frames: Collection[int]) -> Iterator[tuple[int, Array]]:
        """Some frames again, for the pictures of findings. None is held in memory meanwhile."""

    def sha256(self) -> str | None:
        """Of the files, for hashing every pixel of a video would take longer than measuring it."""
        return None
