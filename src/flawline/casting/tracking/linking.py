"""The default tracking stage: link the net's candidates over many views, and weigh each track's evidence."""

import math
import statistics
from collections.abc import Callable, Sequence

import numpy as np

from flawline.casting.candidates.candidate import Candidates, distances
from flawline.casting.motion.step import Motion, unknown_steps
from flawline.casting.observations import Observations
from flawline.casting.recipe import CastingRecipe
from flawline.casting.record import KINDS
from flawline.casting.tracking.blemishes import find_fixed
from flawline.casting.tracking.repeats import join_turns
from flawline.casting.tracking.track import Node, Track, Tracks, count_nodes, join
from flawline.core.wording import numbered

FURTHEST_LINK = 6  # views: a flaw may hide behind a rib for a while
SLACK = 0.005  # of a view's longer side: how far a well-predicted pore may still be off
SLACK_BY_TRAVEL = 0.04
SLACK_BY_SIZE = 0.4
GATE = 2.5  # in slacks
SKIP_COST = 0.7  # for each view skipped, in logits
FIRM_LOGIT = -1.0
FILLED_VIEWS = 1  # a weak sighting is kept only this near to a firm one
MAX_LEAD = 1.5  # of the best sighting over the next, so that a flash of noise does not carry a weak track
LONE_BONUS, PER_LOG_SIGHTING, MOST_COUNTED = -2.56, 1.8, 7  # a track's bonus grows with the log of its sightings
USUAL_SIZE, BY_LOG_SIZE = 5 / 384, 0.6
STILL_POSES = 2  # what one pose counts as, seen again and again: that rules out noise, and no more
ASKED_SIGHTINGS = 6


def links(found: list[Candidates], motion: Motion, longer_side_px: int) -> list[tuple[Node, Node]]:
    """Every plausible link from a candidate to one in a later view, the best first."""
    ranked = []
    for view, here in enumerate(found):
        by_flow = on_plane = here.points
        for gap in range(1, min(FURTHEST_LINK, len(found) - 1) + 1):
            step, later = motion[(view + gap - 1) % len(found)], (view + gap) % len(found)
            if step is None:
                break
            there = found[later]
            by_flow, on_plane = step.transfer(by_flow), step.on_plane(on_plane)
            miss = np.minimum(distances(by_flow, there.points), distances(on_plane, there.points))
            travel = np.linalg.norm(on_plane - here.points, axis=1, keepdims=True) / math.sqrt(gap)
            sizes, other_sizes = here.half_sizes.mean(axis=1, keepdims=True), there.half_sizes.mean(axis=1)
            slack = np.hypot(
                SLACK * longer_side_px + SLACK_BY_TRAVEL * travel, SLACK_BY_SIZE * (sizes + other_sizes) / 2
            )
            weaker = np.minimum(np.minimum(here.scores[:, None], there.scores), 3.0)
            unlike = np.log(sizes / other_sizes) ** 2
            gain = weaker + 4.5 - (miss / slack) ** 2 / 2 - SKIP_COST * (gap - 1) - 2 * unlike
            plausible = np.argwhere((gain > 0) & (miss < GATE * slack))
            ranked += [(-gain[i, j], (view, int(i)), (later, int(j))) for i, j in plausible]
    return [(first, second) for _, first, second in sorted(ranked)]


def evidence(logits: Sequence[float], poses: int, size: float = USUAL_SIZE) -> float:
    """A track's logit: the mean of its best sightings, with a bonus for being seen in many poses.

    A sum would not do, because regular structure tracks as long as a flaw does. It is never less than its best
    sighting would be alone, so nothing is lost where the part cannot be followed. Being seen again rules out noise,
    and so says more for a small `size`, which is half a flaw's as a share of the view.
    """
    best = np.sort(logits)[::-1]
    count = np.arange(1, len(best) + 1)
    alone, per_log = best[0], PER_LOG_SIGHTING - BY_LOG_SIZE * np.log(np.clip(size / USUAL_SIZE, 0.4, 5))
    best[0] = min(best[0], best[:2][-1] + MAX_LEAD)
    together = np.cumsum(best) / count + per_log * np.log(np.minimum(count, min(poses, MOST_COUNTED)))
    return LONE_BONUS + float(max(alone, together.max()))


def _trim(nodes: list[Node], logits: list[float]) -> list[Node]:
    """Without the weak sightings that a track picks up by chance after its flaw has gone."""
    least = min(statistics.median(logits), FIRM_LOGIT)
    firm = [view for (view, _), logit in zip(nodes, logits, strict=True) if logit >= least]
    return [(view, index) for view, index in nodes if min(abs(each - view) for each in firm) <= FILLED_VIEWS]


