"""A weld's tables and pictures. They are written as the readings come, and memory does not grow with the video."""

import csv
from importlib import import_module
from pathlib import Path
from threading import Thread

from flawline.model.arrays import Array
from flawline.model.work import Work
from flawline.report.weld_overlay import OPENING_FRAMES as OPENING_FRAMES
from flawline.report.weld_overlay import OverlayVideo
from flawline.report.weld_surface import SurfaceRows
from flawline.weld.profile import STRIPES
from flawline.weld.reading import Reading, Weld
from flawline.weld.recipe import WeldRecipe
from flawline.weld.record import WeldRecord
from flawline.weld.rig import Rig

FLUSH_FRAMES = 20


def _drop_other_stripes(table: Path, stripes: list[str]) -> None:
    """Without a rig, which stripes there are is known only at the end."""
    kept = table.with_suffix(".kept")
    with table.open(encoding="utf-8") as source, kept.open("w", encoding="utf-8") as target:
        target.writelines(line for line in source if line.split(",", 3)[2] in (*stripes, "stripe"))
    kept.replace(table)


class Pictures:
    def __init__(self, folder: Path, recipe: WeldRecipe, work: Work) -> None:
        self._folder, self._recipe = folder, recipe
        self._rig = Rig.load(recipe.rig) if recipe.rig else None
        self._axes = [axis for axis, name in enumerate(STRIPES) if not self._rig or name in self._rig.laser.planes]
        headers = {"frames": ["frame", "time_s", *Weld._fields], "stripes": ["frame", "stripe", "x_px", "y_px"]}
        names = ["frames", "stripes"] if recipe.save_stripes else ["frames"]
        self._tables = {name: (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") for name in names}
        for name, file in self._tables.items():
            csv.writer(file, lineterminator="\n").writerow(headers[name])
        self._video = OverlayVideo(folder, recipe.full_video)
        self._surfaces = SurfaceRows(), SurfaceRows()

    def add(self, reading: Reading, frame: Array) -> None:
        start = f"{reading.frame},{'' if reading.time_s is None else round(reading.time_s, 6)}"
        for axis in self._axes:
            weld, profile = reading.welds[axis], reading.profiles[axis]
            numbers = ",".join(["" if value is None else f"{value:.3f}" for value in weld[2:]])
            self._tables["frames"].write(f"{start},{weld.stripe},{weld.state},{numbers}\n")
            self._surfaces[axis].add(reading.frame, reading.time_s, profile, weld)
            if profile and self._recipe.save_stripes:
                along, across = (each.tolist() for each in profile.centres(frame.shape[1 - axis]))
                line = f"{reading.frame},{weld.stripe}," + ("{1:.2f},{0}\n" if axis else "{0},{1:.2f}\n")
                self._tables["stripes"].write("".join(map(line.format, along, across)))
        self._video.add(reading, frame)
        if reading.frame == OPENING_FRAMES:  # a long video waits on its decoder, and Matplotlib can load meanwhile
            Thread(target=import_module, args=("flawline.report.plots",)).start()
        if reading.frame % FLUSH_FRAMES == 0:
            self._tables["frames"].flush()

    def close(self) -> None:
        for file in self._tables.values():
            file.close()
        self._video.close()

    def finish(self, record: WeldRecord) -> dict[str, Path]:
        files = {name: self._folder / f"{name}.csv" for name in self._tables} | self._video.files
        if len(record.stripes) < len(self._axes):
            _drop_other_stripes(files["frames"], list(record.stripes))
        if record.followed_stripe and record.frames > 1:
            from flawline.report import plots  # Matplotlib is slow to import

            axis = list[str](STRIPES).index(record.followed_stripe)
            surface = self._surfaces[axis].surface(self._rig, axis, self._recipe.speed_mm_s, record.junctions)
            files["plots"] = plots.along_the_weld(record, files["frames"], surface, self._folder / "plots.png")
            if surface:
                files["surface"] = surface.save(self._folder / "surface.ply")
        return files
