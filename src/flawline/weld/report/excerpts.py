"""A video of the findings that lie beyond the overlay's opening. They are known only once the weld has been graded."""

from collections.abc import Collection, Iterable
from contextlib import closing
from pathlib import Path

import numpy as np

from flawline.arrays import Array
from flawline.report.findings import INKS, marked
from flawline.weld.inputs.source import WeldSource
from flawline.weld.record import WeldRecord
from flawline.weld.report.overlay import OPENING_FRAMES, Encoder, for_video, write_captions

MOST_FINDINGS, REACH_FRAMES, FRAME_S = 12, 10, 0.1


class Excerpts:
    def __init__(self, source: WeldSource, record: WeldRecord, folder: Path, has_full_video: bool) -> None:
        self._source, self._count, self._path = source, record.frames, folder / "findings.mp4"
        placed = [(number, each, each.place) for number, each in enumerate(record.findings, 1) if each.place]
        self._shown = placed[:MOST_FINDINGS]
        if has_full_video or all(place.frame < OPENING_FRAMES for *_, place in self._shown):
            self._shown = []
        self._held: dict[int, Array] = {}

    def write(self) -> dict[str, Path]:
        near = {
            frame: (number, finding, place)
            for away in range(REACH_FRAMES, -1, -1)  # so that a frame shows the finding nearest to it
            for number, finding, place in reversed(self._shown)
            for frame in (place.frame - away, place.frame + away)
            if 0 <= frame < self._count
        }
        with closing(Encoder(self._path)) as video:
            for frame, image in self._source.images(near.keys()) if near else ():
                (number, finding, place), (picture, zoom) = near[frame], for_video(image)
                self._held |= {frame: image} if frame == place.frame else {}
                marked(picture, zoom * np.reshape(place.box_px, (2, 2)), finding.outcome)
                lines = [f"frame {frame}", f"finding {number}, worst in frame {place.frame}: {finding.title.lower()}"]
                video.add(write_captions(picture, lines, [INKS[finding.outcome]] * 2), FRAME_S)
        return {"findings_video": self._path} if self._held else {}

    def frames(self, wanted: Collection[int]) -> Iterable[tuple[int, Array]]:
        """For the findings' pictures. A video need not be decoded once more if they were all in the excerpts."""
        if self._held.keys() >= set(wanted):
            return [(frame, self._held[frame]) for frame in wanted]
        return self._source.images(wanted)
