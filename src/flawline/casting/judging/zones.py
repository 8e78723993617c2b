"""Which zones a flaw lies in, and where a zone lies in each view. Both are carried along the part's motion."""

import math
from collections.abc import Iterator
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
from flawline.casting.record import Flaw, Sighting, ZoneOutline
from flawline.core.errors import InputError
from flawline.sources.files.images import checked, read_pages, to_grey

DRIFT = 0.004  # of a view's longer side, at each step
DRIFT_OUT_OF_VIEW = 0.12  # of the distance gone where no view shows the way
MOST_POSES, ALIKE = 16, 0.03  # views that are tried for a zone's picture, and by how much less a twin may match
POINTS_A_SIDE, OUTLINE_POINTS = 8, 64
FAR_PX = 1e6  # a point that is carried far out of view may run off to infinity


@dataclass(frozen=True)
class Outline:
    name: str
    view: int | None
    """None if the view it was drawn on is not in this sequence."""
    polygon: Array
    is_twin: bool = False
    """It lies on a piece that looks the same, such as another spoke, and can only make a limit stricter."""


@dataclass(frozen=True)
class Membership:
    zones: frozenset[str]
    """Those that the flaw may touch."""
    surely: frozenset[str]
    """Those that hold all of it."""
    lost: bool


def outlines_of(zone: Zone, observed: Observations, negative: bool) -> list[Outline]:
    exposure, polygon = observed.exposure, np.array(zone.polygon_px)
    if zone.picture is None:
        size = np.array(zone.size_px)
        if (polygon.max(axis=0) < 0).any() or (polygon.min(axis=0) > size).any():
            raise InputError(f"Zone '{zone.name}' lies outside its view of {size[0]}×{size[1]} px.")
        zoom = exposure.size / size
        is_there = zone.view < len(observed.views) and np.ptp(zoom) < 0.02 * zoom.max()
        return [Outline(zone.name, zone.view if is_there else None, (polygon + 0.5) * zoom - 0.5)]
    drawn = measure_exposure([to_grey(checked(str(zone.picture), read_pages(zone.picture)[0]))], negative)
    thumbnail = cv2.resize(drawn.thumbnails[0], exposure.live.shape[::-1])
    (texture,) = textures_of([thumbnail], exposure.live)
    found = Poses(exposure.thumbnails, exposure.live).find(thumbnail, texture, zone.view, MOST_POSES)
    small = (polygon + 0.5) / drawn.size * thumbnail.shape[::-1] - 0.5
    return [
        Outline(zone.name, view, (apply_homography(way.homography, small) + 0.5) * exposure.zoom - 0.5, rank > 0)
        for rank, (view, way) in enumerate(found)
        if way.match >= found[0][1].match - ALIKE
    ] or [Outline(zone.name, None, polygon)]


def _route(start: int, goal: int, observed: Observations) -> list[int] | None:
    """The shorter way round whose steps are all known: a step's number, or its complement to take it backwards."""
    count = len(observed.motion)
    forwards = [(start + n) % count for n in range((goal - start) % count)]
    backwards = [~((start - 1 - n) % count) for n in range((start - goal) % count)]
    known = [step is not None and step.whole_part for step in observed.motion]
    routes = [route for route in (forwards, backwards) if all(known[max(step, ~step)] for step in route)]
    return min(routes, key=len, default=None)


def _take(number: int, points: Array, observed: Observations) -> Array:
    """The points after one step of a route."""
    step = observed.motion[max(number, ~number)]
    assert step
    return step.transfer(points) if number >= 0 else step.transfer_back(points)


def _along(polygon: Array, each_side: int) -> Array:
    """Points on its sides, since a straight line need not stay straight, nor inside a polygon that holds its ends."""
    return np.linspace(polygon, np.roll(polygon, -1, axis=0), each_side, endpoint=False, axis=1).reshape(-1, 2)


def _carry(sighting: Sighting, route: list[int], observed: Observations) -> tuple[Array, float]:
    """Where the rim of its box arrives, and how far that may be off."""
    (x0, y0, x1, y1), size = sighting.box_px, observed.exposure.size
    rim = _along(np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]]), POINTS_A_SIDE)
    drift = DRIFT * max(size) * math.sqrt(len(route))
    for number in route:
        before, rim = rim.mean(axis=0), _take(number, rim, observed)
        if not np.all(((middle := rim.mean(axis=0)) >= 0) & (middle < size)):
            drift += DRIFT_OUT_OF_VIEW * float(np.linalg.norm(middle - before))
    return rim, drift


def _depths(points: Array, polygon: Array) -> list[float]:
    """How far inside each lies; below 0 is outside."""
    corners = np.clip(polygon, -FAR_PX, FAR_PX).astype(np.float32)
    return [cv2.pointPolygonTest(corners, point, True) for point in np.clip(points, -FAR_PX, FAR_PX).tolist()]


def locate(flaw: Flaw, outlines: list[Outline], observed: Observations) -> Membership:
    """By its box in the zone's own view or, if it does not show there, in the nearest view that shows it."""
    zones, surely, lost = set(), set(), False
    for each in outlines:
        routes = [(s, _route(s.view, each.view, observed)) for s in flaw.sightings if each.view is not None]
        known = [(sighting, route) for sighting, route in routes if route is not None]
        if not known:
            zones.add(each.name)
            lost |= not each.is_twin
            continue
        sighting, route = min(known, key=lambda pair: len(pair[1]))
        rim, drift = _carry(sighting, route, observed)
        # This view may show only a piece of the flaw.
        margin = drift + max(flaw.length_px - math.dist(sighting.box_px[:2], sighting.box_px[2:]), 0) / 2
        depths = _depths(rim, each.polygon)
        if max(*depths, *_depths(_along(each.polygon, POINTS_A_SIDE), rim)) >= -margin:
            zones.add(each.name)
        if min(depths) >= margin and not each.is_twin:
            surely.add(each.name)
    return Membership(frozenset(zones), frozenset(surely), lost)


def follow(zone: Outline, observed: Observations) -> Iterator[ZoneOutline]:
    """What each view shows of it."""
    if zone.view is None or zone.is_twin:
        return
    carried = {tuple[int, ...](): _along(zone.polygon, max(OUTLINE_POINTS // len(zone.polygon), 1))}
    for view in range(len(observed.views)):
        if (route := _route(zone.view, view, observed)) is None:
            continue
        for length, number in enumerate(route, 1):
            if (so_far := tuple(route[:length])) not in carried:
                carried[so_far] = _take(number, carried[so_far[:-1]], observed)
        shown = np.clip(carried[tuple(route)], 0, np.subtract(observed.exposure.size, 1)).astype(np.float32)
        if cv2.contourArea(shown) >= 1:
            corners = cv2.approxPolyDP(shown, 0.5, True)[:, 0].astype(float).round(1)
            yield ZoneOutline(name=zone.name, view=view, polygon_px=corners.tolist())
