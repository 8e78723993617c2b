"""The temporal HMM and the Kalman filter: from each frame's candidates to one weld's toes.

A frame's states are "no weld", "held over a dropout" and its candidates. They stand in a ring of recent frames, from
which the reading for any of them can be decided: the newest when live, an older one for fixed-lag smoothing.
"""

import math

import numpy as np

from flawline.arrays import Array
from flawline.vision.kernels import kernel
from flawline.weld.candidates import candidate as c

NONE, HELD, FIRST_CANDIDATE = 0, 1, 2
STATES = FIRST_CANDIDATE + c.MAX_CANDIDATES
# A state is a candidate's row, and then:
SCORE, BACK, STARTS, SPEED, HELD_S, DT_S, SHIFT, CONFIDENCE = range(c.COLUMNS, c.COLUMNS + 8)
FIELDS = c.COLUMNS + 8

HISTORY = 12  # frames before the one being decided that the filter runs over
START_COST, END_COST, JUMP_COST = 5.0, 3.0, 6.0
MISS_COST = 1.2  # of holding a weld where the stripe shows none
NOMINAL_S = 0.05


def new_history(lag: int) -> Array:
    return np.zeros((HISTORY + lag + 1, STATES, FIELDS))


@kernel
def _move_cost(before: Array, now: Array, dt_s: float, shift: float, gated: bool) -> float:
    """Eq. 12 to 16, with the two costs added: multiplied, a jump would be free whenever the areas match."""
    width, expected = before[c.B] - before[c.A], shift + before[SPEED] * dt_s
    a, b = now[c.A] - before[c.A] - expected, now[c.B] - before[c.B] - expected
    if gated and not (0.5 * width < now[c.B] - now[c.A] < 1.5 * width and -width / 2 < a < 1.5 * width):  # Eq. 11
        return math.inf
    slack = (1.5 + 0.1 * width) * math.sqrt(max((dt_s + before[HELD_S]) / NOMINAL_S, 1.0))
    moved = (abs(a) + abs(b)) / (2 * slack)
    grown = abs(now[c.AREA] - before[c.AREA]) / max(now[c.AREA], before[c.AREA], 1e-9)
    return float(moved * moved / 2 + 2 * grown + (JUMP_COST if now[c.BULGE] * before[c.BULGE] < 0 else 0.0))


@kernel
def advance(
    history: Array,
    frame: int,
    rows: Array,
    seen: Array,
    step: int,
    dt_s: float,
    shift: float,
    hold_s: float,
    gated: bool,
) -> tuple[float, float, float]:
    """One step of Viterbi; gives the likeliest weld's toes and bulge, or zeros.

    `seen` is the profile's weight, and `shift` the robot's known motion along the stripe.
    """
    before, now = history[(frame - 1) % len(history)], history[frame % len(history)]
    for state in range(STATES):
        now[state, SCORE], now[state, BACK], now[state, STARTS] = -math.inf, NONE, 1
        now[state, DT_S], now[state, SHIFT], now[state, SPEED], now[state, HELD_S] = dt_s, shift, 0, 0
    now[NONE, SCORE] = before[NONE, SCORE] if frame else 0.0
    for index in range(len(rows)):
        state = FIRST_CANDIDATE + index
        for field in range(c.COLUMNS):
            now[state, field] = rows[index, field]
        now[state, SCORE] = now[NONE, SCORE] - (START_COST if frame else 1.0)

    for earlier in range(HELD, STATES if frame else 0):
        last = before[earlier]
        if last[SCORE] == -math.inf:
            continue
        if last[SCORE] - END_COST > now[NONE, SCORE]:
            now[NONE, SCORE], now[NONE, BACK] = last[SCORE] - END_COST, earlier
        for index in range(len(rows)):
            row = now[FIRST_CANDIDATE + index]
            cost = _move_cost(last, row, dt_s, shift, gated)
            # The scene may jump, but a weld that jumps to another size is more likely a misreading.
            leap = math.inf if gated else JUMP_COST + 5 * abs(math.log((row[c.B] - row[c.A]) / (last[c.B] - last[c.A])))
            if last[SCORE] - min(cost, leap) > row[SCORE]:
                jumps = cost > leap
                row[SCORE], row[BACK], row[STARTS] = last[SCORE] - min(cost, leap), earlier, jumps
                travelled = (row[c.A] + row[c.B] - last[c.A] - last[c.B]) / 2 - shift
                row[SPEED] = (
                    0 if jumps else last[SPEED] + 0.3 * (travelled - last[SPEED] * dt_s) / (dt_s + last[HELD_S])
                )

        shown = 0
        low, high = max(int(last[c.A] / step), 0), min(int(last[c.B] / step) + 1, len(seen))
        for i in range(low, high):
            shown += seen[i] > 0
        score = last[SCORE] - (MISS_COST if 2 * shown > max(high - low, 0) else -1e-6)
        if last[HELD_S] + dt_s <= hold_s + 1e-6 and score > now[HELD, SCORE]:
            held, moves = now[HELD], shift + last[SPEED] * dt_s
            for field in range(c.COLUMNS):
                held[field] = last[field]
            for side in range(2):
                held[c.A + side] += moves
                held[c.A_ACROSS + side] += moves * last[c.A_SLOPE + side]
            held[SCORE], held[BACK], held[STARTS] = score, earlier, 0
            held[SPEED], held[HELD_S] = last[SPEED], last[HELD_S] + dt_s

    best = max(now[NONE, SCORE], now[HELD, SCORE])
    for index in range(len(rows)):
        now[FIRST_CANDIDATE + index, SCORE] += rows[index, c.EVIDENCE]
        best = max(best, now[FIRST_CANDIDATE + index, SCORE])
    likeliest = NONE
    for state in range(STATES):
        now[state, SCORE] -= best
        likeliest = state if now[state, SCORE] == 0 else likeliest
    return now[likeliest, c.A], now[likeliest, c.B], now[likeliest, c.BULGE]


