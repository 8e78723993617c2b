"""Tracks of one flaw on several turns of the part.

A flaw comes round on its own orbit after a lag, counted in steps, and the flaws near it come round after the same lag.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from flawline.arrays import Array
from flawline.casting.motion.poses import descriptors
from flawline.casting.motion.step import Step
from flawline.casting.observations import Observations
from flawline.casting.tracking.track import Track, join

MOST_TRACKS = 150  # the strongest; the search is quadratic in them
FIRM_LOGIT = 1.0
MIN_LAG = 5  # steps
OFF_ORBIT, OFF_BY_TRAVEL = 0.01, 0.12  # of a view's longer side, and of the way along the orbit
UNLIKE = 0.4  # log of the ratio of two sightings' sizes
SAME_LAG = 0.2  # steps
NEARBY = 1  # views to each side, whose flaws must come round too
MIN_AGREEING = 0.5  # of those flaws
SAME_POSE = 0.9  # likeness of two views
TURN_TOLERANCE = 0.08


class Repeat(NamedTuple):
    first: int
    second: int
    """Two tracks."""
    views: tuple[int, int]
    lag: float


def _places(track: Track, observed: Observations) -> tuple[Array, Array, Array]:
    """The views, the points and the logs of the sizes of its firmer sightings."""
    least = min(max(observed.found[view].scores[i] for view, i in track.nodes), FIRM_LOGIT)
    firm = [(view, observed.found[view], i) for view, i in track.nodes if observed.found[view].scores[i] >= least]
    found = [(view, each.points[i], each.half_sizes[i].mean()) for view, each, i in firm]
    views, points, sizes = map(np.array, zip(*found, strict=True))
    return views, points, np.log(sizes)


def _repeats(tracks: list[Track], step: Step, observed: Observations) -> list[Repeat]:
    """Each pair of tracks that pass the same place on one orbit, the earlier first."""
    places, repeats = [_places(each, observed) for each in tracks], []
    ways = [(step.on_plane(points) - step.transfer_back(points)) / 2 for _, points, _ in places]
    for a, b in combinations(sorted(range(len(tracks)), key=lambda each: tracks[each].nodes[0][0]), 2):
        (views, points, sizes), (later, others, other_sizes) = places[a], places[b]
        if np.isin(views, later).any():
            continue
        apart = others - points[:, None]
        i, j = np.unravel_index(np.hypot(*apart.T).T.argmin(), apart.shape[:2])
        way = (ways[a][i] + ways[b][j]) / 2
        steps = float(apart[i, j] @ way / (way @ way + 1e-6))
        off = np.linalg.norm(apart[i, j] - steps * way)
        slack = OFF_ORBIT * max(observed.exposure.size) + OFF_BY_TRAVEL * abs(steps) * np.linalg.norm(way)
        lag = later[j] - views[i] - steps
        if abs(steps) <= 1 and off < slack and abs(sizes[i] - other_sizes[j]) < UNLIKE and abs(lag) >= MIN_LAG:
            pair = (a, b, (int(views[i]), int(later[j]))) if lag > 0 else (b, a, (int(later[j]), int(views[i])))
            repeats.append(Repeat(*pair, abs(lag)))
    return repeats


def _turns(repeat: Repeat, observed: Observations) -> float:
    """By how much the part turned in between."""
    angles = [step.turns for step in observed.motion[slice(*repeat.views)] if step and step.whole_part]
    return float(np.median(angles) * repeat.lag) if angles else 0.0


def _proven(repeats: list[Repeat], tracks: list[Track], observed: Observations) -> list[Repeat]:
    """Those whose lag is surely one of whole turns, the best supported first."""
    poses, proven = descriptors(observed.exposure.thumbnails), []
    views_of = [np.array([view for view, _ in track.nodes]) for track in tracks]
    for repeat in repeats:
        near = {n for n, views in enumerate(views_of) if np.abs(views - repeat.views[0]).min() <= NEARBY}
        agreeing = [each for each in repeats if each.first in near and abs(each.lag - repeat.lag) < SAME_LAG]
        count = min(len({each.first for each in agreeing}), len({each.second for each in agreeing}))
        # Like spokes may hold like flaws, so a picture alone proves nothing.
        turns = _turns(repeat, observed) if poses[repeat.views[0]] @ poses[repeat.views[1]] > SAME_POSE else 0
        is_whole_turn = round(turns) > 0 and abs(turns / round(turns) - 1) < TURN_TOLERANCE
        if is_whole_turn or (count >= max(2, MIN_AGREEING * len(near)) and not 0 < turns < 0.5):
            proven.append((-count, abs(repeat.lag - float(np.median([each.lag for each in agreeing]))), repeat))
    return [repeat for *_, repeat in sorted(proven)]


def join_turns(tracks: list[Track], observed: Observations) -> list[Track]:
    """The tracks come with the strongest first, and each joined one keeps the score and the kind of its strongest."""
    known = sorted((step for step in observed.motion if step), key=lambda step: step.length_px)
    if len(tracks) < 2 or len(known) < MIN_LAG:
        return tracks
    repeats = _repeats(tracks[:MOST_TRACKS], known[len(known) // 2], observed)
    proven = _proven(repeats, tracks, observed)
    # A proven lag holds for half a turn to each side, also where a flaw has no neighbour to bear it out.
    proven += [
        each
        for proof in proven
        for each in repeats
        if abs(each.lag - proof.lag) < SAME_LAG and abs(each.views[0] - proof.views[0]) <= proof.lag / 2
    ]
    pairs = [(tracks[each.first].nodes[0], tracks[each.second].nodes[0]) for each in proven]
    owner = {node: number for number, track in enumerate(tracks) for node in track.nodes}
    groups = {min(map(owner.__getitem__, nodes)): nodes for nodes in join([*(each.nodes for each in tracks), *pairs])}
    return [Track(groups[number], tracks[number].score, tracks[number].kind) for number in sorted(groups)]
