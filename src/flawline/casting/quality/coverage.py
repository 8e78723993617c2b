"""Which metal was seen in some view, and how small a void would have shown in it."""

from dataclasses import dataclass

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.casting.observations import Observations
from flawline.casting.quality.exposure import AIR, Exposure
from flawline.casting.quality.noise import CLIPPED, blur, noise_level

ATTENUATION_PER_MM = 0.045  # aluminium, near 100 keV
FIELD_MM = 250.0  # across a view, where no scale is known
CELL_PX = 4  # of a thumbnail
VISIBLE = 12.0  # a void's summed signal over the noise, from which it is found
FINEST_VOID, COARSEST_VOID = 1 / 128, 1 / 20  # of a view's longer side
FINEST_VOID_PX, RESOLVED_PX = 6.0, 3.0  # on a fine detector, and on a coarse one
LIT = 0.15  # of white: a darkest grey above this is metal that the beam passes
MAX_SURROUND = 0.25  # of a view: the corners outside a round window. More than this may be black metal
GREY_BINS, MAX_NOISE_RATIO = 8, 1.5  # the noise at one grey, against that of the whole view


@dataclass(frozen=True)
class Seen:
    void_px: Array
    """(views, rows, columns): the smallest void that shows at each place, in this view or another; or infinity."""
    is_metal: Array
    """The same shape: it is neither air nor outside the detector's window."""
    is_black: Array
    is_white: Array
    """Air, or metal that is burnt out."""
    coarsest_px: float

    def is_seen(self) -> Array:
        return np.asarray(self.is_metal & (self.void_px <= self.coarsest_px))

    def share(self) -> float:
        """A view without metal counts as one in which none was seen."""
        return float(np.mean(self.is_seen().sum(axis=(1, 2)) / np.maximum(self.is_metal.sum(axis=(1, 2)), 1)))

    def best_void_px(self) -> float | None:
        """The smallest that shows in the tenth of the metal that is seen best."""
        return float(np.percentile(sizes, 10)) if len(sizes := self.void_px[self.is_seen()]) else None

    def smallest_void_px(self) -> float | None:
        return float(np.percentile(sizes, 90)) if len(sizes := self.void_px[self.is_seen()]) else None


def _noise_by_grey(exposure: Exposure, greys: Array) -> Array:
    """Of one of a view's pixels, were the noise white. A void spans many, so it is measured on the thumbnails."""
    some = exposure.thumbnails[:: len(exposure.thumbnails) // 4 + 1]
    smooth = np.array([blur(each, 1.0) for each in some])[:, ::2, ::2]
    detail, usable = np.abs(np.array(some)[:, ::2, ::2] - smooth), np.abs(smooth - 0.5) < 0.5 - CLIPPED
    bins = (smooth * GREY_BINS).astype(int)
    filled = [each for each in range(GREY_BINS) if (usable & (bins == each)).any()] or [0]
    # The lower quartile, since at some greys most pixels lie on an edge.
    spreads = [np.percentile(d, 25) / 0.28 if len(d := detail[usable & (bins == each)]) else 0 for each in filled]
    most = MAX_NOISE_RATIO * np.median([noise_level(each) for each in some])
    return np.asarray(np.interp(greys * GREY_BINS - 0.5, filled, np.minimum(spreads, most)) * exposure.zoom.mean())


def _signal(exposure: Exposure, greys: Array) -> Array:
    """The beam that passes, as a share of the grey range."""
    is_lit = LIT * exposure.white < exposure.black < exposure.white
    return np.asarray(greys + exposure.black / (exposure.white - exposure.black) * is_lit)


def _best_of_any_view(void_px: Array, observed: Observations) -> None:
    """Carry the figures along the motion, forwards and then backwards."""
    cell = np.divide(observed.exposure.size, void_px.shape[:0:-1])
    points = (np.indices(void_px.shape[1:])[::-1].reshape(2, -1).T + 0.5) * cell - 0.5
    steps = [(view, step) for view, step in enumerate(observed.motion[:-1]) if step and step.whole_part]
    forwards = [(view + 1, view, np.linalg.inv(step.homography)) for view, step in steps]
    for here, there, homography in [*forwards, *((view, view + 1, step.homography) for view, step in steps[::-1])]:
        cells = np.float32((cv2.perspectiveTransform(points[None], homography) + 0.5) / cell - 0.5)
        surely = cv2.dilate(void_px[there], np.ones((3, 3), np.uint8))  # the motion is a little off
        carried = cv2.remap(surely, cells, None, cv2.INTER_NEAREST, borderValue=np.inf)  # type: ignore[call-overload,unused-ignore]
        np.minimum(void_px[here], carried.reshape(void_px[here].shape), out=void_px[here])


def what_was_seen(observed: Observations, mm_per_px: float | None, longest_allowed_mm: float | None) -> Seen:
    """Metal counts as seen only if a void at the length limit would show in it."""
    exposure, side = observed.exposure, max(observed.exposure.size)
    middles = np.s_[..., CELL_PX // 2 :: CELL_PX, CELL_PX // 2 :: CELL_PX]
    greys, live = np.array([blur(each, 1.0)[middles] for each in exposure.thumbnails]), exposure.live[middles]
    # The step from black metal to air passes through grey, and shows no void.
    darkest = np.array([cv2.erode(blur(each, 0.7), np.ones((3, 3), np.uint8))[middles] for each in exposure.thumbnails])
    signal, scale = _signal(exposure, darkest), mm_per_px or FIELD_MM / side
    # A ball of gas d px across is lighter by signal × μ × d, as far as white allows. That sums to 0.63 d times as much.
    needed = VISIBLE * _noise_by_grey(exposure, greys) / 0.63
    void_px = np.maximum(
        np.sqrt(needed / (ATTENUATION_PER_MM * scale * np.maximum(signal, 1e-6))), needed / np.maximum(1 - greys, 1e-6)
    )
    void_px = np.maximum(void_px, np.clip(FINEST_VOID * side, RESOLVED_PX, FINEST_VOID_PX), dtype=np.float32)
    is_black, is_faulty = signal < CLIPPED, np.array([bool(each) for each in exposure.faults])
    void_px[is_black | (greys >= AIR) | ~live] = np.inf
    void_px[is_faulty] = np.inf
    _best_of_any_view(void_px, observed)
    void_px[is_faulty] = np.inf
    window = live if np.mean(~live) <= MAX_SURROUND else np.ones_like(live)
    at_limit_px = longest_allowed_mm / scale if longest_allowed_mm else np.inf
    return Seen(
        void_px,
        (greys < AIR) & window,
        is_black,
        greys >= AIR,
        min(max(COARSEST_VOID * side, FINEST_VOID_PX), at_limit_px),
    )
