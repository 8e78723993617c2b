"""The default candidate stage: a small U-Net, trained on procedural radiographs."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.casting.candidates.candidate import Candidates
from flawline.casting.candidates.channels import net_input
from flawline.casting.quality.exposure import Exposure
from flawline.casting.quality.noise import blur, noise_level
from flawline.vision.nets import forward

SHIPPED_NET = Path(__file__).parents[1] / "models" / "candidates.onnx"
STRIDE = 2  # working pixels to a cell of the net's output
MULTIPLE = 16  # the net halves its input four times
WEAKEST_LOGIT = -3.0
MAX_CANDIDATES = 200  # a view; linking is quadratic in them
POLARITY_VIEWS = 3
CORNER_VOTE, NEGATIVE_MARGIN, STATED_MARGIN = 3.0, 1.5, 4.0  # logits
# The net runs with the longer side at this, at half of it, and at each double that is at most FINEST of the view's.
# So a part looks the same to it on any detector, and the two fields of interlaced video are merged.
WORKING_PX, FINEST = 384, 0.51
WIDEST_COARSE_PX = 7.5  # half the size of a candidate at the coarsest
LOOK_PX = 96  # the side of the crop for a second look
MIN_GRAIN = 4.2  # of the finest detail, before a smoothing against after it


def run_net(image: Array, noise: float | None = None) -> tuple[Array, float]:
    """The cells, and the logit that the picture is a negative.

    A cell holds a flaw's logit, the offset to its centre, the logs of its half sizes, and a logit for each kind.
    """
    height, width = image.shape
    padded = cv2.copyMakeBorder(image, 0, -height % MULTIPLE, 0, -width % MULTIPLE, cv2.BORDER_REPLICATE)
    cells, polarity = forward(SHIPPED_NET, net_input(padded, noise or noise_level(image)), ["cells", "polarity"])
    return cells[:, : -(-height // STRIDE), : -(-width // STRIDE)], float(polarity.mean())


def peaks(cells: Array, level: int) -> Candidates:
    """Local maxima of the net's output, in working pixels."""
    logit = np.ascontiguousarray(cells[0])
    rows, columns = np.nonzero((logit > WEAKEST_LOGIT) & (logit >= cv2.dilate(logit, np.ones((3, 3), np.uint8))))
    logits, offsets, log_sizes, kinds = np.split(cells[:, rows, columns].T.astype(np.float64), [1, 3, 5], axis=1)
    half_sizes = np.exp(np.clip(log_sizes, 0, 4))
    points = STRIDE * np.column_stack([columns, rows]) + (STRIDE - 1) / 2 + offsets * half_sizes
    return Candidates(points, half_sizes, logits.ravel(), kinds, np.full(len(rows), level), np.zeros((len(rows), 0)))


def strongest_apart(found: Candidates) -> Candidates:
    """Drop each candidate whose centre lies inside a stronger one."""
    found = found.take(np.argsort(-found.scores, kind="stable")[: 10 * MAX_CANDIDATES])
    keep = np.ones(len(found), bool)
    for index in range(len(found)):
        if keep[index]:
            offsets = (found.points[index + 1 :] - found.points[index]) / found.half_sizes[index]
            keep[index + 1 :] &= (offsets**2).sum(axis=1) > 1
    return found.take(np.flatnonzero(keep)[:MAX_CANDIDATES])


def _levels(view: Array) -> Iterator[tuple[Array, Array]]:
    """The view at each size that the net runs at, the finest first, and its pixels to one of those."""
    side, image = max(view.shape), view
    sides = [WORKING_PX * 2**power for power in range(5, -2, -1) if WORKING_PX * 2**power <= FINEST * side]
    for each in sides if len(sides) > 1 else [min(side, WORKING_PX), min(side, WORKING_PX) / 2]:
        size = [max(round(length * each / side), 1) for length in view.shape[::-1]]
        image = cv2.resize(image.astype(np.float32, copy=False), size, interpolation=cv2.INTER_AREA)
        yield image, np.divide(view.shape[::-1], size)


def _is_oversampled(image: Array) -> bool:
    """Its noise is much coarser than its pixels, as in an enlarged picture, and would pass for pores."""
    return noise_level(image, 0) <= MIN_GRAIN * noise_level(blur(image, 1.0), 0)


def find_by_net(view: Array, exposure: Exposure, wide: bool = False) -> Candidates:
    """A `wide` candidate is as likely a designed pocket as a flaw, unless a taught part can tell."""
    levels = []
    sizes = list(_levels(view))
    for level, (image, zoom) in enumerate(sizes):
        scaled = exposure.scale(image)
        if max(image.shape) > WORKING_PX and _is_oversampled(scaled):
            continue
        found = peaks(run_net(scaled)[0], level)
        if level == len(sizes) - 1 and not wide:
            found = found.take(found.half_sizes.max(axis=1) < WIDEST_COARSE_PX)
        points = np.clip((found.points + 0.5) * zoom - 0.5, 0, np.subtract(exposure.size, 1))
        levels.append(replace(found, points=points, half_sizes=zoom * found.half_sizes))
    return strongest_apart(Candidates.joined(levels))


def mirrored_logit(view: Array, exposure: Exposure, found: Candidates, index: int, turn: int) -> float:
    """A candidate's logit in a mirror. A flaw looks the same there, and a quirk of the net does not."""
    image, zoom = next(islice(_levels(view), found.levels[index], None))
    image, place = exposure.scale(image), (found.points[index] + 0.5) / zoom - 0.5
    x0, y0 = np.clip(place - LOOK_PX / 2, 0, np.maximum(np.subtract(image.shape[::-1], LOOK_PX), 0)).astype(int)
    crop, ways = image[y0 : y0 + LOOK_PX, x0 : x0 + LOOK_PX], ((-1, -1), (1, -1), (-1, 1))[turn % 3]
    logits = run_net(np.ascontiguousarray(crop[:: ways[0], :: ways[1]]), noise_level(image))[0][
        0, :: ways[0], :: ways[1]
    ]
    reach = np.maximum(found.half_sizes[index] / zoom / 2, STRIDE)
    (left, top), (right, bottom) = np.rint(
        [np.maximum(place - (x0, y0) + way * reach, 0) / STRIDE for way in (-1, 1)]
    ).astype(int)
    return float(logits[top : bottom + 1, left : right + 1].max(initial=WEAKEST_LOGIT))


def looks_negative(views: list[Array], exposure: Exposure, stated: bool) -> bool:
    """Whether a few views, spread over the sequence, look more like radiographs with their greys reversed.

    It takes far more to doubt a polarity that the user has `stated`.
    """
    votes = []
    for view in views[:: -(-len(views) // POLARITY_VIEWS)]:
        image = exposure.scale(list(_levels(view))[-2][0])
        votes.append(run_net(image)[1] - run_net(1 - image)[1])
    # Where most of a view is clipped the net is unsure, but there the corners are outside the beam, and so black.
    corners = np.array([thumbnail[[0, 0, -1, -1], [0, -1, 0, -1]] for thumbnail in exposure.thumbnails])
    white = np.mean(corners.min(axis=0) > 0.75) - np.mean(corners.max(axis=0) < 0.25)
    return bool(np.mean(votes) + CORNER_VOTE * white > (STATED_MARGIN if stated else NEGATIVE_MARGIN))
