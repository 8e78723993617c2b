"""One step for the whole sequence. A manipulator repeats its step, so the flaws of all the views can vote on it.

That finds a step too long for flow, which then holds on to a rim's arcs or to the wrong spoke.
"""

from itertools import pairwise

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.casting.candidates.candidate import Candidates, distances
from flawline.casting.motion.step import Motion, Step, apply_homography

SLACK = 0.03  # of a view's longer side; steps are not quite equal
UNLIKE = 0.3  # log of the ratio of two candidates' sizes
MIN_PAIRS, MIN_STEPS, MIN_GAIN = 6, 3, 2.0  # the last is against the pairs that the motion so far explains
REFITS, STIFFNESS = 3, 20.0


def _pairs(firm: list[Candidates], slack_px: float) -> tuple[Array, Array, Array]:
    """The step, the source and the target of each two like candidates. One that stays put has no vote."""
    rows = [np.zeros((0, 5))]
    for view, (here, there) in enumerate(pairwise(firm)):
        stays = distances(here.points, there.points) < slack_px / 3
        unlike = np.abs(np.log(here.half_sizes.mean(axis=1)[:, None] / there.half_sizes.mean(axis=1)))
        first, second = np.nonzero((unlike < UNLIKE) & ~stays.any(axis=0) & ~stays.any(axis=1, keepdims=True))
        rows.append(np.column_stack([np.full(len(first), view), here.points[first], there.points[second]]))
    table = np.concatenate(rows)
    return table[:, 0].astype(int), table[:, 1:3], table[:, 3:]


def with_common_step(firm: list[Candidates], motion: Motion, longer_side_px: int) -> Motion:
    """The motion as it is, unless one turn and shift for all steps explains far more of the firm candidates."""
    slack_px = SLACK * longer_side_px
    views, source, target = _pairs(firm, slack_px)
    explained = sum(
        int((np.linalg.norm(step.transfer(source[views == view]) - target[views == view], axis=1) < slack_px).sum())
        for view, step in enumerate(motion)
        if step
    )
    is_far = np.linalg.norm(target - source, axis=1) > 2 * slack_px  # flow finds a shorter step
    views, source, target = views[is_far], source[is_far], target[is_far]
    if len(views) < (needed := max(MIN_PAIRS, MIN_GAIN * explained)):
        return motion
    rigid, inliers = cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=slack_px, maxIters=4000)
    if rigid is None or abs(np.linalg.det(rigid[:, :2]) - 1) > 0.3:
        return motion
    fits = inliers.ravel() > 0
    if fits.sum() < needed or len(set(views[fits])) < MIN_STEPS:
        return motion
    homography = np.vstack([rigid, [0, 0, 1]])
    for _ in range(REFITS):  # seen at a slant, a turn is no longer rigid
        terms = np.column_stack([source[fits] - source[fits].mean(axis=0), np.ones(fits.sum())])
        miss = target[fits] - apply_homography(homography, source[fits])
        change = np.linalg.solve(terms.T @ terms + np.diag([slack_px**2 * STIFFNESS] * 2 + [0]), terms.T @ miss).T
        homography[:2] += np.column_stack([change[:, :2], change[:, 2] - change[:, :2] @ source[fits].mean(axis=0)])
        fits |= np.linalg.norm(target - apply_homography(homography, source), axis=1) < 1.5 * slack_px
    step = Step(source[fits], target[fits], homography, whole_part=False)
    return [*[step] * (len(motion) - 1), None]
