"""From the paths that a user gave to the parts that they stand for."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from glob import glob
from itertools import pairwise
from pathlib import Path

from natsort import natsorted, ns

from flawline.core.errors import InputError
from flawline.core.finding import Finding, doubt
from flawline.core.part import GENERIC_FOLDERS, Part, PartForm
from flawline.core.record import VIEWS_MISSING
from flawline.core.wording import printable
from flawline.sources import files
from flawline.sources.files.images import PICTURE_SUFFIXES, in_series_order, is_dicom, is_image, page_count
from flawline.sources.live.address import without_secrets
from flawline.sources.scans.heights import is_scan

# A damaged file with one of these is an error. FFmpeg is asked about any other that is no picture or note.
VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".asf", ".mxf"}
    | {".mts", ".m2ts", ".ts", ".h264", ".264", ".h265", ".hevc", ".mjpg", ".mjpeg"}
)
UNFINISHED = (".tmp", ".part", ".partial", ".filepart", ".crdownload")
DRAFTS = (*UNFINISHED, ".bak", ".lrv", ".lrf")  # the last two are cameras' previews
SYSTEM_NAMES = re.compile(
    r"@eadir|@recycle|@recently-snapshot|@__thumb|[#~]snapshot|#recycle|\$recycle\.bin|recycler|__macosx|lost\+found"
    r"|system volume information|folder\.jpg|albumart.*\.jpg",
    re.IGNORECASE,
)
NOTES = (
    ".txt",
    ".md",
    ".toml",
    ".json",
    ".ini",
    ".db",
    ".xml",
    ".pdf",
    ".log",
    ".done",
    ".docx",
    ".xlsx",
    "truth.csv",
    "labels.csv",
)
MAX_STRAYS = 2  # images beside a batch's parts, such as a logo; more make the folder itself the part
RESULTS_HOME, RESULTS_FILE = Path("flawline-results"), "results.jsonl"


def live_part(address: str) -> Part:
    shown = without_secrets(address)
    return Part((Path(re.sub(r"\W+", "-", shown.split("//")[-1]).strip("-")),), address, shown)


def files_of(part: Part) -> list[Path]:
    """The files to read, in order."""
    if part.address:
        return []
    if len(part.paths) > 1 or not part.source.is_dir():
        return in_series_order(list(part.paths))
    entries = listing(part.source)
    if images := [path for path in entries if is_image(path)]:
        return in_series_order(images)
    videos = [path for path in entries if is_video(path)]
    if len(videos) != 1:
        raise InputError(f"{part.source} holds no images (PNG, JPEG, BMP, TIFF or DICOM) and not one video.")
    return videos


def truth_file(part: Part) -> Path | None:
    """Its labels: NAME.csv beside a file, or truth.csv in its folder."""
    source = part.source
    own = source.parent if source.is_file() or source.name.lower() in GENERIC_FOLDERS else source
    places = (source.with_suffix(".csv") if source.is_file() else source / "truth.csv", own / "truth.csv")
    return next((path for path in places if path.is_file() and path != source), None)


def misgivings(part: Part | None) -> tuple[list[Finding], list[str]]:
    """Doubts and warnings about what was read of a part. A caller's arrays give none."""
    if part is None:
        return [], []
    paths, beside = files_of(part), listing(part.source) if len(part.paths) == 1 and part.source.is_dir() else []
    return _doubts(paths, beside), _warnings(paths, beside)


def _warnings(paths: list[Path], beside: list[Path]) -> list[str]:
    """Signs that the files read are not the whole of one part."""
    warnings = []
    if others := [path.name for path in beside if may_hold_a_part(path) and path not in paths]:
        warnings.append(f"Not inspected, though in the part's folder: {', '.join(others[:10])}.")
    if gap := series_gap(paths):
        warnings.append(f"The files are not one unbroken series: after {gap[0].name} comes {gap[1].name}.")
    return list(map(printable, warnings))


def series_gap(paths: list[Path]) -> tuple[Path, Path] | None:
    """The first two files whose numbers do not follow one another as the rest do."""
    numbered = [re.fullmatch(r"(.*?)(\d{1,9})(\D*)", path.stem) for path in paths]
    steps = [int(b[2]) - int(a[2]) if a and b and a[1] == b[1] else None for a, b in pairwise(numbered)]
    usual, count = Counter(steps).most_common(1)[0] if steps else (None, 0)
    if usual is None or not len(steps) > count > 0.7 * len(steps) or is_dicom(paths[0]):
        return None
    return next(pair for pair, step in zip(pairwise(paths), steps, strict=True) if step != usual)


def _doubts(paths: list[Path], beside: list[Path]) -> list[Finding]:
    """Proof that some of a part's pictures were not read."""
    causes = []
    for path in beside:
        is_draft = path.suffix.lower() in UNFINISHED
        if is_draft and Path(path.stem).suffix.lower() in PICTURE_SUFFIXES and not path.with_suffix("").exists():
            causes.append(f"{path.name} has not been copied whole.")
        if path.is_dir() and may_hold_a_part(path) and sum(map(is_image, listing(path))) > len(paths) > 1:
            causes.append(f"The folder {path.name} holds more pictures than were inspected. Is it a part of its own?")
    if paths and is_dicom(paths[0]) and (taken := files.dicom.pictures_taken(paths[0])) > sum(map(page_count, paths)):
        causes.append(f"DICOM says that {taken} pictures were taken, and fewer are here.")
    return [doubt(VIEWS_MISSING, printable(cause)) for cause in causes]


