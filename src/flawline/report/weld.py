"""A weld's tables and pictures. They are written as the readings come, and memory does not grow with the video."""

import csv
import math
from importlib import import_module
from itertools import chain
from pathlib import Path
from threading import Thread

from flawline.arrays import Array
from flawline.outputs.tables import append_rows
from flawline.report.weld_overlay import OPENING_FRAMES as OPENING_FRAMES
from flawline.report.weld_overlay import OverlayVideo
from flawline.report.weld_surface import SurfaceRows
from flawline.vision.threads import Threads
from flawline.weld.recipe import WeldRecipe
from flawline.weld.record import WeldRecord
from flawline.weld.rig import Rig
from flawline.weld.stripes.profile import STRIPES
from flawline.weld.summaries.frame_log import Survey
from flawline.weld.tracking.reading import Reading, Weld

FLUSH_FRAMES = 20


def _drop_other_stripes(table: Path, stripes: list[str]) -> None:
    """Without a rig, which stripes there are is known only at the end."""
    kept = table.with_suffix(".kept")
    with table.open(encoding="utf-8") as source, kept.open("w", encoding="utf-8") as target:
        target.writelines(line for line in source if line.split(",", 3)[2] in (*stripes, "stripe"))
    kept.replace(table)


def _save_columns(path: Path, columns: dict[str, Array]) -> Path:
    rows = (
        (frame, *("" if math.isnan(each) else round(float(each), 3) for each in row))
        for frame, row in enumerate(zip(*columns.values(), strict=True))
    )
    append_rows(path, chain([("frame", *columns)], rows))
    return path


class Pictures:
    def __init__(self, folder: Path, recipe: WeldRecipe, threads: Threads) -> None:
        self.folder, self._recipe = folder, recipe
        headers = {
            "frames": ["frame", "time_s", *Weld._fields, "distance_mm"],
            "stripes": ["frame", "stripe", "x_px", "y_px"],
        }
        names = ["frames", "stripes"] if recipe.save_stripes else ["frames"]
        self._tables = {name: (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") for name in names}
        for name, file in self._tables.items():
            csv.writer(file, lineterminator="\n").writerow(headers[name])
        self._video = OverlayVideo(folder, recipe.full_video)
        self._surfaces = SurfaceRows(), SurfaceRows()

    def begin(self, rig: Rig | None, survey: Survey | None) -> None:
        self._rig, self._survey = rig, survey
        self._axes = [axis for axis, name in enumerate(STRIPES) if not rig or name in rig.laser.planes]

    def add(self, reading: Reading, frame: Array) -> None:
        start = f"{reading.frame},{'' if reading.time_s is None else round(reading.time_s, 6)}"
        for axis in self._axes:
            weld, profile = reading.welds[axis], reading.profiles[axis]
            numbers = ",".join(["" if value is None else f"{value:.3f}" for value in (*weld[2:], reading.distance_mm)])
            self._tables["frames"].write(f"{start},{weld.stripe},{weld.state},{numbers}\n")
            self._surfaces[axis].add(reading.frame, reading.distance_mm, profile, weld)
            if profile and self._recipe.save_stripes:
                along, across = (each.tolist() for each in profile.centres(frame.shape[1 - axis]))
                line = f"{reading.frame},{weld.stripe}," + ("{1:.2f},{0}\n" if axis else "{0},{1:.2f}\n")
                self._tables["stripes"].write("".join(map(line.format, along, across)))
        self._video.add(reading, frame)
        if reading.frame == OPENING_FRAMES:  # a long video waits on its decoder, and Matplotlib can load meanwhile
            Thread(target=import_module, args=("flawline.report.plots",)).start()
        if reading.frame % FLUSH_FRAMES == 0:
            self._tables["frames"].flush()

    def _map(self, record: WeldRecord, survey: Survey, axis: int) -> dict[str, Path]:
        from flawline.report.plots import weld_map

        distances, x, y, _ = survey.poses.T
        welds = [survey.toes(each).mean(axis=1) for each in (axis, 1 - axis)[: 1 + bool(self._rig and self._rig.mount)]]
        columns = {"distance_mm": distances, "robot_x_mm": x, "robot_y_mm": y}
        for name, line in zip(("weld", "crossing"), welds, strict=False):
            columns |= {f"{name}_x_mm": line.real, f"{name}_y_mm": line.imag}
        return {
            "path": _save_columns(self.folder / "path.csv", columns),
            "map": weld_map(record, x + 1j * y, welds, self.folder / "map.png"),
        }

    def close(self) -> None:
        for file in self._tables.values():
            file.close()
        self._video.close()

    def finish(self, record: WeldRecord) -> dict[str, Path]:
        files = {name: self.folder / f"{name}.csv" for name in self._tables} | self._video.files
        files |= {path.stem.replace("-", "_"): path for path in sorted(self.folder.glob("live-*.mkv"))}
        if len(record.stripes) < len(self._axes):
            _drop_other_stripes(files["frames"], list(record.stripes))
        if record.followed_stripe and record.frames > 1:
            from flawline.report import plots  # Matplotlib is slow to import

            axis = list[str](STRIPES).index(record.followed_stripe)
            surface = self._surfaces[axis].surface(self._rig, axis, record.junctions)
            files["plots"] = plots.along_the_weld(record, files["frames"], surface, self.folder / "plots.png")
            if surface:
                files["surface"] = surface.save(self.folder / "surface.ply")
            if self._survey and record.length_mm:
                files |= self._map(record, self._survey, axis)
        if self._survey and record.imperfections is not None and record.followed_stripe:
            sections = self._survey.sections(list[str](STRIPES).index(record.followed_stripe))
            files["grades"] = _save_columns(
                self.folder / "grades.csv", {"distance_mm": self._survey.poses[:, 0]} | sections
            )
        return files
