"""The default tracking stage: link the net's candidates over many views, and weigh each track's evidence."""

import math
import statistics
from collections.abc import Callable

import numpy as np

from flawline.casting.candidates.candidate import Candidates, distances
from flawline.casting.candidates.net import mirrored_logit
from flawline.casting.motion.step import Motion, unknown_steps
from flawline.casting.observations import Observations
from flawline.casting.recipe import CastingRecipe
from flawline.casting.record import KINDS
from flawline.casting.tracking.blemishes import find_fixed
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
STILL_BONUS = -1.5
BONUS_AT = (1, 2, 3, 5, 8)  # sightings
BONUS = (-5.0, -1.5, 0.0, 1.0, 1.5)
UNCHECKED_BONUS = (-2.5, -1.0, 0.0, 1.0, 1.5)
ASKED_SIGHTINGS = 6
DOUBTFUL, SECOND_LOOK = 3.0, 0.75  # a track within so many logits of the least gets one, of this weight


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


def evidence(logits: list[float], checkable: bool) -> float:
    """A track's logit: the mean of its best sightings, with a bonus for having many.

    A sum would not do, because regular structure tracks as long as a flaw does. `checkable` says that the
    motion was plain, so that a flaw should have been seen again; where it was not, a lone sighting counts for more.
    """
    best = np.sort(logits)[::-1]
    count = np.arange(1, len(best) + 1)
    bonus = np.interp(count, BONUS_AT, BONUS if checkable else UNCHECKED_BONUS)
    alone = best[0] + bonus[0]
    best[0] = min(best[0], best[:2][-1] + MAX_LEAD)
    return float(max(alone, (np.cumsum(best) / count + bonus).max()))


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


def follow_links(observed: Observations, recipe: CastingRecipe, is_regular: Callable[[Node], bool] | None) -> Tracks:
    found, motion, longer_side_px = observed.found, observed.motion, max(observed.exposure.size)

    def in_mirror(node: Node, turn: int) -> float:
        view, index = node
        return mirrored_logit(observed.views[view], observed.exposure, found[view], index, turn)

    fixed = find_fixed(found, motion, longer_side_px)
    nodes = [(view, int(index)) for view, mask in enumerate(fixed) for index in np.flatnonzero(~mask)]
    linked = [link for link in links(found, motion, longer_side_px) if not any(fixed[v][i] for v, i in link)]
    # A smooth or round part shows no motion even as it turns, so only a visible step can contradict a sighting.
    plain = [step is not None and step.length_px > 2 * SLACK * longer_side_px for step in motion]

    tracks, least = [], math.log(recipe.review_score / (1 - recipe.review_score))
    for group in join([*linked, *((node,) for node in nodes)]):
        logits = [float(found[view].scores[index]) for view, index in group]
        if max(logits) + BONUS[-1] < least:
            tracks.append(Track(group, 0.0))
            continue
        logit = evidence(logits, checkable=all(plain[view] or plain[view - 1] for view, _ in group))
        places = [found[view].points[index] for view, index in group]
        if not any(plain[view] for view, _ in group) and np.ptp(places, axis=0).max() < 2 * SLACK * longer_side_px:
            logit = min(logit, max(logits) + STILL_BONUS)  # the same pose again shows the same structure again
        best = np.argsort(logits)[::-1][:ASKED_SIGHTINGS]
        if least <= logit < least + DOUBTFUL:
            logit += SECOND_LOOK * statistics.fmean(
                in_mirror(group[n], turn) - logits[n] for turn, n in enumerate(best)
            )
        if is_regular and logit >= least and 2 * sum(is_regular(group[n]) for n in best) > len(best):
            logit = -math.inf
        kinds = np.exp(np.minimum(logits, 3)) @ np.array([found[view].kind_logits[index] for view, index in group])
        tracks.append(Track(_trim(group, logits), 1 / (1 + math.exp(-logit)), KINDS[kinds.argmax()]))
    seen_again = [track for track in tracks if len(track.nodes) > 1 or track.score >= recipe.review_score]
    strong = sorted((track for track in tracks if track.score >= recipe.review_score), key=lambda track: -track.score)
    distinct: list[Track] = []
    for track in strong:
        if not any(_inside(found, track, other) for other in distinct):
            distinct.append(track)

    left = {
        "Not fixed to the detector": len(nodes),
        "Seen again, or strong alone": count_nodes(track.nodes for track in seen_again),
        "Enough evidence along the track": count_nodes(track.nodes for track in strong),
        "One track a flaw": count_nodes(track.nodes for track in distinct),
    }
    warnings = []
    if lost := unknown_steps(motion):
        warnings.append(f"The part could not be followed on from {numbered('view', lost)}: a flaw may be listed twice.")
    flaws = [track for track in distinct if track.score >= recipe.reject_score]
    return Tracks(flaws, distinct[len(flaws) :], left, warnings=warnings)