def _inside(found: list[Candidates], track: Track, other: Track) -> bool:
    """Whether a track stays within another's outline: a second peak on one wide flaw."""
    others = dict(other.nodes)
    near = [
        np.all(
            np.abs(found[view].points[index] - found[view].points[others[view]])
            < np.maximum(found[view].half_sizes[index], found[view].half_sizes[others[view]])
        )
        for view, index in track.nodes
        if view in others
    ]
    return 2 * int(np.sum(near)) > max(len(near), len(track.nodes) / 2)


def _score(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))


def _weigh(group: list[Node], observed: Observations) -> Track:
    found, near_px = observed.found, 2 * SLACK * max(observed.exposure.size)
    logits = [float(found[view].scores[index]) for view, index in group]
    # The same pose again shows the same structure again.
    has_moved = np.ptp([found[view].points[index] for view, index in group], axis=0).max() > near_px or any(
        (step := observed.motion[view]) and step.length_px > near_px for view, _ in group
    )
    size = statistics.median(math.sqrt(math.prod(found[view].half_sizes[index])) for view, index in group)
    logit = evidence(logits, len(group) if has_moved else STILL_POSES, size / max(observed.exposure.size))
    kinds = np.exp(np.minimum(logits, 3)) @ np.array([found[view].kind_logits[index] for view, index in group])
    return Track(_trim(group, logits), _score(logit), KINDS[kinds.argmax()])


def _one_a_flaw(tracks: list[Track], found: list[Candidates]) -> list[Track]:
    distinct: list[Track] = []
    for track in sorted(tracks, key=lambda track: -track.score):
        if not any(_inside(found, track, other) for other in distinct):
            distinct.append(track)
    return distinct


def _is_explained(track: Track, found: list[Candidates], is_regular: Callable[[Node], bool]) -> bool:
    best = sorted(track.nodes, key=lambda node: -found[node[0]].scores[node[1]])[:ASKED_SIGHTINGS]
    return 2 * sum(map(is_regular, best)) > len(best)


def _split(tracks: list[Track], recipe: CastingRecipe) -> tuple[list[Track], list[Track]]:
    """Into flaws and undecided tracks."""
    flaws = [track for track in tracks if track.score >= recipe.reject_score]
    return flaws, [track for track in tracks if track.score < recipe.reject_score]


def follow_links(observed: Observations, recipe: CastingRecipe, is_regular: Callable[[Node], bool] | None) -> Tracks:
    found, motion, longer_side_px = observed.found, observed.motion, max(observed.exposure.size)
    fixed = find_fixed(found, motion, longer_side_px)
    nodes = [(view, int(index)) for view, mask in enumerate(fixed) for index in np.flatnonzero(~mask)]
    linked = [link for link in links(found, motion, longer_side_px) if not any(fixed[v][i] for v, i in link)]
    hopeless = math.log(recipe.review_score / (1 - recipe.review_score)) - evidence(
        [0.0] * MOST_COUNTED, MOST_COUNTED, 0
    )
    groups = join([*linked, *((node,) for node in nodes)])
    tracks = [_weigh(group, observed) for group in groups if max(found[v].scores[i] for v, i in group) >= hopeless]
    strong = [track for track in tracks if track.score >= recipe.review_score]
    left = {
        "Not fixed to the detector": len(nodes),
        "Enough evidence along the track": count_nodes(t.nodes for t in strong),
    }
    if is_regular:
        strong = [track for track in strong if not _is_explained(track, found, is_regular)]
        left["Not in the taught examples"] = count_nodes(track.nodes for track in strong)
    distinct = join_turns(_one_a_flaw(strong, found), observed)
    left["One track a flaw"] = count_nodes(track.nodes for track in distinct)
    warnings = []
    if lost := unknown_steps(motion):
        warnings.append(f"The part could not be followed on from {numbered('view', lost)}: a flaw may be listed twice.")
    return Tracks(*_split(distinct, recipe), left, warnings=warnings)


def follow_deviations(observed: Observations, recipe: CastingRecipe) -> Tracks:
    """The limit was learnt on single views, so a deviation is as strong as its best one.

    It counts even where it stays put, for the examples would show a blemish that is not new.
    """
    found = observed.found
    alone = [((view, index),) for view, each in enumerate(found) for index in range(len(each))]
    groups = join([*links(found, observed.motion, max(observed.exposure.size)), *alone])
    tracks = [Track(group, _score(max(found[v].scores[i] for v, i in group)), "deviation") for group in groups]
    strong = [track for track in tracks if track.score >= recipe.review_score]
    return Tracks(*_split(join_turns(_one_a_flaw(strong, found), observed), recipe), {})
