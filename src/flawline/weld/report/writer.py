"""A weld's tables and pictures. They are written as the readings come, and memory does not grow with the video."""

import csv
import math
from pathlib import Path
from threading import Thread

from flawline.core.context import Context
from flawline.sources.tables.odometry import Pose
from flawline.weld.candidates.triangulation import optics_of
from flawline.weld.inputs.source import Capture, WeldSource
from flawline.weld.recipe import WeldRecipe
from flawline.weld.record import WeldRecord
from flawline.weld.report.overlay import OPENING_FRAMES, OverlayVideo, draw
from flawline.weld.report.surface import SurfaceRows
from flawline.weld.report.tables import FollowedTable, read_some
from flawline.weld.rig import Rig
from flawline.weld.stripes.profile import STRIPES
from flawline.weld.summaries.places import on_map, toes_on_robot
from flawline.weld.summaries.summary import Summary
from flawline.weld.surface.section import Section
from flawline.weld.surface.survey import Surveyed
from flawline.weld.tracking.reading import Reading, Weld

FLUSH_FRAMES, MAP_POINTS = 20, 5000
PROGRESS = "Following the weld"


def _drop_other_stripes(table: Path, stripes: list[str]) -> None:
    """Without a rig, which stripes there are is known only at the end."""
    kept = table.with_suffix(".kept")
    with table.open(encoding="utf-8") as source, kept.open("w", encoding="utf-8") as target:
        target.writelines(line for line in source if line.split(",", 3)[2] in (*stripes, "stripe"))
    kept.replace(table)


def _load_plots() -> None:
    import flawline.weld.report.plots  # noqa: F401


class ReportWriter:
    def __init__(self, source: WeldSource, recipe: WeldRecipe, context: Context, is_steered: bool = False) -> None:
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
        lines = ["robot", "weld", *["crossing"] * bool(self._rig and self._rig.mount)]
        self._path = FollowedTable(
            self._folder / "path.csv", ["distance_mm", *(f"{line}_{axis}_mm" for line in lines for axis in "xy")]
        )
        self._grades = FollowedTable(self._folder / "grades.csv", ["distance_mm", *Section._fields])
        self._has_travel = source.has_travel or source.measures_travel(recipe, is_steered)
        self._optics, self._joint = optics_of(self._rig), recipe.joint
        self._kept: dict[str, Path] = {}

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
                self._tables["stripes"].write("".join(map(line.format, along, across, strict=False)))
        if self._rig and self._has_travel:
            self._add_places(self._rig, reading, capture.pose)
        self._video.add(reading, capture.image)
        self._context.preview(lambda: draw(reading, capture.image))
        # A long video waits on its decoder, and Matplotlib can load meanwhile. A live frame must not wait on that.
        if frame == OPENING_FRAMES and not capture.shot:
            Thread(target=_load_plots).start()
        if frame % FLUSH_FRAMES == 0:
            self._tables["frames"].flush()
            self._context.threads.on_progress(PROGRESS, frame + 1, max(self._expected_frames, frame + 2))

    def _add_places(self, rig: Rig, reading: Reading, pose: Pose | None) -> None:
        middles = []
        for optics, weld in zip(self._optics, reading.welds, strict=True):
            toes = toes_on_robot(rig, optics, weld)
            middle = on_map(sum(toes) / 2, pose) if toes and pose else complex(math.nan, math.nan)
            middles.append((middle.real, middle.imag))
        for axis in self._axes:
            crossing = middles[1 - axis] if rig.mount else ()
            self._path.add(axis, reading.frame, (*(pose[:3] if pose else [math.nan] * 3), *middles[axis], *crossing))

    def add_section(self, axis: int, facts: Surveyed, section: Section) -> None:
        self._grades.add(axis, facts.frame, (facts.distance_mm, *section))

    def end(self, summary: Summary) -> None:
        """The readings have ended, and it is known which stripe was followed."""
        axis = list[str](STRIPES).index(summary.followed_stripe) if summary.followed.seen else None
        has_path = summary.length_mm and summary.frames > 1
        kept = {
            "path": self._path.close(axis if has_path else None),
            "grades": self._grades.close(axis if summary.grades else None),
        }
        self._kept = {name: path for name, path in kept.items() if path}

    def close(self) -> None:
        """After that, or when the inspection has failed."""
        for file in self._tables.values():
            file.close()
        self._path.close(None)
        self._grades.close(None)
        self._video.close()

    def finish(self, record: WeldRecord, steered: dict[str, Path]) -> dict[str, Path]:
        """`steered` are the files of a steered run's log."""
        self._context.threads.on_progress(PROGRESS, record.frames, record.frames)
        files = {name: self._folder / f"{name}.csv" for name in self._tables} | self._video.files | self._kept | steered
        files |= {path.stem.replace("-", "_"): path for path in sorted(self._folder.glob("live-*.mkv"))}
        if len(record.stripes) < len(self._axes):
            _drop_other_stripes(files["frames"], list(record.stripes))
        if record.live and record.live.halts:
            from flawline.weld.report.plots import steered_path

            rows = read_some(files["steering"], record.frames // MAP_POINTS + 1)
            files["steered_path"] = steered_path(rows, record.live.halts, self._folder / "steered-path.png")
        if record.followed_stripe and record.frames > 1:
            from flawline.weld.report.plots import along_the_weld, weld_map  # Matplotlib is slow to import

            axis = list[str](STRIPES).index(record.followed_stripe)
            surface = self._surfaces[axis].surface(self._rig, axis, record.junctions, self._joint)
            files["plots"] = along_the_weld(record, files["frames"], surface, self._folder / "plots.png")
            if surface:
                files["surface"] = surface.save(self._folder / "surface.ply")
            if "path" in files:
                files["map"] = weld_map(
                    record, read_some(files["path"], record.frames // MAP_POINTS + 1), self._folder / "map.png"
                )
        return files
