"""Tracks become the flaws of a record."""

import numpy as np

from flawline.casting.candidates import Candidates
from flawline.casting.record import Flaw, Sighting
from flawline.casting.tracks import Track


def _sighting(found: Candidates, view: int, index: int, size: tuple[int, int]) -> Sighting:
    point, half = found.points[index], found.half_sizes[index]
    x, y = point.round(1).tolist()
    x0, y0, x1, y1 = np.clip([point - half, point + half], 0, np.subtract(size, 1)).round(1).ravel().tolist()
    return Sighting(view=view, x_px=x, y_px=y, box_px=(x0, y0, x1, y1))


def measure(
    tracks: list[Track], found: list[Candidates], size: tuple[int, int], mm_per_px: float | None, first_id: int
) -> list[Flaw]:
    """The surest first. A flaw's length is the longer side of its box, as a median over its sightings."""
    flaws = []
    for number, track in enumerate(sorted(tracks, key=lambda track: (-track.score, -len(track.nodes))), first_id):
        length_px = float(np.median([2 * found[view].half_sizes[index].max() for view, index in track.nodes]))
        flaw = Flaw(
            id=number,
            score=round(track.score, 4),
            length_px=round(length_px, 1),
            length_mm=round(length_px * mm_per_px, 2) if mm_per_px else None,
            sightings=[_sighting(found[view], view, index, size) for view, index in track.nodes],
        )
        flaws.append(flaw)
    return flaws
