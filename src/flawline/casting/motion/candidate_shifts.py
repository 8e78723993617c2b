"""Steps that only the candidates show. A smooth or round part looks the same as it turns, while its flaws travel."""

from itertools import pairwise

import numpy as np

from flawline.arrays import Array
from flawline.casting.candidates.candidate import Candidates, distances
from flawline.casting.motion.common_step import with_common_step
from flawline.casting.motion.step import Motion, Step

FIRM_LOGIT = 0.5
MAX_USED = 10  # candidates a view
SLACK, SLACK_BY_TRAVEL = 0.008, 0.12  # of a view's longer side, and of the shift


def _shifts(here: Candidates, there: Candidates, slack_px: float) -> tuple[Array, Array]:
    """(n, 2) indices of the pairs that are alike and apart, and their (n, 2) shifts."""
    unlike = np.abs(np.log(here.half_sizes.mean(axis=1)[:, None] / there.half_sizes.mean(axis=1)))
    pairs = np.argwhere((unlike < 0.4) & (distances(here.points, there.points) > 2 * slack_px))
    return pairs, there.points[pairs[:, 1]] - here.points[pairs[:, 0]]


def _agree(shifts: Array, others: Array, slack_px: float) -> Array:
    return np.asarray(distances(shifts, others) < slack_px + SLACK_BY_TRAVEL * np.hypot(*shifts.T)[:, None])


def _distinct(pairs: Array) -> int:
    return min(len(set(pairs[:, 0])), len(set(pairs[:, 1])))


def correct_by_candidates(found: list[Candidates], motion: Motion, longer_side_px: int) -> Motion:
    """Put a shift in the place of a step where it explains more of the firm candidates.

    One pair proves nothing, so it takes two that agree, or one that repeats the shift of a step nearby.
    """
    slack_px = SLACK * longer_side_px
    firm = [each.take(np.flatnonzero(each.scores > FIRM_LOGIT)[:MAX_USED]) for each in found]
    options = [_shifts(here, there, slack_px) for here, there in pairwise(firm)]
    motion = with_common_step(firm, motion, longer_side_px)
    mended = list(motion)
    for view, (pairs, shifts) in enumerate(options):
        if not len(pairs):
            continue
        here, there, step = firm[view], firm[view + 1], motion[view]
        explained = 0.0
        if step:
            near = (
                distances(step.transfer(here.points), there.points) < slack_px + here.half_sizes.mean(axis=1)[:, None]
            )
            explained = _distinct(np.argwhere(near))
            if step.length_px > slack_px:  # a step that the picture showed stands unless it explains none
                explained = len(pairs) + 2 if explained else 2
        together = _agree(shifts, shifts, slack_px)
        votes = np.array([_distinct(pairs[row]) for row in together], float)
        for other in (view - 1, view + 1):
            if 0 <= other < len(options):
                votes += 0.6 * _agree(shifts, options[other][1], slack_px).any(axis=1)
        best = int(np.argmax(votes - 0.3 * np.hypot(*shifts.T) / longer_side_px))
        if votes[best] > max(explained + 0.5, 1.5):
            homography = np.eye(3)
            homography[:2, 2] = np.median(shifts[together[best]], axis=0)
            source, target = here.points[pairs[together[best], 0]], there.points[pairs[together[best], 1]]
            mended[view] = Step(source, target, homography, whole_part=False)
    return mended
