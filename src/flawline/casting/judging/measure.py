"""Tracks become the flaws of a record."""

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.casting.observations import Observations
from flawline.casting.quality.exposure import Exposure
from flawline.casting.quality.noise import blur, noise_level
from flawline.casting.record import Flaw, Sighting
from flawline.casting.tracking.track import Track

MEASURED_SIGHTINGS = 9
PATCH = 33  # samples across twice a flaw's box
LONGEST_FILL, WORST_FILL = 5, 0.15  # views, and the motion's miss as a share of a view's longer side
_y, _x = np.mgrid[-2 : 2 : PATCH * 1j, -2 : 2 : PATCH * 1j]
_CORE, _AROUND = np.hypot(_x, _y) <= 1.1, np.hypot(_x, _y) > 1.3
_TERMS = np.stack([np.ones_like(_x), _x, _y, _x * _x, _x * _y, _y * _y], axis=-1)
_FIT = np.linalg.pinv(_TERMS[_AROUND])


class Spot(NamedTuple):
    contrast: float
    """Over a smooth surface through its surroundings."""
    noise: float


def measure_spot(view: Array, exposure: Exposure, point: Array, half: Array) -> Spot:
    size = [max(round(4 * float(each)), 8) for each in half]
    x0, y0 = np.maximum(point - size, 0).astype(int)
    near = exposure.scale(view[y0 : y0 + 2 * size[1] + 1, x0 : x0 + 2 * size[0] + 1])
    crop = cv2.getRectSubPix(near, size, (float(point[0] - x0), float(point[1] - y0)))
    patch = cv2.resize(blur(crop, max(float(half.min()) / 5, 0.5)), (PATCH, PATCH), interpolation=cv2.INTER_AREA)
    signal = (patch - _TERMS @ (_FIT @ patch[_AROUND]))[_CORE]
    contrast = float(signal.max() if signal.mean() >= 0 else signal.min())
    return Spot(contrast, noise_level(crop))


def _sighting(size_px: tuple[int, int], view: int, point: Array, half: Array, filled: bool = False) -> Sighting:
    x, y = point.round(1).tolist()
    box = np.clip([point - half, point + half], 0, np.subtract(size_px, 1)).round(1).ravel().tolist()
    return Sighting(view=view, x_px=x, y_px=y, box_px=tuple(box), filled=filled)


def _sightings(track: Track, observed: Observations) -> list[Sighting]:
    """With the views between two sightings filled in: the motion places them, and its miss is shared out."""
    places = [(v, observed.found[v].points[i], observed.found[v].half_sizes[i]) for v, i in track.nodes]
    sightings = [_sighting(observed.exposure.size, *place) for place in places]
    for (first, start, half), (last, end, _) in pairwise(places):
        steps = [step for step in observed.motion[first:last] if step]
        if 1 < last - first == len(steps) <= LONGEST_FILL + 1:
            path = [start[None]]
            for step in steps:
                path.append(step.transfer(path[-1]))
            if np.linalg.norm(end - path[-1][0]) > WORST_FILL * max(observed.exposure.size):
                continue  # the flaw left the view, and came round again
            for gone, point in enumerate(np.concatenate(path[1:-1]), 1):
                point += (end - path[-1][0]) * gone / len(steps)
                if np.all((point >= 0) & (point < observed.exposure.size)):
                    sightings.append(_sighting(observed.exposure.size, first + gone, point, half, filled=True))
    return sorted(sightings, key=lambda each: each.view)


def measure(tracks: list[Track], observed: Observations, mm_per_px: float | None) -> list[Flaw]:
    """Not yet numbered. Sizes come from a flaw's best sightings; a view foreshortens it, so a long one counts."""
    flaws = []
    for track in tracks:
        best = sorted(track.nodes, key=lambda node: -observed.found[node[0]].scores[node[1]])[:MEASURED_SIGHTINGS]
        contrasts, noises = np.transpose(
            [
                measure_spot(
                    observed.views[v], observed.exposure, observed.found[v].points[i], observed.found[v].half_sizes[i]
                )
                for v, i in best
            ]
        )
        masks = [observed.found[view].mask(index) for view, index in best]
        length_px, area_px = np.percentile([(each.length_px(), each.area_px()) for each in masks], 75, axis=0).tolist()
        flaw = Flaw(
            id=0,
            score=round(track.score, 4),
            kind=track.kind,
            length_px=round(length_px, 1),
            length_mm=round(length_px * mm_per_px, 2) if mm_per_px else None,
            area_px=round(area_px, 1),
            area_mm2=round(area_px * mm_per_px**2, 2) if mm_per_px else None,
            contrast=round(float(np.median(contrasts)), 4),
            contrast_to_noise=round(float(np.median(np.abs(contrasts) / noises)), 1),
            sightings=_sightings(track, observed),
            best_view=best[0][0],
            outlines_px=[each.astype(float).round(1).tolist() for each in masks[0].outlines],
        )
        flaws.append(flaw)
    return flaws
