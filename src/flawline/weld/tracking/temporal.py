"""The temporal HMM and the Kalman filter: from each frame's candidates to one weld's toes.

A frame's states are "no weld", "held over a dropout" and its candidates. They stand in a ring of recent frames, from
which the reading for any of them can be decided: the newest when live, an older one for fixed-lag smoothing.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from flawline.arrays import Array
from flawline.vision.kernels import kernel
from flawline.weld.candidates.candidate import CANDIDATE, DOUBTFUL, MAX_CANDIDATES, A, B, Candidate, Prior

NONE, HELD, FIRST_CANDIDATE = 0, 1, 2
STATES = FIRST_CANDIDATE + MAX_CANDIDATES
STATE = np.dtype(
    [
        ("weld", CANDIDATE),
        ("score", float),  # log probability of the best path into it, against the frame's best
        ("back", np.int64),  # the state that this path comes from
        ("starts", np.bool_),  # a new track begins here
        ("speed", float),  # of the weld along the stripe, in px/s
        ("held_s", float),
        ("gone_on_mm", float),  # how far along the plate it has lasted, while it kept its place in the stripe
        ("place", float),  # which that is, in px
        ("doubted", np.int64),  # the state that it goes on from, where its own path starts afresh
        ("from_start", np.bool_),  # it has kept it since the first frame, and was a bead then
        ("dt_s", float),  # since the frame before
        ("shift", float),  # the robot's known motion in that time, in px along the stripe
    ],
    align=True,
)
State = Any  # one element of such an array

HISTORY = 12  # frames before the one being decided that the filter runs over
START_COST, END_COST, JUMP_COST = 5.0, 3.0, 6.0
MISS_COST = 1.2  # of holding a weld where the stripe shows none
NOMINAL_S = 0.05
GOES_ON_MM, IN_PLACE_MM = 12.0, 4.5  # no spatter is that long. Under a stripe along the travel it lasts, but slides


class Estimate(NamedTuple):
    """One frame's weld, with the fields of a candidate. They mean nothing if the state is NONE."""

    state: int
    along: tuple[float, float]
    across: tuple[float, float]
    bulge: float
    height_mm: float
    depth_mm: float
    corner_mm: tuple[float, float, float]
    confidence: float


def new_history(lag: int) -> Array:
    return np.zeros((HISTORY + lag + 1, STATES), STATE)


@kernel
def _width(weld: Candidate) -> float:
    return float(weld.along[B] - weld.along[A])


@kernel
def _move_cost(last: State, now: Candidate, dt_s: float, shift: float) -> float:
    """Eq. 12 to 16, with the two costs added: multiplied, a jump would be free whenever the areas match."""
    before = last.weld
    width, expected = _width(before), shift + last.speed * dt_s
    a, b = now.along[A] - before.along[A] - expected, now.along[B] - before.along[B] - expected
    slack = (1.5 + 0.1 * width) * math.sqrt(max((dt_s + last.held_s) / NOMINAL_S, 1.0))
    moved = (abs(a) + abs(b)) / (2 * slack)
    grown = abs(now.area - before.area) / max(now.area, before.area, 1e-9)
    # A flat face may bulge either way, but a bead does not turn into a groove.
    flipped = min(abs(now.bulge), abs(before.bulge)) / (0.06 * width + 2) * (now.bulge * before.bulge < 0)
    return float(moved * moved / 2 + 2 * grown + JUMP_COST * min(flipped, 1.0) ** 2)


@kernel
def _go_on(state: State, before: Array, travel_mm: float) -> None:
    """Count how far a candidate has lasted, whatever the best path makes of it meanwhile."""
    weld, nearest, least = state.weld, NONE, math.inf
    mm_per_px = weld.width_mm / _width(weld)
    for earlier in range(HELD, STATES):
        last = before[earlier]
        apart = abs(weld.along[A] - last.weld.along[A]) + abs(weld.along[B] - last.weld.along[B])
        if last.score > -math.inf and apart < max(0.7 * _width(weld), 3 / mm_per_px) and -last.gone_on_mm < least:
            nearest, least = earlier, -last.gone_on_mm
    last = before[nearest]
    if nearest and (last.gone_on_mm >= GOES_ON_MM or abs(state.place - last.place) * mm_per_px < IN_PLACE_MM):
        state.gone_on_mm, state.place, state.from_start = last.gone_on_mm + travel_mm, last.place, last.from_start
    if nearest and state.back == NONE:
        state.doubted = nearest


@kernel
def _evidence(state: State, is_alone: bool) -> float:
    weld = state.weld
    if state.gone_on_mm >= GOES_ON_MM:
        return float(weld.evidence)
    if state.from_start and is_alone:  # the rig was set on a weld, and one that is low for its width is likelier
        return float(
            max(
                weld.at_sight,
                min(weld.evidence, max(2.7 - 10 * max(weld.height_mm, weld.depth_mm) / weld.width_mm, 0.0)),
            )
        )
    return float(weld.at_sight)


