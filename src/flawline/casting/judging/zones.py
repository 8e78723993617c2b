"""Which zones a flaw lies in. It is carried along the part's motion to the view where each zone was drawn."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.casting.motion.flow import textures_of
from flawline.casting.motion.poses import Poses
from flawline.casting.motion.step import apply_homography
from flawline.casting.observations import Observations
from flawline.casting.quality.exposure import measure_exposure
from flawline.casting.recipe import Zone
from flawline.casting.record import Flaw, Sighting
from flawline.core.errors import InputError
from flawline.sources.files.images import checked, read_pages, to_grey

DRIFT = 0.004  # of a view's longer side, at each step
DRIFT_OUT_OF_VIEW = 0.12  # of the distance gone where no view shows the way
CARRIED_SIGHTINGS = 3


@dataclass(frozen=True)
class Outline:
    name: str
    view: int | None
    """None if the view it was drawn on is not in this sequence."""
    polygon: Array


@dataclass(frozen=True)
class Membership:
    zones: frozenset[str]
    """Those that the flaw may touch."""
    surely: frozenset[str]
    """Those that hold all of it."""
    lost: bool


def outline(zone: Zone, observed: Observations, negative: bool) -> Outline:
    exposure, polygon = observed.exposure, np.array(zone.polygon_px)
    if zone.picture is None:
        size = np.array(zone.size_px)
        if (polygon.max(axis=0) < 0).any() or (polygon.min(axis=0) > size).any():
            raise InputError(f"Zone '{zone.name}' lies outside its view of {size[0]}×{size[1]} px.")
        zoom = exposure.size / size
        is_there = zone.view < len(observed.views) and np.ptp(zoom) < 0.02 * zoom.max()
        return Outline(zone.name, zone.view if is_there else None, (polygon + 0.5) * zoom - 0.5)
    drawn = measure_exposure([to_grey(checked(str(zone.picture), read_pages(zone.picture)[0]))], negative)
    thumbnail = cv2.resize(drawn.thumbnails[0], exposure.live.shape[::-1])
    (texture,) = textures_of([thumbnail], exposure.live)
    for view, alignment in Poses(exposure.thumbnails, exposure.live).find(thumbnail, texture, zone.view, 8)[:1]:
        small = (polygon + 0.5) / drawn.size * thumbnail.shape[::-1] - 0.5
        return Outline(zone.name, view, (apply_homography(alignment.homography, small) + 0.5) * exposure.zoom - 0.5)
    return Outline(zone.name, None, polygon)


def _route(start: int, goal: int, observed: Observations) -> list[int] | None:
    """The shorter way round whose steps are all known: a step's number, or its complement to take it backwards."""
    count = len(observed.motion)
    forwards = [(start + n) % count for n in range((goal - start) % count)]
    backwards = [~((start - 1 - n) % count) for n in range((start - goal) % count)]
    known = [step is not None and step.whole_part for step in observed.motion]
    routes = [route for route in (forwards, backwards) if all(known[max(step, ~step)] for step in route)]
    return min(routes, key=len, default=None)


def _carry(sighting: Sighting, route: list[int], observed: Observations) -> tuple[Array, float]:
    """Where it arrives, and how far that may be off."""
    point, size = np.array([[sighting.x_px, sighting.y_px]]), observed.exposure.size
    margin = DRIFT * max(size) * math.sqrt(len(route))
    for number in route:
        step = observed.motion[max(number, ~number)]
        assert step
        before, point = point, step.transfer(point) if number >= 0 else step.transfer_back(point)
        if not np.all((point >= 0) & (point < size)):
            margin += DRIFT_OUT_OF_VIEW * float(np.linalg.norm(point - before))
    return point[0], margin


def locate(flaw: Flaw, outlines: list[Outline], observed: Observations) -> Membership:
    zones, surely, lost = set(), set(), False
    for each in outlines:
        routes = [(s, _route(s.view, each.view, observed)) for s in flaw.sightings if each.view is not None]
        nearest = sorted(((s, route) for s, route in routes if route is not None), key=lambda pair: len(pair[1]))
        depths = []
        for sighting, route in nearest[:CARRIED_SIGHTINGS]:
            point, margin = _carry(sighting, route, observed)
            depth = cv2.pointPolygonTest(each.polygon.astype(np.float32), np.clip(point, -1e6, 1e6).tolist(), True)
            depths.append((depth - margin - flaw.length_px / 2, depth + margin + flaw.length_px / 2))
        lost |= not depths
        if not depths or any(most > 0 for _, most in depths):
            zones.add(each.name)
        if depths and all(least > 0 for least, _ in depths):
            surely.add(each.name)
    return Membership(frozenset(zones), frozenset(surely), lost)
