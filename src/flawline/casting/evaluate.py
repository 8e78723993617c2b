"""A casting's flaws against labelled boxes."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from statistics import mean, median

import numpy as np

from flawline.casting.labels import Box, box_of, boxed, hit_by, is_among
from flawline.casting.motion.step import apply_homography
from flawline.casting.record import CastingRecord, Flaw
from flawline.core.labels import KnownFlaw, Labelled, Miss, Scores

LONGEST_GAP = 4  # steps over which two boxes may be of one flaw
PARALLAX = 0.03  # of a view's longer side: by how much a flaw's step may differ from that of the part's main plane


def _by_motion(boxes: list[Box], record: CastingRecord) -> Iterator[tuple[tuple[int, float], int, int]]:
    """The pairs of boxes that the part's motion carries into each other, each with how far-fetched that is."""
    in_view, side_px = defaultdict(list), max(record.size_px or (1,))
    for number, box in enumerate(boxes):
        in_view[box.view].append(number)
    for first, box in enumerate(boxes):
        point, view = np.array([box.middle()]), box.view
        for gap in range(1, LONGEST_GAP + 1):
            if not (step := record.steps[view]):
                break
            point, view = apply_homography(np.reshape(step, (3, 3)), point), (view + 1) % len(record.steps)
            for second in in_view[view]:
                if (off_px := math.dist(point[0], boxes[second].middle())) < PARALLAX * side_px * math.sqrt(gap):
                    yield (gap, off_px), first, second


def physical_flaws(boxes: list[Box], record: CastingRecord) -> list[list[int]]:
    """The boxes' numbers, by the flaw that they show.

    Names say so. Boxes without one are joined along the reported tracks, and then along the part's motion.
    """
    groups = {number: [number] for number in range(len(boxes))}

    def join(first: int, second: int, is_named: bool = False) -> None:
        one, other = groups[first], groups[second]
        is_apart = not {boxes[n].view for n in one}.isdisjoint(boxes[n].view for n in other)
        is_apart |= any(boxes[n].flaw for n in one) and any(boxes[n].flaw for n in other)
        if one is not other and (is_named or not is_apart):
            one += other
            groups.update(dict.fromkeys(other, one))

    for first, second in combinations(range(len(boxes)), 2):
        if boxes[first].flaw and boxes[first].flaw == boxes[second].flaw:
            join(first, second, is_named=True)
    for flaw in record.flaws + record.undecided:
        for first, second in pairwise(n for each in flaw.sightings for n in hit_by(each, boxes)[:1]):
            join(first, second)
    for _, first, second in sorted(_by_motion(boxes, record)) if record.steps else ():
        join(first, second)
    return [group for number, group in groups.items() if number == group[0]]


def _missed(boxes: list[Box], record: CastingRecord) -> Miss:
    box, (width, height) = sorted(boxes)[len(boxes) // 2], record.size_px or (1, 1)
    caption = f"{record.source}: {f'flaw {box.flaw}' if box.flaw else 'a flaw'}, as it is labelled in view {box.view}."
    shares = (box.x0 / width, box.y0 / height, box.x1 / width, box.y1 / height)
    return Miss("flaws missed", caption, record.view_picture(box.view), shares)


def _false(flaw: Flaw, record: CastingRecord) -> Miss:
    own = (each.picture for each in record.findings if each.ids == [flaw.id])
    caption = f"{record.source}: flaw {flaw.id} ({flaw.particulars()})."
    return Miss("false flaws", caption, next(own, record.files.get(f"flaw_{flaw.id}")))


def score(parts: Sequence[Labelled[CastingRecord]]) -> Scores:
    """A sighting hits if its centre is in a box."""
    sighting_hits, box_hits, flaws, missed, false, unjoined = list[bool](), list[bool](), [], [], [], []
    for record, rows, is_bad in ((each.record, boxed(each.rows), each.is_bad) for each in parts):
        if is_bad and not rows:  # its flaws are not located
            continue
        for row in rows:
            if 0 < len(record.view_names) <= row.whole("view"):
                raise row.error(f"the views of {record.part} run from 0 to {len(record.view_names) - 1}")
        boxes = list(map(box_of, rows))
        hits = [hit_by(each, boxes) for flaw in record.flaws for each in flaw.sightings]
        hit = set[int]().union(*hits)
        sighting_hits += map(bool, hits)
        box_hits += [number in hit for number in range(len(boxes))]
        false += [_false(flaw, record) for flaw in record.flaws if not is_among(flaw, boxes)]
        if not any(record.steps) and len({box.view for box in boxes if not box.flaw}) > 1:
            unjoined.append(record.source)
        for group in physical_flaws(boxes, record):
            size_px = median(boxes[n].side_px() for n in group)
            size_mm = max(rows[n].optional("size_mm") or 0 for n in group) or size_px * (record.mm_per_px or 0)
            flaws.append(KnownFlaw(size_mm or None, size_px, not hit.isdisjoint(group)))
            if hit.isdisjoint(group):
                missed.append(_missed([boxes[n] for n in group], record))
    figures: dict[str, float] = {"false flaws": len(false)} if sighting_hits or flaws else {}
    figures |= {"box recall": float(mean(box_hits))} if box_hits else {}
    figures |= {"precision": float(mean(sighting_hits))} if box_hits and sighting_hits else {}
    notes = [
        f"The motion of {source} is not known, so a missed flaw counts once for each box. Name the boxes' flaws."
        for source in unjoined
    ]
    return Scores(figures, notes, flaws, missed + false)
