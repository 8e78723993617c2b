"""Find flaws in a casting by following them through an uncalibrated X-ray sequence."""

from typing import TYPE_CHECKING

from flawline.casting.recipe import CastingRecipe
from flawline.casting.record import CastingRecord

if TYPE_CHECKING:
    from flawline.casting.api import inspect

__all__ = ["CastingRecipe", "CastingRecord", "inspect"]


def __getattr__(name: str) -> object:
    if name != "inspect":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from flawline.casting.api import inspect  # NumPy and OpenCV load only when they are needed

    return inspect
