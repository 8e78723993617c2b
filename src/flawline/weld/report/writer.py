"""A weld's tables and pictures. They are written as the readings come, and memory does not grow with the video."""

import csv
import math
from itertools import chain
from pathlib import Path
from threading import Thread

from flawline.arrays import Array
from flawline.core.context import Context
from flawline.outputs.tables import append_rows
from flawline.weld.grading.section import Section
from flawline.weld.inputs.source import Capture, WeldSource
from flawline.weld.recipe import WeldRecipe
from flawline.weld.record import WeldRecord
from flawline.weld.report.overlay import OPENING_FRAMES, OverlayVideo, draw
from flawline.weld.report.surface import SurfaceRows
from flawline.weld.stripes.profile import STRIPES
from flawline.weld.summaries.frame_log import FrameTable
from flawline.weld.summaries.summary import Summary
from flawline.weld.tracking.reading import Reading, Weld

FLUSH_FRAMES = 20
PROGRESS = "Following the weld"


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


def _load_plots() -> None:
    import flawline.weld.report.plots  # noqa: F401


class ReportWriter:
    def __init__(self, source: WeldSource, recipe: WeldRecipe, context: Context) -> None:
        self._rig, self._expected_frames = source.rig, source.expected_frames
        self._context, self._folder, self._save_stripes = context, context.folder, recipe.save_stripes
        self._axes = [axis for axis, name in enumerate(STRIPES) if not self._rig or name in self._rig.laser.planes]
        headers = {
            "frames": ["frame", "time_s", *Weld._fields, "distance_mm"],
            "stripes": ["frame", "stripe", "x_px", "y_px"],
        }
        names = ["frames", "stripes"] if recipe.save_stripes else ["frames"]
        self._tables = {name: (self._folder / f"{name}.csv").open("w", encoding="utf-8", newline="") for name in names}
        for name, file in self._tables.items():
            csv.writer(file, lineterminator="\n").writerow(headers[name])
        self._video = OverlayVideo(self._folder, recipe.full_video)
        self._surfaces = SurfaceRows(), SurfaceRows()

    def add(self, reading: Reading, capture: Capture) -> None:
        frame, start = reading.frame, f"{reading.frame},{'' if reading.time_s is None else round(reading.time_s, 6)}"
        for axis in self._axes:
            stripe, state, *sizes = weld = reading.welds[axis]
            numbers = ",".join(["" if value is None else f"{value:.3f}" for value in (*sizes, reading.distance_mm)])
            self._tables["frames"].write(f"{start},{stripe},{state},{numbers}\n")
            self._surfaces[axis].add(frame, reading.distance_mm, profile := reading.profiles[axis], weld)
            if profile and self._save_stripes:
                along, across = (each.tolist() for each in profile.centres(capture.image.shape[1 - axis]))
                line = f"{frame},{stripe}," + ("{1:.2f},{0}\n" if axis else "{0},{1:.2f}\n")
                self._tables["stripes"].write("".join(map(line.format, along, across)))
        self._video.add(reading, capture.image)
        self._context.preview(lambda: draw(reading, capture.image))
        if frame == OPENING_FRAMES:  # a long video waits on its decoder, and Matplotlib can load meanwhile
            Thread(target=_load_plots).start()
        if frame % FLUSH_FRAMES == 0:
            self._tables["frames"].flush()
            self._context.threads.on_progress(PROGRESS, frame + 1, max(self._expected_frames, frame + 2))

    def close(self) -> None:
        """The readings have ended, or the inspection has failed."""
        for file in self._tables.values():
            file.close()
        self._video.close()

    def _map(self, record: WeldRecord, table: FrameTable, crossing: FrameTable | None) -> dict[str, Path]:
        from flawline.weld.report.plots import weld_map

        welds = {"weld": table.weld} | ({"crossing": crossing.weld} if crossing else {})
        columns = {"distance_mm": table.distances_mm}
        for name, line in ({"robot": table.robot} | welds).items():
            columns |= {f"{name}_x_mm": line.real, f"{name}_y_mm": line.imag}
        return {
            "path": _save_columns(self._folder / "path.csv", columns),
            "map": weld_map(record, table.robot, list(welds.values()), self._folder / "map.png"),
        }

    def finish(self, record: WeldRecord, summary: Summary) -> dict[str, Path]:
        self._context.threads.on_progress(PROGRESS, record.frames, record.frames)
        files = {name: self._folder / f"{name}.csv" for name in self._tables} | self._video.files
        files |= {path.stem.replace("-", "_"): path for path in sorted(self._folder.glob("live-*.mkv"))}
        if len(record.stripes) < len(self._axes):
            _drop_other_stripes(files["frames"], list(record.stripes))
        if record.followed_stripe and record.frames > 1:
            from flawline.weld.report.plots import along_the_weld  # Matplotlib is slow to import

            axis = list[str](STRIPES).index(record.followed_stripe)
            surface = self._surfaces[axis].surface(self._rig, axis, record.junctions)
            files["plots"] = along_the_weld(record, files["frames"], surface, self._folder / "plots.png")
            if surface:
                files["surface"] = surface.save(self._folder / "surface.ply")
            if summary.table and record.length_mm:
                files |= self._map(record, summary.table, summary.crossing)
        if (table := summary.table) and record.has_limits() and record.followed_stripe:
            grades = {"distance_mm": table.distances_mm} | {name: table.sections[name] for name in Section._fields}
            files["grades"] = _save_columns(self._folder / "grades.csv", grades)
        return files
