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

MEASURED_SIGHTINGS = 5
PATCH = 33  # samples across twice a flaw's box
LONGEST_FILL = 5  # views
_y, _x = np.mgrid[-2 : 2 : PATCH * 1j, -2 : 2 : PATCH * 1j]
_CORE, _AROUND = np.hypot(_x, _y) <= 1.1, np.hypot(_x, _y) > 1.3
_TERMS = np.stack([np.ones_like(_x), _x, _y, _x * _x, _x * _y, _y * _y], axis=-1)
_FIT = np.linalg.pinv(_TERMS[_AROUND])


class Spot(NamedTuple):
    contrast: float
    """Over a smooth surface through its surroundings."""
    noise: float
    length_px: float


def measure_spot(view: Array, exposure: Exposure, point: Array, half: Array) -> Spot:
    size = [max(round(4 * float(each)), 8) for each in half]
    x0, y0 = np.maximum(point - size, 0).astype(int)
    near = exposure.scale(view[y0 : y0 + 2 * size[1] + 1, x0 : x0 + 2 * size[0] + 1])
    crop = cv2.getRectSubPix(near, size, (float(point[0] - x0), float(point[1] - y0)))
    patch = cv2.resize(blur(crop, max(float(half.min()) / 5, 0.5)), (PATCH, PATCH), interpolation=cv2.INTER_AREA)
    signal = (patch - _TERMS @ (_FIT @ patch[_AROUND]))[_CORE]
    contrast = float(signal.max() if signal.mean() >= 0 else signal.min())
    # A box is as long as a round flaw, but a slanted one runs along its diagonal.
    mass = np.maximum(signal * np.sign(contrast) - 0.3 * abs(contrast), 0) + 1e-12
    spread = np.cov([_x[_CORE] * half[0], _y[_CORE] * half[1]], aweights=mass, bias=True)
    along = np.sqrt(np.linalg.eigvalsh(spread)[1] / (spread.diagonal().max() + 1e-12))
    length_px = 2 * float(half.max() * np.clip(along, 1, np.hypot(*half) / half.max()))
    return Spot(contrast, noise_level(crop), length_px)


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
            for gone, point in enumerate(np.concatenate(path[1:-1]), 1):
                point += (end - path[-1][0]) * gone / len(steps)
                if np.all((point >= 0) & (point < observed.exposure.size)):
                    sightings.append(_sighting(observed.exposure.size, first + gone, point, half, filled=True))
    return sorted(sightings, key=lambda each: each.view)


def measure(tracks: list[Track], observed: Observations, mm_per_px: float | None, first_id: int) -> list[Flaw]:
    """The surest first. Sizes come from a flaw's best sightings; a view foreshortens it, so a long one counts."""
    flaws = []
    for number, track in enumerate(sorted(tracks, key=lambda track: (-track.score, -len(track.nodes))), first_id):
        best = sorted(track.nodes, key=lambda node: -observed.found[node[0]].scores[node[1]])[:MEASURED_SIGHTINGS]
        contrasts, noises, lengths = np.transpose(
            [
                measure_spot(
                    observed.views[v], observed.exposure, observed.found[v].points[i], observed.found[v].half_sizes[i]
                )
                for v, i in best
            ]
        )
        length_px = float(np.percentile(lengths, 75))
        flaw = Flaw(
            id=number,
            score=round(track.score, 4),
            kind=track.kind,
            length_px=round(length_px, 1),
            length_mm=round(length_px * mm_per_px, 2) if mm_per_px else None,
            contrast=round(float(np.median(contrasts)), 4),
            contrast_to_noise=round(float(np.median(np.abs(contrasts) / noises)), 1),
            sightings=_sightings(track, observed),
            best_view=best[0][0],
        )
        flaws.append(flaw)
    return flaws