@kernel
def advance(
    history: Array,
    frame: int,
    candidates: Array,
    seen: Array,
    step: int,
    dt_s: float,
    shift: float,
    hold_s: float,
    travel_mm: float,
    is_alone: bool,
) -> Prior:
    """One step of Viterbi; gives the likeliest weld.

    `seen` is the profile's weight, and `shift` the robot's known motion along the stripe. `travel_mm` is its
    travel since the last frame, and `is_alone` says that no weld is being followed under the other stripe.
    """
    before, now = history[(frame - 1) % len(history)], history[frame % len(history)]
    for state in now:
        state.score, state.back, state.starts = -math.inf, NONE, True
        state.dt_s, state.shift, state.speed, state.held_s = dt_s, shift, 0, 0
        state.gone_on_mm, state.from_start, state.doubted = 0, False, NONE
    none, held, found = now[NONE], now[HELD], now[FIRST_CANDIDATE : FIRST_CANDIDATE + len(candidates)]
    none.score = before[NONE].score if frame else 0.0
    for index in range(len(found)):
        found[index].weld, found[index].score = candidates[index], none.score - (START_COST if frame else 1.0)

    for earlier in range(HELD, STATES if frame else 0):
        last = before[earlier]
        if last.score == -math.inf:
            continue
        if last.score - END_COST > none.score:
            none.score, none.back = last.score - END_COST, earlier
        for state in found:
            cost = _move_cost(last, state.weld, dt_s, shift)
            # The scene may jump, but a weld that jumps to another size is more likely a misreading.
            leap = JUMP_COST + 5 * abs(math.log(_width(state.weld) / _width(last.weld)))
            if last.score - min(cost, leap) > state.score:
                state.score, state.back, state.starts = last.score - min(cost, leap), earlier, cost > leap
                toes, last_toes = state.weld.along, last.weld.along
                travelled = (toes[A] + toes[B] - last_toes[A] - last_toes[B]) / 2 - shift
                speed = last.speed + 0.3 * (travelled - last.speed * dt_s) / (dt_s + last.held_s)
                state.speed = 0 if state.starts else speed

        shown = 0
        low, high = max(int(last.weld.along[A] / step), 0), min(int(last.weld.along[B] / step) + 1, len(seen))
        for i in range(low, high):
            shown += seen[i] > 0
        score = last.score - (MISS_COST if 2 * shown > max(high - low, 0) else -1e-6)
        if last.held_s + dt_s <= hold_s + 1e-6 and score > held.score:
            held.weld, moves = last.weld, shift + last.speed * dt_s
            for side in (A, B):
                held.weld.along[side] += moves
                held.weld.across[side] += moves * last.weld.slope[side]
            held.score, held.back, held.starts = score, earlier, False
            held.speed, held.held_s = last.speed, last.held_s + dt_s
            held.gone_on_mm, held.place, held.from_start = last.gone_on_mm, last.place, last.from_start

    best = max(none.score, held.score)
    for state in found:
        state.place = (state.weld.along[A] + state.weld.along[B]) / 2
        if frame:
            _go_on(state, before, travel_mm)
        else:
            state.from_start = state.weld.evidence > DOUBTFUL  # a gap or a dent must first go on
        state.score += _evidence(state, is_alone)
        best = max(best, state.score)
    likeliest = none
    for state in now:
        state.score -= best
        likeliest = state if state.score == 0 else likeliest
    weld, goes_on = likeliest.weld, likeliest.gone_on_mm >= GOES_ON_MM
    # A gap's depth does not make it a large weld.
    size_mm = max(weld.height_mm, min(weld.depth_mm, weld.width_mm / 4))
    return Prior(weld.along[A], weld.along[B], weld.bulge, goes_on * weld.width_mm * size_mm * 2 / 3)