@kernel
def _kalman(history: Array, path: Array, oldest: int, start: int, stop: int, use_last: bool) -> tuple[Array, Array]:
    """Filter the toes and their common speed, forwards or backwards. Gives them and their covariance at `stop`."""
    x, p, gain = np.zeros(3), np.zeros((3, 3)), np.empty(3)
    p[0, 0] = p[1, 1] = 1e8
    direction = 1 if stop >= start else -1
    for frame in range(start, stop + direction, direction):
        row = history[frame % len(history), path[frame - oldest]]
        unit = max((row[c.B] - row[c.A]) / 70, 0.6)  # a weld wanders in proportion to its size
        if frame == start:
            p[2, 2] = (100 * unit) ** 2
        else:
            later = history[max(frame, frame - direction) % len(history), NONE]
            dt_s, ticks = direction * later[DT_S], later[DT_S] / NOMINAL_S * unit * unit
            for i in range(2):
                x[i] += direction * later[SHIFT] + dt_s * x[2]
                for j in range(3):
                    p[i, j] += dt_s * p[2, j]
            for i in range(3):
                for j in range(2):
                    p[i, j] += dt_s * p[i, 2] + (ticks * (0.1 + 0.25 * (i == j)) if i < 2 else 0.0)
            p[2, 2] += ticks * 10
        if path[frame - oldest] < FIRST_CANDIDATE or (frame == stop and not use_last):
            continue
        misses = (
            (row[c.A] - x[0]) / math.sqrt(p[0, 0] + row[c.A_VARIANCE]),
            (row[c.B] - x[1]) / math.sqrt(p[1, 1] + row[c.B_VARIANCE]),
        )
        if min(abs(misses[0]), abs(misses[1])) > 3.5 and misses[0] * misses[1] > 0:  # a jolt moves both toes alike
            for i in range(4):
                p[i // 2, i % 2] += (row[c.A] - x[0]) ** 2 * (1.0 if i in (0, 3) else 0.9)
        for side in range(2):
            miss, total = row[c.A + side] - x[side], p[side, side] + row[c.A_VARIANCE + side]
            total *= max(abs(miss) / (2 * math.sqrt(total)), 1.0)  # spatter at one toe counts for less
            for i in range(3):
                gain[i] = p[i, side] / total
            for i in range(3):
                x[i] += gain[i] * miss
                for j in range(3):
                    p[i, j] -= gain[i] * gain[j] * total
    return x, p


@kernel
def decide(history: Array, newest: int, frame: int) -> tuple[int, Array]:
    """A frame's state on the best path to the newest, and its row, smoothed over the rest of its track."""
    oldest = max(frame - HISTORY, 0)
    path = np.zeros(newest - oldest + 1, np.int64)
    while history[newest % len(history), path[-1], SCORE] < 0 and path[-1] < STATES - 1:
        path[-1] += 1
    for at in range(newest, oldest, -1):
        path[at - 1 - oldest] = int(history[at % len(history), path[at - oldest], BACK])
    state = path[frame - oldest]
    own = history[frame % len(history), state]
    row = own.copy()
    if state == NONE:
        return NONE, row

    first = last = frame
    while first > oldest and not history[first % len(history), path[first - oldest], STARTS]:
        first -= 1
    while last < newest and not history[(last + 1) % len(history), path[last + 1 - oldest], STARTS]:
        last += 1
    past, past_p = _kalman(history, path, oldest, first, frame, True)
    future, future_p = _kalman(history, path, oldest, last, frame, False)
    doubt = 0.0
    for side in range(2):
        sure_before, sure_after, sure_held = 1 / past_p[side, side], 1 / future_p[side, side], 1e-4
        total = sure_before + sure_after + sure_held
        row[c.A + side] = (sure_before * past[side] + sure_after * future[side] + sure_held * own[c.A + side]) / total
        row[c.A_ACROSS + side] += own[c.A_SLOPE + side] * (row[c.A + side] - own[c.A + side])
        doubt += 1 / total

    total = 1e-9
    for field in (c.BULGE, c.HEIGHT_MM, c.DEPTH_MM):
        row[field] *= total
    for at in range(first, last + 1):
        if path[at - oldest] >= FIRST_CANDIDATE:
            share = 0.3 ** abs(at - frame)
            total += share
            for field in (c.BULGE, c.HEIGHT_MM, c.DEPTH_MM):
                row[field] += share * history[at % len(history), path[at - oldest], field]
    for field in (c.BULGE, c.HEIGHT_MM, c.DEPTH_MM):
        row[field] /= total
    placed = 1 / (1 + doubt / (0.1 * (row[c.B] - row[c.A])) ** 2)
    row[CONFIDENCE] = placed * 0.5 ** (own[HELD_S] / (4 * NOMINAL_S)) / (1 + math.exp(-own[c.EVIDENCE]))
    return int(state), row
