"""Trace the wires inside a spring-wire socket in an endoscope picture, and judge the part."""

from typing import TYPE_CHECKING

from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.record import ConnectorRecord
from flawline.core.lazy import lazily

if TYPE_CHECKING:
    from flawline.connector.api import inspect

__all__ = ["ConnectorRecipe", "ConnectorRecord", "inspect"]
__getattr__ = lazily(__name__, {"inspect": "api"})
