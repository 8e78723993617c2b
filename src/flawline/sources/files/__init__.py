"""Pictures, DICOM and video on the disk. `dicom` and `video` load on first use: their libraries are slow to."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
