"""Flawline: industrial visual inspection."""

from flawline import casting, connector, weld
from flawline.model.errors import InputError
from flawline.model.record import VERSION as __version__
from flawline.model.verdict import Verdict

__all__ = ["InputError", "Verdict", "__version__", "casting", "connector", "weld"]
