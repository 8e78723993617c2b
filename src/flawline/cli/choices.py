"""The registry's names as a parameter's type, which cyclopts checks and lists."""

from typing import TYPE_CHECKING, Literal

from flawline.registry import INSPECTIONS

if TYPE_CHECKING:
    InspectionName = str
else:
    InspectionName = Literal[*INSPECTIONS]