def is_video(path: Path) -> bool:
    if (suffix := path.suffix.lower()) in VIDEO_SUFFIXES:
        return not path.is_dir()
    if suffix in PICTURE_SUFFIXES or path.name.lower().endswith(NOTES + DRAFTS) or is_scan(path) or is_dicom(path):
        return False
    with suppress(OSError):
        status = path.stat()
        return path.is_file() and files.video.holds_footage(path, status.st_size, status.st_ctime_ns)
    return False


def _is_hidden(path: Path) -> bool:
    return path.name.startswith(".") or SYSTEM_NAMES.fullmatch(path.name) is not None


def in_order(paths: Sequence[Path]) -> list[Path]:
    return natsorted(paths, alg=ns.PATH | ns.IGNORECASE)


def listing(folder: Path) -> list[Path]:
    try:
        own = "parts" if (folder / RESULTS_FILE).exists() else None
        return in_order([path for path in folder.iterdir() if not _is_hidden(path) and path.name != own])
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}.") from error


def _parts_in(folder: Path) -> list[Part]:
    """A folder with single images is one part. Otherwise each folder, video or multi-page file in it is one.

    So is each scan, in a folder that holds nothing else: beside a video, a table is its odometry.
    """
    try:
        entries = listing(folder)
    except InputError:
        return [Part((folder,))]  # reading it will give this part its error, and the batch goes on
    singles = tuple(path for path in entries if is_image(path) and page_count(path) == 1)
    inner = [path for path in entries if path not in singles and (is_image(path) or may_hold_a_part(path))]
    if not inner and not singles and (scans := [path for path in entries if is_scan(path) and not is_note(path)]):
        return [Part((path,)) for path in scans]
    if not inner or len(singles) > MAX_STRAYS or (singles and not any(map(may_hold_a_part, inner))):
        return [Part((folder,))]
    parts = [part for path in inner for part in (_parts_in(path) if path.is_dir() else [Part((path,))])]
    return [*parts, Part(singles)] if singles else parts


def may_hold_a_part(path: Path) -> bool:
    return not is_results(path) if path.is_dir() else is_video(path) or not path.exists()  # a link to nothing


def is_results(folder: Path) -> bool:
    """Flawline's own pictures are never input. But a part's folder may have been given as its own --out."""
    if folder.name == RESULTS_HOME.name:
        return True
    return (folder / RESULTS_FILE).exists() and not any(
        is_image(each) or may_hold_a_part(each) for each in listing(folder)
    )


def expand(sources: Sequence[Path]) -> list[Path]:
    """Windows' shells leave a wildcard to the program. Any shell's also catches the notes among the pictures."""
    paths: list[Path] = []
    for source in sources:
        matched = [] if source.exists() else glob(str(source).replace("[", "[[]")) or glob(str(source))
        paths += in_order(list(map(Path, matched))) or [source]
    if len(paths) > 1 and any(is_image(each) or may_hold_a_part(each) for each in paths):
        return [each for each in paths if not _is_no_input(each)]
    return paths


def _is_no_input(path: Path) -> bool:
    return is_results(path) or SYSTEM_NAMES.fullmatch(path.name) is not None if path.is_dir() else is_note(path)


def is_note(path: Path) -> bool:
    is_named_so = path.name.startswith(".") or path.name.lower().endswith(NOTES)
    return path.exists() and (is_named_so or (is_dicom(path) and not is_image(path)))


def find_parts(sources: Sequence[Path]) -> list[Part]:
    """Folders and files that hold a whole sequence are parts; single images listed one by one form one more."""
    sources = expand(sources)
    singles = dict.fromkeys(path for path in sources if is_image(path) and page_count(path) <= 1)
    parts = []
    for source in sources:
        if source.is_dir():
            parts += _parts_in(source)
        elif source not in singles:
            parts.append(Part((source,)))
    # A shell sorts 10 before 2, and `*/*.png` lists several parts' views.
    folders = dict.fromkeys(path.parent for path in singles)
    return parts + [Part(tuple(in_order([path for path in singles if path.parent == each]))) for each in folders]


def each_image(sources: Sequence[Path]) -> list[Part]:
    """Every image is a part, in inner folders too. A video, or a source without any, becomes an error."""

    def images(path: Path) -> list[Path]:
        inside = [each for each in listing(path) if is_image(each) or may_hold_a_part(each)]
        return [image for each in inside for image in (images(each) if each.is_dir() else [each])]

    return [
        Part((path,)) for source in expand(sources) for path in (images(source) if source.is_dir() else []) or [source]
    ]


def parts_of(sources: Sequence[Path], form: PartForm) -> list[Part]:
    return each_image(sources) if form == PartForm.PICTURE else find_parts(sources)
