"""Welds that meet the one being followed. Each is a ridge in the plate beside it, which is mapped as it passes."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from flawline.arrays import Array
from flawline.weld.steering.scene import Scene, Sighting
from flawline.weld.travel.pose import Pose

BEYOND_TOE_MM = np.arange(4.0, 44.0, 2.0)  # where the plate is watched, on each side
NEAR, RAISED = 10, 4  # of those: the ones that are mapped, and how many must rise together, as spatter cannot
RISE_MM, NOISES, LEAST_MM2 = 0.45, 4.5, 2.0  # the last is of a ridge's section
MEMORY_MM, QUIET_MM, LONGEST_MM = 15.0, 2.0, 70.0  # a plate that stays up for longer is misaligned
RISE_PX = 1.1  # a shadow's edge that lies along the stripe moves it by nearly this much
LEAD_MM, MOST_ROWS, LEARNING = 10.0, 500, 5  # the first two: of the map before a rise; and frames before any counts
DISAGREE_MM = 1.5  # of the two witnesses to the head's lift, in one frame
ASKEW_MM = 2.0  # of a ridge from a straight line
LEANING = 0.33  # of one plate's rise: the crest goes up by half of it
STEEPEST = 0.7  # of its height to its width at half that height. A bead has up to 0.5, and a cable 1


class Branch(NamedTuple):
    place: complex
    """On the map: a point of its centre line."""
    heading: float
    """Away from the followed weld."""
    height_mm: float
    """Below 0 for a groove."""
    width_mm: float
    """At half its height, and at the least: the frames show it only to within a step."""

    def is_a_weld(self) -> bool:
        return self.height_mm <= STEEPEST * self.width_mm


class Branches(NamedTuple):
    left: Branch | None
    right: Branch | None
    goes_on: bool
    """The followed weld does."""


class _Row(NamedTuple):
    gone_mm: float
    places: Array
    rises: Array
    """Both are (2, NEAR): to the left, and to the right."""
    crest_mm: float
    """The followed weld's rise, where that was measured; else 0."""


def _middles(values: Array) -> Array:
    """Each row's median, less the overhead of np.median."""
    half = values.shape[1] // 2
    return np.asarray(np.sort(values)[:, half - 1 : half + 1].mean(axis=1))


def _ridge(gone_mm: Array, places: Array, rises: Array, least_mm: float, up: float) -> Branch | None:
    """Of one side's map, whose rows are frames."""
    tops = rises.max(axis=0)
    if (is_raised := tops > max(least_mm, 0.5 * float(np.median(tops)))).sum() < 0.7 * NEAR:
        return None
    places, rises, tops = places[:, is_raised], rises[:, is_raised], tops[is_raised]
    lengths = np.abs(np.gradient(gone_mm))[:, None] + 1e-9
    weights = np.maximum(rises - tops / 3, 0) * lengths
    crest = (weights * places).sum(axis=0) / weights.sum(axis=0)
    half = len(crest) // 2
    chords = crest[-half:] - crest[:half]
    way = cmath.rect(1, cmath.phase(complex(np.median(chords.real), np.median(chords.imag))))
    off = ((crest - crest.mean()) / way).imag
    if np.median(np.abs(off - np.median(off))) > ASKEW_MM / 2:
        return None
    width_mm = float(np.median(((rises > tops / 2) * lengths).sum(axis=0)))
    if (height_mm := float(np.median(tops))) * width_mm < LEAST_MM2 * least_mm / RISE_MM:
        return None
    place = crest.mean() + 1j * way * np.median(off)
    return Branch(place, cmath.phase(way), up * height_mm, width_mm - 0.7 * float(np.median(lengths)))


