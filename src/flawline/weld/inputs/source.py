"""Each kind of source as one feed of readings: a recording, a table of height profiles, or a live stream."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from flawline.arrays import Array
from flawline.core.errors import InputError
from flawline.sources.files.hashes import hash_files
from flawline.sources.frames import Frame, array_frames, expected_frames, file_frames, read_ahead
from flawline.sources.live.stream import Stream
from flawline.sources.parts import Part
from flawline.sources.tables.heights import is_table, read_heights
from flawline.sources.tables.odometry import Odometry, Pose, listen_for_odometry, read_odometry
from flawline.weld.inputs.live import Steering, live_readings
from flawline.weld.inputs.scan import Scanner
from flawline.weld.pipeline import Pipeline
from flawline.weld.recipe import WeldRecipe
from flawline.weld.rig import Rig
from flawline.weld.tracking.reading import Reading

Placed = tuple[Reading, Array, Pose | None]


@dataclass(frozen=True)
class Feed:
    readings: Iterator[Placed]
    """If the source fails midway, all that was read comes before the InputError."""
    pipeline: Pipeline
    rig: Rig | None
    has_travel: bool
    files: list[Path] = field(default_factory=list)
    expected: int = 0
    stream: Stream | None = None

    def sha256(self) -> str | None:
        """Of the files, for hashing every pixel of a video would take longer than measuring it."""
        return hash_files(filter(Path.is_file, self.files)) if self.files else None


def _recorded(frames: Iterable[Frame], pipeline: Pipeline, recipe: WeldRecipe, travel: Odometry) -> Iterator[Placed]:
    waiting: deque[Array] = deque()
    failure = None
    try:
        for image, name, time_s in frames:
            if time_s is None and recipe.frames_per_s:
                time_s = pipeline.frames / recipe.frames_per_s
            reading = pipeline.push(image, time_s, name=name)
            waiting.append(image)
            if reading:
                yield reading, waiting.popleft(), travel.at(reading.time_s)
    except InputError as error:
        failure = error
    for reading in pipeline.flush():
        yield reading, waiting.popleft(), travel.at(reading.time_s)
    if failure:
        raise failure


def _scanned(path: Path, recipe: WeldRecipe) -> Feed:
    if recipe.rig or recipe.speed_mm_s or recipe.odometry:
        raise InputError(f"{path} holds height profiles, which take no rig, speed or odometry.")
    scanner = Scanner(str(path), profiles := read_heights(path))
    pipeline = Pipeline(scanner.rig, recipe, recipe.lag_frames)

    def readings() -> Iterator[Reading]:
        yield from filter(None, (pipeline.push_profiles([scanner.profile(each), None], None) for each in profiles))
        yield from pipeline.flush()

    along = [each.y_mm for each in profiles]
    placed = ((each, scanner.canvas, Pose(along[each.frame], along[each.frame], 0, 0)) for each in readings())
    return Feed(placed, pipeline, scanner.rig, True, [path], len(profiles))


def _live(
    address: str, rig: Rig | None, recipe: WeldRecipe, folder: Path | None, steering: Steering | None, stack: ExitStack
) -> Feed:
    if recipe.odometry:
        raise InputError("A table of odometry belongs to a recording. For a live run, set odometry_udp.")
    if steering and recipe.speed_mm_s:
        raise InputError("A steered robot stops and turns, so speed_mm_s cannot place its readings. Set odometry_udp.")
    heard = stack.enter_context(listen_for_odometry(recipe.odometry_udp)) if recipe.odometry_udp else None
    stream, pipeline = stack.enter_context(Stream(address, folder)), Pipeline(rig, recipe, lag=0)
    arriving = stack.enter_context(closing(live_readings(stream, pipeline, recipe.duration_s, steering)))

    def readings() -> Iterator[Placed]:
        first_s, steady = None, Odometry(recipe.speed_mm_s)
        for reading, image in arriving:
            taken_s = reading.time_s or 0.0
            first_s = first_s or taken_s
            reading.time_s = taken_s - first_s
            yield reading, image, heard.at(taken_s) if heard else steady.at(reading.time_s)

    return Feed(readings(), pipeline, rig, bool(heard or recipe.speed_mm_s), stream=stream)


def open_feed(
    given: Part | Iterable[Array],
    rig: Rig | None,
    recipe: WeldRecipe,
    jobs: int,
    folder: Path | None,
    steering: Steering | None,
    stack: ExitStack,
) -> Feed:
    if isinstance(given, Part) and given.address:
        return _live(given.address, rig, recipe, folder, steering, stack)
    if steering or recipe.odometry_udp:
        raise InputError("Steering and odometry_udp need a live source. A recording never steers a robot.")
    files = given.files() if isinstance(given, Part) else []
    if len(files) == 1 and is_table(files[0]):
        return _scanned(files[0], recipe)
    travel = read_odometry(recipe.odometry) if recipe.odometry else Odometry(recipe.speed_mm_s)
    frames = file_frames(files, jobs=jobs) if isinstance(given, Part) else array_frames(given, "frame")
    pipeline = Pipeline(rig, recipe, recipe.lag_frames)
    readings = _recorded(read_ahead(frames) if files and jobs > 1 else frames, pipeline, recipe, travel)
    return Feed(readings, pipeline, rig, bool(recipe.odometry or recipe.speed_mm_s), files, expected_frames(files))
