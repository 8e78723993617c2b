"""The casting figures with each wheel left out of the choice of the settings that decide it.

    uv run python benchmarks/casting_cross_validated.py SEQUENCE...

Each sequence is a folder with `views` and, unless the part is sound, a `truth.csv`. The three settings are the logit
that a lone sighting needs, the bonus for more sightings, and the bonus for size.
"""

import math
import sys
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from flawline.casting import CastingRecipe
from flawline.casting.candidates import search
from flawline.casting.judging.measure import measure
from flawline.casting.labels import read_boxes
from flawline.casting.pipeline import METHODS, observe
from flawline.casting.quality.exposure import without_caption
from flawline.casting.tracking import linking
from flawline.vision.threads import thread_pool

BY_SIZE, BY_SIGHTINGS, LONE_LOGITS = (0.4, 0.8, 1.2), (1.4, 1.8, 2.2), np.arange(3.47, 6.5, 0.25)
REVIEW_BAND = 0.25  # logits between the default review_score and reject_score
ESCAPE, FALSE_REJECT, REVIEW, FALSE_FLAW = 1.0, 0.7, 0.25, 0.03  # what each costs, against a wheel's whole recall


def figures(flaws, boxes, least):
    """Box recall, precision, false flaws, and whether it is unfound, accepted and rejected."""
    logits = [math.log(flaw.score / (1 - flaw.score + 1e-9)) for flaw in flaws]
    hits = [
        [{box for box in boxes if box.view == s.view and box.holds(s.x_px, s.y_px)} for s in flaw.sightings]
        for flaw, logit in zip(flaws, logits, strict=True)
        if logit >= least
    ]
    false = sum(3 * sum(map(bool, each)) < len(each) for each in hits)
    sightings = [each for flaw in hits for each in flaw]
    recall, precision = len(set().union(*sightings)) / max(len(boxes), 1), np.mean([*map(bool, sightings)] or 0)
    return recall, precision, false, false == len(hits), max(logits, default=0) < least - REVIEW_BAND, bool(hits)


def tried(folder, threads):
    """(settings, figures), and whether the part is flawed."""
    boxes = read_boxes(folder / "truth.csv") if (folder / "truth.csv").exists() else []
    views = [cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in sorted((folder / "views").iterdir())]
    rows, linking.LONE_BONUS = [], 0.0
    for search.PER_LOG_SIZE in BY_SIZE:
        observed = observe(*without_caption(views, negative=False), METHODS["default"], threads)
        for linking.PER_LOG_SIGHTING in BY_SIGHTINGS:
            tracks = linking.follow_links(observed, CastingRecipe(review_score=0.85, reject_score=0.85), None)
            flaws = measure(tracks.flaws, observed, None)
            rows += [figures(flaws, boxes, least) for least in LONE_LOGITS]
    return np.array(rows, float), bool(boxes)


def report(title, rows, is_flawed):
    recall, precision, _, unfound, escapes, _ = rows[is_flawed].T
    print(
        f"{title}: box recall {recall.mean():.2f}, precision {precision.mean():.2f}, "
        f"{rows[:, 2].mean():.2f} false flaws a part; of {is_flawed.sum()} flawed, {unfound.sum():.0f} unfound and "
        f"{escapes.sum():.0f} accepted; of {(~is_flawed).sum()} sound, {(1 - rows[~is_flawed, 4]).sum():.0f} not "
        f"accepted and {rows[~is_flawed, 5].sum():.0f} rejected"
    )


def main() -> None:
    with thread_pool(cv2.getNumThreads()) as threads:
        table, is_flawed = map(np.array, zip(*(tried(Path(each), threads) for each in sys.argv[1:]), strict=True))
    recall, precision, false, _, accepted, rejected = np.moveaxis(table, 2, 0)
    if_sound = -FALSE_REJECT * rejected - REVIEW * (1 - accepted - rejected)
    worth = np.where(is_flawed[:, None], recall + precision - ESCAPE * accepted, if_sound) - FALSE_FLAW * false
    best = worth.sum(axis=0).argmax()
    print("Best on all:", *list(product(BY_SIZE, BY_SIGHTINGS, LONE_LOGITS))[best])
    report("Chosen on all", table[:, best], is_flawed)
    report("Cross-validated", table[np.arange(len(table)), (worth.sum(axis=0) - worth).argmax(axis=1)], is_flawed)


if __name__ == "__main__":
    main()
