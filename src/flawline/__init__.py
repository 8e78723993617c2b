"""Flawline: industrial visual inspection.

Its names are listed in __init__.pyi, and each loads on first use.
"""

import lazy_loader

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
