"""Trace the wires inside a spring-wire socket in an endoscope picture, and judge the part."""

from typing import TYPE_CHECKING

from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.record import ConnectorRecord

if TYPE_CHECKING:
    from flawline.connector.api import inspect

__all__ = ["ConnectorRecipe", "ConnectorRecord", "inspect"]


def __getattr__(name: str) -> object:
    if name != "inspect":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from flawline.connector.api import inspect  # NumPy and OpenCV load only when they are needed

    return inspect