class BranchFinder:
    def __init__(self, px_mm: float) -> None:
        """`px_mm` is the height that moves the stripe by a pixel."""
        self._least_mm = max(RISE_MM, RISE_PX * px_mm)
        self.reset()

    def reset(self) -> None:
        self.step_mm = 0.0
        """How far the plate on both sides stands above where it lay before."""
        self._usual: Array | None = None
        self._rows: list[_Row] = []
        self._opened_mm: float | None = None
        self._raised_mm = self._noise_mm = self._witness_mm = 0.0
        self._learnt, self._along_level_mm = 0, float("nan")

    @property
    def is_open(self) -> bool:
        """The plate beside the weld stands up now."""
        return self._opened_mm is not None

    def is_long(self, pose: Pose) -> bool:
        """It has stood up for longer than under most branches."""
        return self._opened_mm is not None and pose.gone_mm - self._opened_mm > LONGEST_MM / 2

    def _follow_head(self, scene: Scene, lift_mm: float | None) -> bool:
        """Sum how far the whole plate seems to rise, by a witness that no branch can lift. Says if there is one."""
        level_mm = math.nan if scene.along_level_mm is None else scene.along_level_mm
        rise_mm, self._along_level_mm = level_mm - self._along_level_mm, level_mm
        if lift_mm is not None and not abs(rise_mm + lift_mm) < DISAGREE_MM:  # something may hide that stripe's plate
            rise_mm = -lift_mm
        self._witness_mm += 0.0 if math.isnan(rise_mm) else rise_mm
        return not math.isnan(rise_mm)

    @staticmethod
    def _less_the_head(changes: Array, beside: Array, has_witness: bool, least_mm: float) -> Array:
        """The head's bob and roll taken out of the changes of both sides, the crest and the witness."""
        sides, (crest, witness), half = changes[:-2].reshape(2, -1), changes[-2:].tolist(), len(BEYOND_TOE_MM) // 2
        slopes = _middles((sides[:, half:] - sides[:, :half]) / (beside[:, half:] - beside[:, :half]))
        sides = sides - sorted([*slopes.tolist(), 0.0])[1] * beside  # a roll tilts both sides alike
        bob = float(_middles(sides[:, :NEAR]).min())
        # Both sides rise together under a crossing too, but then the crest and the witness do not.
        if has_witness and (bob - max(crest, witness) > least_mm / 2 or abs(bob - witness) > 3 * least_mm):
            bob = witness
        elif not has_witness and bob - crest > least_mm:
            bob = crest
        return np.asarray(np.append(sides, changes[-2:]) - bob)

    def update(
        self, scene: Scene, weld: Sighting, pose: Pose, sweep_mm: float, lift_mm: float | None
    ) -> Branches | None:
        """Gives the branches once the stripe has passed over them. `weld` is the followed one, where it should lie."""
        has_witness, trace = self._follow_head(scene, lift_mm), scene.across
        if not trace:
            return None
        order, up = np.argsort(trace.places.imag), math.copysign(1, weld.height_mm)  # a groove's branch is a groove
        beside = np.outer([1, -1], weld.width_mm / 2 + BEYOND_TOE_MM)
        y, at = trace.places.imag[order], weld.middle.imag + np.append(beside, 0)
        levels = up * np.append(np.interp(at, y, trace.z_mm[order]), self._witness_mm)
        if self._usual is None:
            self._usual = levels
        least_mm = max(self._least_mm, NOISES * self._noise_mm)
        rises = self._less_the_head(levels - self._usual, beside, has_witness, least_mm)
        near = rises[:-2].reshape(2, -1)[:, :NEAR]
        self.step_mm = sorted([*_middles(up * near).tolist(), 0.0])[1]
        places = (np.interp(at[:-1], y, trace.places.real[order]) + 1j * at[:-1]).reshape(2, -1)[:, :NEAR]
        row, rise_mm = (
            _Row(pose.gone_mm, pose.place + places * cmath.rect(1, pose.heading), near, rises[-2] * bool(scene.weld)),
            np.sort(near)[:, -RAISED].max(),
        )

        if self._learnt >= LEARNING and rise_mm > least_mm / (1 + self.is_open):
            self._raised_mm = pose.gone_mm
            self._opened_mm = pose.gone_mm if self._opened_mm is None else self._opened_mm
        if self._opened_mm is None:
            self._learnt += 1
            self._rows = [*(each for each in self._rows[-MOST_ROWS:] if pose.gone_mm - each.gone_mm < LEAD_MM), row]
            rate = max(1 / self._learnt, min(sweep_mm / MEMORY_MM, 1.0))
            is_quiet = np.abs(rises) < least_mm  # a slanted branch comes at the far end first
            is_quiet[-2:] = True
            self._usual = self._usual + rate * np.where(is_quiet | (self._learnt < LEARNING), rises, rises / 10)
            self._noise_mm += max(1 / self._learnt, rate / 3) * (1.25 * float(np.abs(near).mean()) - self._noise_mm)
            return None
        self._rows.append(row)
        if pose.gone_mm - self._opened_mm > LONGEST_MM:
            self.reset()
        elif pose.gone_mm - self._raised_mm > QUIET_MM:
            gone_mm, mapped, risen, crests = (np.array(each) for each in zip(*self._rows, strict=True))
            left, right = (_ridge(gone_mm, mapped[:, side], risen[:, side], least_mm, up) for side in (0, 1))
            self._opened_mm, self._rows = None, []
            # Where one plate is misaligned, the weld leans with it and stays in sight. A branch does not lift it.
            highest = risen.mean(axis=2).max(axis=1)
            is_leaning = np.median((crests / np.maximum(highest, 1e-9))[highest >= highest.max() / 2]) > LEANING
            if (left and right) or ((left or right) and not is_leaning):
                return Branches(left, right, scene.weld is not None or rises[-2] > -abs(weld.height_mm) / 2)
        return None
