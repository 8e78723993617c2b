"""Candidates from a small U-Net, trained on procedural radiographs.

It marks the centre of each compact flaw, and the mask of every flaw. A wide flaw is a region of that mask.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.casting.candidates.candidate import Candidates, Regions
from flawline.casting.candidates.channels import STRIDE, net_input
from flawline.casting.candidates.masks import MaskMap
from flawline.casting.motion.step import sample
from flawline.casting.quality.exposure import Exposure
from flawline.casting.quality.noise import blur, noise_level
from flawline.casting.record import KINDS
from flawline.vision.nets import forward

SHIPPED_NET = Path(__file__).parents[1] / "models" / "candidates.onnx"
COARSE_NET = SHIPPED_NET.with_name("coarse.onnx")
WIDEST_COARSE_PX = 7.5  # half the size of its spots; it takes anything wider for a flaw, be it a pocket
CENTRE, OFFSET, LOG_SIZE, INSIDE, KIND = 0, slice(1, 3), slice(3, 5), 5, slice(6, None)  # of a cell's outputs
MULTIPLE = 16  # the net halves its input four times
WEAKEST_LOGIT = -3.0
WIDE_CELLS = 8.0  # half the longer side of a region that is a flaw of its own
REGION_MASS = 30.0  # summed logits of a region with even odds
INCLUSION_BONUS = 1.5  # they are rare in the net's scenes, so it is less sure of them
MIRRORS = ((1, 1), (-1, -1), (1, -1), (-1, 1))
POLARITY_VIEWS = 3
CORNER_VOTE, NEGATIVE_MARGIN, STATED_MARGIN = 3.0, 1.5, 4.0  # logits
# The net runs with the longer side at this, at half of it, and at each double that is at most FINEST of the view's.
# So a part looks the same to it on any detector, and the two fields of interlaced video are merged.
WORKING_PX, FINEST = 384, 0.51
MIN_GRAIN = 4.2  # of the finest detail, before a smoothing against after it


def _padded(image: Array) -> Array:
    height, width = image.shape
    return cv2.copyMakeBorder(image, 0, -height % MULTIPLE, 0, -width % MULTIPLE, cv2.BORDER_REPLICATE)


def _add_coarse_spots(cells: Array, channels: Array) -> None:
    """A second net, which knows compact flaws only, errs in other places. It is better at faint ones on an edge."""
    spots = forward(COARSE_NET, channels[:-1], ["cells"])[0][:INSIDE]
    is_surer = (spots[CENTRE] > cells[CENTRE]) & (spots[LOG_SIZE].max(axis=0) < np.log(WIDEST_COARSE_PX))
    np.copyto(cells[:INSIDE], spots, where=is_surer)


def run_net(image: Array, is_binned: bool = False, mirror: tuple[int, int] = (1, 1)) -> Array:
    """The cells. `mirror` is -1 in y or x to show it to the net so."""
    (height, width), flip = image.shape, np.s_[..., :: mirror[0], :: mirror[1]]
    channels = net_input(np.ascontiguousarray(_padded(image)[flip]), noise_level(image), is_binned)
    (cells,) = forward(SHIPPED_NET, channels, ["cells"])
    if is_binned:
        _add_coarse_spots(cells, channels)
    cells[OFFSET] *= np.reshape(mirror[::-1], (2, 1, 1))
    return cells[flip][:, : -(-height // STRIDE), : -(-width // STRIDE)]


def _spots(cells: Array, on: MaskMap) -> Candidates:
    logit = np.ascontiguousarray(cells[CENTRE])
    is_peak = (logit > WEAKEST_LOGIT) & (logit >= cv2.dilate(logit, np.ones((3, 3), np.uint8)))
    rows, columns = np.unravel_index(np.flatnonzero(is_peak), logit.shape)
    peaks = cells[:, rows, columns].T.astype(np.float64)
    half_cells = np.exp(np.clip(peaks[:, LOG_SIZE], 0, 4)) / STRIDE
    centres = np.column_stack([columns, rows]) + peaks[:, OFFSET] * half_cells
    scores = peaks[:, CENTRE] + INCLUSION_BONUS * (peaks[:, KIND].argmax(axis=1) == KINDS.index("inclusion"))
    return Candidates.on_map(on, centres, half_cells, scores, peaks[:, KIND])


def _regions(cells: Array, on: MaskMap) -> Candidates:
    """Pieces that nearly touch are one region, as a crack fades here and there."""
    inside = np.ascontiguousarray(cells[INSIDE])
    regions = Regions.of(cv2.morphologyEx((inside > -0.5).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)))
    if not (is_wide := regions.half_sizes.max(axis=1) >= WIDE_CELLS).any():
        return Candidates.none()
    scores = np.log(regions.sums(np.maximum(inside, 0) ** 2) / REGION_MASS + 1e-6)
    kinds = np.column_stack([regions.sums(each) / regions.areas for each in cells[KIND]])
    found = Candidates.on_map(on, regions.centres, regions.half_sizes, scores, kinds)
    return found.take(is_wide & (scores > WEAKEST_LOGIT))


def _levels(view: Array) -> Iterator[Array]:
    """The view at each size that the net runs at, the finest first."""
    side, image = max(view.shape), view
    sides = [WORKING_PX * 2**power for power in range(5, -2, -1) if WORKING_PX * 2**power <= FINEST * side]
    for each in sides if len(sides) > 1 else [min(side, WORKING_PX), min(side, WORKING_PX) / 2]:
        size = [max(round(length * each / side), 1) for length in view.shape[::-1]]
        image = cv2.resize(image.astype(np.float32, copy=False), size, interpolation=cv2.INTER_AREA)
        yield image


def _is_oversampled(image: Array) -> bool:
    """Its noise is much coarser than its pixels, as in an enlarged picture, and would pass for pores."""
    return noise_level(image, 0) <= MIN_GRAIN * noise_level(blur(image, 1.0), 0)


def find_at_level(image: Array, exposure: Exposure, is_binned: bool, number: int) -> tuple[Candidates, Candidates]:
    """The spots and the regions in a smaller copy of a view.

    Views are mirrored in turn by their `number`: a flaw looks the same in a mirror, and a quirk of the net does not.
    """
    cells = run_net(image, is_binned, MIRRORS[number % len(MIRRORS)])
    on = MaskMap(cells[INSIDE].astype(np.float16), STRIDE * np.divide(exposure.size, image.shape[::-1]))
    spots = _spots(cells, on)
    return replace(spots, points=np.clip(spots.points, 0, np.subtract(exposure.size, 1))), _regions(cells, on)


def _outlined_finely(spots: Candidates) -> Candidates:
    """A coarse mask makes a small flaw too large, so the finest one that shows it is taken."""
    maps = spots.maps.copy()
    for on in sorted({id(each): each for each in spots.maps}.values(), key=lambda each: -each.zoom[0]):
        is_shown = sample(on.logits.astype(np.float32), (spots.points + 0.5) / on.zoom - 0.5) > 0
        maps[is_shown & (spots.half_sizes.max(axis=1) < WIDE_CELLS * on.zoom[0])] = on
    return replace(spots, maps=maps)


def find_by_net(view: Array, exposure: Exposure, number: int) -> tuple[Candidates, Candidates]:
    """The spots and the regions in the view with that number, at all levels."""
    levels = [exposure.scale(image) for image in _levels(view)]
    found = [
        find_at_level(image, exposure, image is levels[-1], number)
        for image in levels
        if max(image.shape) <= WORKING_PX or not _is_oversampled(image)
    ]
    spots, regions = (Candidates.joined(list(each)) for each in zip(*found, strict=True))
    return _outlined_finely(spots), regions


def _polarities(image: Array) -> Array:
    """Each net's logit that the picture is a negative."""
    channels = net_input(_padded(image), noise_level(image), is_binned=False)
    inputs = {SHIPPED_NET: channels, COARSE_NET: channels[:-1]}
    return np.array([forward(net, own, ["polarity"])[0].mean() for net, own in inputs.items()])


def looks_negative(views: list[Array], exposure: Exposure, stated: bool) -> bool:
    """Whether a few views, spread over the sequence, look more like radiographs with their greys reversed.

    It takes far more to doubt a polarity that the user has `stated`.
    """
    votes = []
    for view in views[:: -(-len(views) // POLARITY_VIEWS)]:
        image = exposure.scale(list(_levels(view))[-2])
        votes.append(_polarities(image) - _polarities(1 - image))
        if votes[0].max() < -STATED_MARGIN - CORNER_VOTE:  # plainly a positive, so the other views are spared
            break
    # Where most of a view is clipped the net is unsure, but there the corners are outside the beam, and so black.
    by_net = np.mean(votes, axis=0) + CORNER_VOTE * exposure.white_corners()
    return bool(by_net.min() > STATED_MARGIN if stated else by_net.mean() > NEGATIVE_MARGIN)
