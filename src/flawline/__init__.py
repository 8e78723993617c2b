"""Flawline: industrial visual inspection."""

from typing import TYPE_CHECKING

from flawline.core.errors import InputError
from flawline.core.lazy import lazily
from flawline.core.verdict import Verdict

if TYPE_CHECKING:
    from flawline import casting, connector, weld

__version__ = "0.1.0"
__all__ = ["InputError", "Verdict", "__version__", "casting", "connector", "weld"]
__getattr__ = lazily(__name__, {name: name for name in ("casting", "connector", "weld")})
