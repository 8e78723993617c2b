"""One part to inspect, and the forms in which a part can come."""

import os
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from flawline.core.wording import printable

GENERIC_FOLDERS = frozenset({"views", "frames", "images"})


class PartForm(Enum):
    """How parts are found in a folder, taken with a camera and shared out over the cores follows from this."""

    PICTURE = auto()
    """One image."""
    VIEWS = auto()
    """A counted set of grey views: a folder, a multi-frame file or a video."""
    RECORDING = auto()
    """Frames in time, however many: a video, a folder of frames, or a table of profiles."""


@dataclass(frozen=True)
class Part:
    """One folder, one file, or image files that were listed one by one. Or a live stream."""

    paths: tuple[Path, ...]
    address: str | None = field(default=None, repr=False)
    public_address: str | None = None
    """The stream's address without its password."""

    @property
    def shown(self) -> str:
        return printable(self.public_address or self.source)

    @property
    def location(self) -> str:
        return self.shown if self.address else printable(os.path.abspath(self.source))

    @property
    def source(self) -> Path:
        return self.paths[0] if len(self.paths) == 1 else self.paths[0].parent

    @property
    def name(self) -> str:
        path = Path(os.path.abspath(self.source))
        if path.name.lower() in GENERIC_FOLDERS:  # wheel-17/views is wheel-17
            path = path.parent
        return printable((path.stem if path.is_file() else path.name) or "part")
