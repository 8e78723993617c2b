"""Candidates that belong to the detector: they stay where they are while the part moves beneath them."""

import numpy as np

from flawline.arrays import Array
from flawline.casting.candidates.candidate import Candidates, distances
from flawline.casting.motion.step import Motion

SAME_PLACE = 0.003  # of a view's longer side
MIN_STAYS = 3
MIN_SHARE = 0.15  # of all steps: a blemish does not show where the picture is burnt out


def _stays(found: list[Candidates], motion: Motion, near_px: float) -> Array:
    """(n, 2): the place of each candidate that did not go along with a step."""
    stays = [np.zeros((0, 2))]
    for here, there, step in zip(found, found[1:], motion, strict=False):
        if step and len(here) and len(there):
            stayed = distances(here.points, there.points).min(axis=1) < near_px
            # The plane's motion, for flow locks on to the blemish itself.
            travel = np.linalg.norm(step.on_plane(here.points) - here.points, axis=1)
            stays.append(here.points[stayed & (travel > 3 * near_px + here.half_sizes.max(axis=1))])
    return np.concatenate(stays)


def find_fixed(found: list[Candidates], motion: Motion, longer_side_px: int) -> list[Array]:
    """A mask for each view. A flaw on the axis or on a stalled turntable is not fixed: the metal stays put too."""
    near_px = max(SAME_PLACE * longer_side_px, 1.5)
    places, counts = np.unique(np.round(_stays(found, motion, near_px)), axis=0, return_counts=True)
    enough = max(MIN_STAYS, MIN_SHARE * len(found))
    blemishes = places[[counts[np.abs(places - place).max(axis=1) <= near_px].sum() >= enough for place in places]]
    return [np.asarray((distances(each.points, blemishes) < near_px).any(axis=1)) for each in found]
