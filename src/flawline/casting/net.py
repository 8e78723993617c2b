"""The default candidate stage: a small U-Net, trained on procedural radiographs, run by OpenCV."""

from pathlib import Path

import cv2
import numpy as np

from flawline.casting.candidates import Candidates
from flawline.casting.channels import net_input, noise_level
from flawline.casting.exposure import Exposure
from flawline.model.arrays import Array
from flawline.model.nets import forward

SHIPPED_NET = Path(__file__).parent / "models" / "candidates.onnx"
STRIDE = 2  # working pixels to a cell of the net's output
MULTIPLE = 16  # the net halves its input four times
WEAKEST_LOGIT = -3.0
MOST_CANDIDATES = 200  # a view; linking is quadratic in them
POLARITY_VIEWS = 3
CORNER_VOTE, NEGATIVE_MARGIN, STATED_MARGIN = 3.0, 1.5, 4.0  # logits
COARSEST_PX = 512  # the net runs at half size, then at half of that, until the longer side is within this


def run_net(image: Array) -> tuple[Array, float]:
    """The cells, and the logit that the picture is a negative.

    A cell holds a flaw's logit, the offset to its centre, the logs of its half sizes, and a logit for each kind.
    """
    height, width = image.shape
    padded = cv2.copyMakeBorder(image, 0, -height % MULTIPLE, 0, -width % MULTIPLE, cv2.BORDER_REPLICATE)
    cells, polarity = forward(SHIPPED_NET, net_input(padded, noise_level(image)), ["cells", "polarity"])
    return cells[:, : -(-height // STRIDE), : -(-width // STRIDE)], float(polarity.mean())


def halve(image: Array) -> Array:
    """Mean of each 2×2 block, which also merges the two fields of interlaced video."""
    even = cv2.copyMakeBorder(image, 0, image.shape[0] % 2, 0, image.shape[1] % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(even.astype(np.float32), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def peaks(cells: Array) -> Candidates:
    """Local maxima of the net's output, in working pixels."""
    logit = np.ascontiguousarray(cells[0])
    rows, columns = np.nonzero((logit > WEAKEST_LOGIT) & (logit >= cv2.dilate(logit, np.ones((3, 3), np.uint8))))
    found = cells[:, rows, columns].T.astype(np.float64)
    half_sizes = np.exp(np.clip(found[:, 3:5], 0, 4))
    points = STRIDE * np.column_stack([columns, rows]) + (STRIDE - 1) / 2 + found[:, 1:3] * half_sizes
    return Candidates(points, half_sizes, np.delete(found, np.s_[1:5], axis=1))


def strongest_apart(found: Candidates) -> Candidates:
    """Drop each candidate whose centre lies inside a stronger one."""
    found = found.take(np.argsort(-found.features[:, 0], kind="stable")[: 10 * MOST_CANDIDATES])
    keep = np.ones(len(found), bool)
    for index in range(len(found)):
        if keep[index]:
            offsets = (found.points[index + 1 :] - found.points[index]) / found.half_sizes[index]
            keep[index + 1 :] &= (offsets**2).sum(axis=1) > 1
    return found.take(np.flatnonzero(keep)[:MOST_CANDIDATES])


def find_by_net(view: Array, exposure: Exposure) -> Candidates:
    levels: list[tuple[Array, Array, Array]] = []
    factor, image = 1, view
    while not levels or max(image.shape) > COARSEST_PX:
        factor, image = 2 * factor, halve(image)
        found = peaks(run_net(exposure.scale(image))[0])
        levels.append((factor * found.points + (factor - 1) / 2, factor * found.half_sizes, found.features))
    points, half_sizes, logits = (np.concatenate(each) for each in zip(*levels, strict=True))
    points = np.clip(points, 0, np.subtract(exposure.size, 1))
    return strongest_apart(Candidates(points, half_sizes, logits))


def looks_negative(views: list[Array], exposure: Exposure, stated: bool) -> bool:
    """Whether a few views, spread over the sequence, look more like radiographs with their greys reversed.

    It takes far more to doubt a polarity that the user has `stated`.
    """
    votes = []
    for view in views[:: -(-len(views) // POLARITY_VIEWS)]:
        image = halve(view)
        while max(image.shape) > COARSEST_PX:
            image = halve(image)
        image = exposure.scale(image)
        votes.append(run_net(image)[1] - run_net(1 - image)[1])
    # Where most of a view is clipped the net is unsure, but there the corners are outside the beam, and so black.
    corners = np.array([thumbnail[[0, 0, -1, -1], [0, -1, 0, -1]] for thumbnail in exposure.thumbnails])
    white = np.mean(corners.min(axis=0) > 0.75) - np.mean(corners.max(axis=0) < 0.25)
    return bool(np.mean(votes) + CORNER_VOTE * white > (STATED_MARGIN if stated else NEGATIVE_MARGIN))
