"""Find flaws in a casting by following them through an uncalibrated X-ray sequence."""

from typing import TYPE_CHECKING

from flawline.casting.recipe import CastingRecipe
from flawline.casting.record import CastingRecord
from flawline.core.lazy import lazily

if TYPE_CHECKING:
    from flawline.casting.api import inspect

__all__ = ["CastingRecipe", "CastingRecord", "inspect"]
__getattr__ = lazily(__name__, {"inspect": "api"})
