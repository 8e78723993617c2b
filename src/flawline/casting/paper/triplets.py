"""The paper's tracking stage (Fig. 3): two views, the block, three views, the block. Then the triplets are joined."""

from itertools import compress

import numpy as np

from flawline.casting.candidates.candidate import Candidates
from flawline.casting.motion.step import Motion, unknown_steps
from flawline.casting.paper.block import SHIPPED_BLOCK, Outcome, classify, load_block
from flawline.casting.paper.matches import correspond
from flawline.casting.recipe import CastingRecipe
from flawline.casting.tracking.track import Track, Tracks, count_nodes, join
from flawline.core.wording import counted, numbered


def follow_triplets(
    found: list[Candidates], motion: Motion, longer_side_px: int, recipe: CastingRecipe, *_: object
) -> Tracks:
    block = load_block(recipe.block or SHIPPED_BLOCK)
    matched = correspond(found, motion, recipe.match_tolerance * longer_side_px)
    pairs, triplets = matched.pairs, matched.triplets
    after_two = classify(block.two_views, pairs.features)
    after_three = classify(block.three_views, triplets.features)
    tracked = after_two[matched.first_pairs] == Outcome.UNDECIDED

    sure_pairs = list(compress(pairs.nodes, after_two == Outcome.FLAW))
    sure_triplets = list(compress(triplets.nodes, tracked & (after_three == Outcome.FLAW)))
    open_triplets = list(compress(triplets.nodes, tracked & (after_three == Outcome.UNDECIDED)))
    left = {
        "Matched in two views": count_nodes(pairs.nodes),
        "Classifier block, two views": count_nodes(compress(pairs.nodes, after_two != Outcome.REGULAR)),
        "Matched in three views": count_nodes([*sure_pairs, *compress(triplets.nodes, tracked)]),
        "Classifier block, three views": count_nodes([*sure_pairs, *sure_triplets, *open_triplets]),
    }

    # A pair may be a chance alignment on an epipolar line, so it joins last, where triplets leave room.
    sure = {node for match in sure_pairs + sure_triplets for node in match}
    confirmed = list(compress(triplets.nodes, after_two[matched.first_pairs] == Outcome.FLAW))
    kept = sure | {node for match in open_triplets for node in match}
    joined = join([*confirmed, *sure_triplets, *open_triplets, *sure_pairs])
    groups = [[node for node in nodes if node in kept] for nodes in joined]
    # The block votes and does not grade: the score is the share of a track that it called a flaw, from 0.5 up.
    tracks = [
        Track(nodes, 0.5 + 0.5 * float(np.mean([n in sure for n in nodes]))) for nodes in groups if len(nodes) > 1
    ]
    left["Joined into tracks"] = count_nodes(track.nodes for track in tracks)

    doubts, warnings = [], []
    if len(found) < 3:
        doubts.append("The paper's method needs three views.")
    if lost := unknown_steps(motion):
        doubts.append(f"No control points lead on from {numbered('view', lost)}, so flaws there cannot be tracked.")
    if matched.flat_steps:
        steps = counted(len(matched.flat_steps), "step")
        warnings.append(f"The geometry is degenerate in {steps}, where points were transferred by homography.")
    flaws, undecided = [t for t in tracks if t.score > 0.5], [t for t in tracks if t.score == 0.5]
    return Tracks(flaws, undecided, left, doubts, warnings)
