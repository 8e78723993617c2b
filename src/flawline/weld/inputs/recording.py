"""A video, a folder of frames, or a caller's arrays."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from flawline.arrays import Array
from flawline.sources.files.hashes import hash_files
from flawline.sources.frames import Frame, expected_frames, frames_at
from flawline.sources.tables.odometry import Odometry, read_odometry
from flawline.weld.inputs.source import Capture, WeldSource
from flawline.weld.recipe import WeldRecipe
from flawline.weld.rig import Rig


class Recording(WeldSource):
    def __init__(self, frames: Iterable[Frame], files: list[Path], rig: Rig | None, recipe: WeldRecipe) -> None:
        self._frames, self._files, self._recipe = frames, files, recipe
        self._odometry = read_odometry(recipe.odometry) if recipe.odometry else Odometry(recipe.speed_mm_s)
        self.rig, self.has_travel = rig, bool(recipe.odometry or recipe.speed_mm_s)
        self.expected_frames = expected_frames(files)

    def captures(self) -> Iterator[Capture]:
        for number, (image, name, time_s) in enumerate(self._frames):
            if time_s is None and self._recipe.frames_per_s:
                time_s = number / self._recipe.frames_per_s
            yield Capture(image, name, time_s, self._odometry.at(time_s))

    def images(self, frames: Collection[int]) -> Iterator[tuple[int, Array]]:
        return frames_at(self._files, frames, bayer=self._recipe.bayer)

    def sha256(self) -> str | None:
        return hash_files(filter(Path.is_file, self._files)) if self._files else None
