"""The default motion stage: optical flow, a homography through it, and the parallax that is left."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.casting.motion.step import Motion, Step, apply_homography, close_turn
from flawline.casting.quality.exposure import Exposure
from flawline.casting.quality.noise import blur, noise_level
from flawline.core.context import Threads

GOOD_MATCH = 0.85  # correlation of two aligned views above which no other start is tried
MIN_MATCH = 0.5  # below this the motion is unknown
MIN_CLOSING_MATCH = 0.75
RUN = 12  # steps that one thread aligns in turn
STILL = np.eye(3)
GRID = 4  # thumbnail pixels between control points


@dataclass(frozen=True)
class Texture:
    detail: Array
    """Band-passed, with its local contrast evened out: about -1..1, and near 0 where there is only noise."""
    live: Array


@dataclass(frozen=True)
class Alignment:
    homography: Array
    match: float


def _texture(thumbnail: Array, live: Array) -> Texture:
    band = blur(thumbnail, 0.8) - blur(thumbnail, 3.0)
    floor = max(2 * noise_level(thumbnail), 0.002)
    return Texture(band / np.sqrt(blur(band * band, 4.0) + floor**2) * live * 0.6, live)


def textures_of(thumbnails: list[Array], live: Array) -> list[Texture]:
    inside = blur(cv2.erode(live.astype(np.float32), np.ones((9, 9), np.uint8)), 1.0)
    return [_texture(thumbnail, inside) for thumbnail in thumbnails]


def _pull(image: Array, homography: Array) -> Array:
    """The second view, drawn where the first one has it."""
    if homography is STILL:
        return image
    return cv2.warpPerspective(image, homography, image.shape[::-1], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


def _overlap(first: Texture, second: Texture, homography: Array) -> tuple[Array, Array]:
    return first.detail * _pull(second.live, homography), _pull(second.detail, homography) * first.live


def _correlation(a: Array, b: Array) -> float:
    return float(np.vdot(a, b) / (cv2.norm(a) * cv2.norm(b) + 1e-6))


def _flow(a: Array, b: Array, is_rough: bool) -> Array:
    """A rough one takes a quarter of the time. It will do to correct a step that is nearly known."""
    dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    dis.setFinestScale(1)
    dis.setVariationalRefinementIterations(0 if is_rough else 2)
    dis.setPatchStride(6 if is_rough else 4)
    dis.setGradientDescentIterations(8 if is_rough else 16)
    first, second = (cv2.convertScaleAbs(np.clip(each, -1, 1), alpha=127, beta=128) for each in (a, b))
    return dis.calc(first, second, None)  # type: ignore[call-overload,no-any-return,unused-ignore]


def _control_points(a: Array, flow: Array, homography: Array) -> tuple[Array, Array]:
    rows, columns = np.nonzero(np.abs(a[::GRID, ::GRID]) > 0.25)
    source = GRID * np.column_stack([columns, rows]).astype(np.float64)
    return source, apply_homography(homography, source + flow[GRID * rows, GRID * columns])


def _plausible(homography: Array, shape: tuple[int, ...]) -> bool:
    """A part keeps its size from one view to the next, near enough."""
    corners = np.array([[0, 0], [shape[1], 0], [shape[1], shape[0]], [0, shape[0]]], float)
    mapped = apply_homography(homography, corners)
    ratios = np.linalg.norm(mapped[:, None] - mapped, axis=2) / np.linalg.norm(
        corners[:, None] - corners + np.eye(4)[..., None], axis=2
    )
    return bool(np.abs(np.log(ratios + np.eye(4))).max() < 0.3)


def refine(first: Texture, second: Texture, start: Array, is_rough: bool = False) -> Alignment:
    """The homography nearest to a start, by flow and a robust fit in turn."""
    a, b = _overlap(first, second, start)
    best = Alignment(start, _correlation(a, b))
    for _ in range(3):
        source, target = _control_points(a, _flow(a, b, is_rough), best.homography)
        if len(source) < 12:
            break
        homography, _ = cv2.findHomography(source, target, cv2.USAC_MAGSAC, 2.0, maxIters=150)
        if homography is None or not _plausible(homography, a.shape):
            rigid, _ = cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=2.0, maxIters=150)
            if rigid is None or not _plausible(homography := np.vstack([rigid, [0, 0, 1]]), a.shape):
                break
        a, b = _overlap(first, second, homography)
        gain = _correlation(a, b) - best.match
        if gain > 0:
            best = Alignment(homography, best.match + gain)
        if gain < 0.03:
            break
    return best


def _coarse_starts(first: Texture, second: Texture) -> Iterator[Array]:
    """The best turns and shifts of an exhaustive search, for steps too long for optical flow."""
    a, b = (cv2.pyrDown(each.detail) for each in (first, second))
    height, width = a.shape
    reach = max(height, width) // 3
    padded = cv2.copyMakeBorder(b, reach, reach, reach, reach, cv2.BORDER_CONSTANT)
    found = []
    for degrees in range(-32, 33, 4):
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
        scores = cv2.matchTemplate(padded, cv2.warpAffine(a, turn, (width, height)), cv2.TM_CCORR)
        _, score, _, (x, y) = cv2.minMaxLoc(scores)
        turn[:, 2] = 2 * (turn[:, 2] + [x - reach, y - reach])
        found.append((score, np.vstack([turn, [0, 0, 1]])))
    yield from (start for _, start in sorted(found, key=lambda each: -each[0])[:2])


def improve(first: Texture, second: Texture, best: Alignment, guesses: Sequence[Array] = ()) -> Alignment:
    """A poor alignment is tried again from the guesses, and then from an exhaustive search."""
    starts = chain(guesses, _coarse_starts(first, second))
    while best.match < GOOD_MATCH and (start := next(starts, None)) is not None:
        other = refine(first, second, start)
        if other.match > best.match + 0.02:  # on a tie the smaller motion, which was tried first, stands
            best = other
    return best


def _finish(first: Texture, second: Texture, homography: Array, zoom: Array) -> tuple[Step | None, float]:
    """Add the parallax, and go from a thumbnail's pixels to a view's."""
    a, b = _overlap(first, second, homography)
    flow = _flow(a, b, is_rough=False)
    b = cv2.remap(b, flow, None, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP)  # type: ignore[call-overload,unused-ignore]
    # Flow means nothing on a smooth wall: there it fades to that of the structure nearby, then to none.
    weight = np.maximum(a * b, 0)
    flow = blur(flow * weight[..., None], 3.0) / (blur(weight, 3.0)[..., None] + 0.01)
    source, target = _control_points(a, flow, homography)
    if len(source) < 12:
        return None, 0.0
    to_view = np.array([[zoom[0], 0, (zoom[0] - 1) / 2], [0, zoom[1], (zoom[1] - 1) / 2], [0, 0, 1]])
    parallax = (flow[1::3, 1::3] @ homography[:2, :2].T * zoom).astype(np.float32)
    source, target = (apply_homography(to_view, points) for points in (source, target))
    return Step(source, target, to_view @ homography @ np.linalg.inv(to_view), parallax, 3 * zoom), _correlation(a, b)


def motion_by_flow(views: list[Array], exposure: Exposure, threads: Threads) -> Motion:
    count = len(views)
    if count == 1 or min(exposure.live.shape) < 24:
        return [None] * count
    textures = textures_of(exposure.thumbnails, exposure.live)
    pairs = [(textures[view], textures[(view + 1) % count]) for view in range(count)]

    def align(first: int) -> list[Alignment]:
        """A run of steps. Each starts from the one before, if that fits better than standing still."""
        run = [refine(*pairs[first], STILL)]
        for pair in pairs[first + 1 : first + RUN]:
            fits = [_correlation(*_overlap(*pair, start)) for start in (STILL, run[-1].homography)]
            is_repeated = fits[1] > fits[0] + 0.1
            run.append(refine(*pair, run[-1].homography if is_repeated else STILL, is_rough=is_repeated))
        return run

    rough = [each for run in threads.map("Aligning views", align, range(0, count, RUN)) for each in run]

    def step(view: int) -> Step | None:
        # A manipulator mostly repeats its step, so the best of the neighbours is a good guess.
        others = [rough[other] for other in range(max(view - 3, 0), min(view + 4, count)) if other != view]
        best = improve(*pairs[view], rough[view], [max(others, key=lambda other: other.match).homography])
        found, match = _finish(*pairs[view], best.homography, exposure.zoom)
        if view == count - 1:
            return found if best.match >= MIN_CLOSING_MATCH else None
        return found if match >= MIN_MATCH else None

    *steps, back = threads.map("Following the motion", step, range(count))
    return close_turn(steps, back)
