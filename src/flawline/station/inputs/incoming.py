"""Which parts lie in the watched folder, at any depth, and what proves one whole."""

import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from flawline.core.errors import InputError
from flawline.core.part import GENERIC_FOLDERS, Part, PartForm
from flawline.sources import files
from flawline.sources.files.images import is_dicom, is_image, page_count
from flawline.sources.frames import expected_frames, file_frames
from flawline.sources.parts import DRAFTS, UNFINISHED, is_note, is_results, is_video, listing, series_gap
from flawline.sources.scans.heights import is_cloud, is_scan
from flawline.station.station import MARKER

DEEPEST = 8  # folders; a link may lead round in a circle


def _is_input(path: Path, form: PartForm) -> bool:
    if is_image(path):
        return True
    return form != PartForm.PICTURE and (
        is_video(path) or (form == PartForm.RECORDING and is_scan(path) and not is_note(path))
    )


def parts_in(folder: Path, form: PartForm, note: Callable[[Path, str | None], None], depth: int = 0) -> Iterator[Part]:
    """`note` hears of each entry, with why it is not inspected if that needs saying. Only `folder` itself must open."""
    inputs, inner = [], []
    for path in listing(folder):
        note(path, None)
        try:
            mode = path.stat().st_mode
            if stat.S_ISDIR(mode):
                inner += [] if is_results(path) or path.name.lower().endswith(UNFINISHED) else [path]
            elif not stat.S_ISREG(mode):  # to open a pipe or a device is to wait for ever
                note(path, "it is no plain file")
            elif _is_input(path, form):
                inputs.append(path)
            elif not (
                is_note(path) or path.name == MARKER or path.name.lower().endswith(DRAFTS) or (depth and is_scan(path))
            ):
                note(path, "it is no input of this inspection")
        except (OSError, InputError) as error:
            note(path, getattr(error, "strerror", "it cannot be read").lower())
    footage = [path for path in inputs if not is_scan(path)] or inputs  # beside a video, a table is its odometry
    if depth and form != PartForm.PICTURE and footage and _is_one_part(footage):
        # Beside a folder named views, a picture is only a preview.
        yield from [] if any(path.name.lower() in GENERIC_FOLDERS for path in inner) else [Part((folder,))]
    else:
        yield from (Part((path,)) for path in (footage if depth else inputs))
    for path in inner:
        try:
            if depth == DEEPEST:
                raise InputError
            yield from parts_in(path, form, note, depth + 1)
        except InputError, OSError:
            note(path, "it cannot be opened")


def _is_one_part(inputs: list[Path]) -> bool:
    """A folder of views or frames, or of one file. Several files that each hold a sequence are as many parts."""
    return not is_scan(inputs[0]) and (len(inputs) == 1 or (is_image(inputs[0]) and page_count(inputs[0]) <= 1))


def decodes(path: Path) -> bool:
    """A writer that has paused within a frame leaves a file that does not decode to its end."""
    with suppress(InputError):
        return is_scan(path) or sum(1 for _ in file_frames([path], grey=True)) > 0
    return False


def _came_ns(path: Path) -> int:
    """A copy may keep its date, but not the time of its inode."""
    return max((status := path.stat()).st_mtime_ns, status.st_ctime_ns)


def _is_marked(part: Part, paths: list[Path]) -> bool:
    """A marker that came before the files is that of an earlier shot, or was copied ahead of them."""
    source, newest = part.source, max(map(_came_ns, paths))
    markers = [source.with_name(f"{name}.{MARKER}") for name in (source.name, source.stem)]
    if source.is_dir():
        markers += [source / MARKER, *[source.parent / MARKER] * (source.name.lower() in GENERIC_FOLDERS)]
    return any(marker.is_file() and _came_ns(marker) >= newest for marker in markers)


def is_whole(part: Part, paths: list[Path], form: PartForm, views: int | None) -> bool | None:
    """True on proof, False on proof of the opposite, and else None. `views` is how many it should have, if known."""
    if form == PartForm.PICTURE:
        return True
    if part.source.is_dir() and any(path.suffix.lower() in UNFINISHED for path in listing(part.source)):
        return False
    if _is_marked(part, paths) and not series_gap(paths):
        return True
    only = paths[0] if len(paths) == 1 else None
    if views and not (only and is_scan(only)):
        count = page_count(only) if only and is_image(only) else expected_frames(paths)
        if count:
            return count >= views
    if only and (is_cloud(only) or (is_dicom(only) and page_count(only) > 1)):  # their headers count what is to come
        return True
    return True if only and is_video(only) and files.video.states_its_length(only) else None
