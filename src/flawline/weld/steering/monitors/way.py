"""Is the way clear? The plate must show all along the stripe, with nothing on it that stands higher than a weld."""

import numpy as np

from flawline.arrays import Array, runs
from flawline.weld.steering.monitors.weld import highest_mm
from flawline.weld.steering.scene import Scene, Sighting, Trace
from flawline.weld.steering.stop import Stop, to_the_side

ABOVE_WELD_MM, LEAST_CLEARANCE_MM = 2.5, 4.0  # the robot is known to pass over its weld, and spatter is lower
LEAST_POINTS, LEAST_FRAMES = 3, 2  # less is a glint
LOOK_AHEAD_MM = 80.0  # beyond the stripe across the weld
WIDEST_MM = 250  # to each side
NARROWEST_GAP_MM, MISSING_MM2, MISSING_MM = 3, 80.0, 6.0  # of plate that may pass unseen: its area, and its length
STANDING_MM = 11.0  # as which a gap counts before the start
FLANK_MM = 5.0  # beside a toe, which the weld itself may hide
BESIDE = np.arange(-WIDEST_MM, WIDEST_MM + 1.0)


def _shown(trace: Trace, is_plate: Array) -> Array:
    """For each mm to the side, whether the stripe shows plate there."""
    y = trace.places.imag
    if len(known := np.sort(y[is_plate])) < 2:
        return np.zeros(len(BESIDE), bool)
    pitch_mm = float(np.sort(np.diff(known))[int(0.8 * (len(known) - 1))])  # a wall's points share one place
    return np.asarray(np.searchsorted(known, BESIDE + 1.2 * pitch_mm) > np.searchsorted(known, BESIDE - 1.2 * pitch_mm))


class WayMonitor:
    def __init__(self, clearance_mm: float | None, width_mm: float | None) -> None:
        self._clearance_mm, self._half_mm = clearance_mm, (width_mm or 2 * WIDEST_MM) / 2
        self._tall_frames, self._was_driving = 0, False
        self._expected, self._weld_y = np.zeros(len(BESIDE), bool), 0.0
        self._unseen_mm: Array = np.zeros(len(BESIDE))

    def _clearance(self, weld: Sighting) -> float:
        return self._clearance_mm or max(weld.height_mm + ABOVE_WELD_MM, LEAST_CLEARANCE_MM)

    def check_step(self, step_mm: float, weld: Sighting) -> Stop | None:
        """What lies across the whole way lifts the whole stripe, and shows only against the plate before it."""
        if step_mm > self._clearance(weld):
            return Stop("obstacle", f"Something {step_mm:.0f} mm high lies across the way.", weld.place_px)
        if -step_mm > self._clearance(weld) + max(-weld.height_mm, 0):
            return Stop("plate_missing", f"The plate steps down by {-step_mm:.0f} mm.", weld.place_px)
        return None

    def check(self, scene: Scene, weld: Sighting, sweep_mm: float, is_driving: bool) -> Stop | None:
        """`weld` is the one being followed, as it usually is."""
        clearance_mm = self._clearance(weld)
        if is_driving and not self._was_driving:
            self._unseen_mm[:] = 0
        self._was_driving = is_driving
        tall = next(filter(None, (self._tall(each, weld, clearance_mm) for each in scene[:2] if each)), None)
        self._tall_frames = self._tall_frames + 1 if tall else 0
        missing = self._missing(scene.across, weld, clearance_mm, sweep_mm, is_driving) if scene.across else None
        return tall if self._tall_frames >= (LEAST_FRAMES if is_driving else 1) else missing

    def _tall(self, trace: Trace, weld: Sighting, clearance_mm: float) -> Stop | None:
        if trace.heights.max() <= clearance_mm:
            return None
        is_near = (np.abs(trace.places.imag) < self._half_mm) & (trace.places.real < weld.middle.real + LOOK_AHEAD_MM)
        is_weld = (np.abs(trace.places.imag - weld.middle.imag) < weld.width_mm / 2) & (self._clearance_mm is None)
        for first, last in runs((trace.heights > np.maximum(clearance_mm, is_weld * highest_mm(weld))) & is_near):
            if last + 1 - first >= LEAST_POINTS:
                top = first + int(trace.heights[first : last + 1].argmax())
                where = f"{trace.places[top].real:.0f} mm ahead and {to_the_side(trace.places[top].imag)}"
                reason = f"Something {trace.heights[top]:.0f} mm high stands in the way, {where}."
                return Stop("obstacle", reason, tuple(trace.pixels[top].tolist()))
        return None

    def _missing(
        self, trace: Trace, weld: Sighting, clearance_mm: float, sweep_mm: float, is_driving: bool
    ) -> Stop | None:
        """A hole shows as a gap in the stripe, and so may something tall. The stripe must stay as long as it began."""
        shown = _shown(trace, trace.heights > -2 * clearance_mm + min(weld.height_mm, 0))
        if not is_driving:
            self._expected = np.logical_or.accumulate(shown) & np.logical_or.accumulate(shown[::-1])[::-1]
            self._weld_y = weld.middle.imag
        # The picture's edges go with the robot, and a narrow plate's with the weld.
        expected = self._expected & np.roll(self._expected, round(weld.middle.imag - self._weld_y))
        is_beside = np.abs(BESIDE - weld.middle.imag) > weld.width_mm / 2 + FLANK_MM
        is_missing = expected & ~shown & is_beside & (np.abs(BESIDE) < self._half_mm)
        self._unseen_mm = is_missing * (self._unseen_mm + sweep_mm if is_driving else STANDING_MM)
        for first, last in runs(self._unseen_mm > MISSING_MM) if self._unseen_mm.max() > MISSING_MM else ():
            if last + 1 - first >= NARROWEST_GAP_MM and self._unseen_mm[first : last + 1].sum() > MISSING_MM2:
                y, order = (BESIDE[first] + BESIDE[last]) / 2, np.argsort(trace.places.imag)
                x_px, y_px = (float(np.interp(y, trace.places.imag[order], each[order])) for each in trace.pixels.T)
                where = f"{last + 1 - first} mm of plate, {to_the_side(y)}"
                return Stop(
                    "plate_missing",
                    f"The stripe does not show {where}: a hole, an edge, or something tall.",
                    (x_px, y_px),
                )
        return None