@kernel
def _kalman(history: Array, path: Array, oldest: int, start: int, stop: int, use_last: bool) -> tuple[Array, Array]:
    """Filter the toes and their common speed, forwards or backwards. Gives them and their covariance at `stop`."""
    x, p, gain = np.zeros(3), np.zeros((3, 3)), np.empty(3)
    p[0, 0] = p[1, 1] = 1e8
    direction = 1 if stop >= start else -1
    for frame in range(start, stop + direction, direction):
        weld = history[frame % len(history), path[frame - oldest]].weld
        unit = max(_width(weld) / 70, 0.6)  # a weld wanders in proportion to its size
        if frame == start:
            p[2, 2] = (100 * unit) ** 2
        else:
            later = history[max(frame, frame - direction) % len(history), NONE]
            dt_s, ticks = direction * later.dt_s, later.dt_s / NOMINAL_S * unit * unit
            for i in range(2):
                x[i] += direction * later.shift + dt_s * x[2]
                for j in range(3):
                    p[i, j] += dt_s * p[2, j]
            for i in range(3):
                for j in range(2):
                    p[i, j] += dt_s * p[i, 2] + (ticks * (0.1 + 0.25 * (i == j)) if i < 2 else 0.0)
            p[2, 2] += ticks * 10
        if path[frame - oldest] < FIRST_CANDIDATE or (frame == stop and not use_last):
            continue
        misses = (
            (weld.along[A] - x[0]) / math.sqrt(p[0, 0] + weld.variance[A]),
            (weld.along[B] - x[1]) / math.sqrt(p[1, 1] + weld.variance[B]),
        )
        if min(abs(misses[0]), abs(misses[1])) > 3.5 and misses[0] * misses[1] > 0:  # a jolt moves both toes alike
            for i in range(4):
                p[i // 2, i % 2] += (weld.along[A] - x[0]) ** 2 * (1.0 if i in (0, 3) else 0.9)
        for side in range(2):
            miss, total = weld.along[side] - x[side], p[side, side] + weld.variance[side]
            total *= max(abs(miss) / (2 * math.sqrt(total)), 1.0)  # spatter at one toe counts for less
            for i in range(3):
                gain[i] = p[i, side] / total
            for i in range(3):
                x[i] += gain[i] * miss
                for j in range(3):
                    p[i, j] -= gain[i] * gain[j] * total
    return x, p


@kernel
def decide(history: Array, newest: int, frame: int) -> Estimate:
    """A frame's state on the best path to the newest, and its weld, smoothed over the rest of its track."""
    oldest = max(frame - HISTORY, 0)
    path = np.zeros(newest - oldest + 1, np.int64)
    while history[newest % len(history), path[-1]].score < 0 and path[-1] < STATES - 1:
        path[-1] += 1
    goes_on = False
    for at in range(newest, oldest, -1):
        later = history[at % len(history), path[at - oldest]]
        goes_on = path[at - oldest] != NONE and (goes_on or later.gone_on_mm >= GOES_ON_MM)
        if goes_on and later.doubted:  # the frames in which it might have been spatter belong to the weld too
            later.back, later.starts = later.doubted, False
        path[at - 1 - oldest] = later.back
    state = path[frame - oldest]
    if state == NONE:
        return Estimate(state, (0.0, 0.0), (0.0, 0.0), 0.0, 0.0, 0.0, (0.0, 0.0, 0.0), 0.0)
    own, held_s = history[frame % len(history), state].weld, history[frame % len(history), state].held_s

    first = last = frame
    while first > oldest and not history[first % len(history), path[first - oldest]].starts:
        first -= 1
    while last < newest and not history[(last + 1) % len(history), path[last + 1 - oldest]].starts:
        last += 1
    past, past_p = _kalman(history, path, oldest, first, frame, bool(True))  # noqa: UP018
    future, future_p = _kalman(history, path, oldest, last, frame, bool(False))  # noqa: UP018
    along, across, variance = np.empty(2), np.empty(2), 0.0
    for side in (A, B):
        sure_before, sure_after, sure_held = 1 / past_p[side, side], 1 / future_p[side, side], 1e-4
        total = sure_before + sure_after + sure_held
        along[side] = (sure_before * past[side] + sure_after * future[side] + sure_held * own.along[side]) / total
        across[side] = own.across[side] + own.slope[side] * (along[side] - own.along[side])
        variance += 1 / total

    total, sizes = 0.0, np.zeros(6)
    for at in range(first, last + 1):
        # A held weld with no measured frame in reach keeps its own sizes.
        share = 0.3 ** abs(at - frame) if path[at - oldest] >= FIRST_CANDIDATE else 1e-9 * (at == frame)
        weld, total = history[at % len(history), path[at - oldest]].weld, total + share
        leg_a, leg_b, throat = weld.corner_mm
        for k, size in enumerate((weld.bulge, weld.height_mm, weld.depth_mm, leg_a, leg_b, throat)):
            sizes[k] += share * size
    for k in range(len(sizes)):
        sizes[k] /= total
    placed = 1 / (1 + variance / (0.1 * (along[B] - along[A])) ** 2)
    confidence = placed * 0.5 ** (held_s / (4 * NOMINAL_S)) / (1 + math.exp(-own.evidence))
    corner = sizes[3], sizes[4], sizes[5]
    return Estimate(
        state, (along[A], along[B]), (across[A], across[B]), sizes[0], sizes[1], sizes[2], corner, confidence
    )
