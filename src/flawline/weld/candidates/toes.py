"""The default candidate stage: sliding windows propose a weld, and a fit to each plate finds its toes.

Places are in samples until a candidate is written out. A plate is (its level at sample 0, its slope).
"""

import math

import numpy as np

from flawline.arrays import Array
from flawline.vision.kernels import inner_kernel, kernel
from flawline.weld.candidates.candidate import CANDIDATE, MAX_CANDIDATES, A, B, Candidate, Prior
from flawline.weld.stripes.profile import Profile

MIN_PLATE = 4  # samples
SHORTEST_FIT = 15.0  # of a plate, in stripe widths, where there is that much of it
BLUR = 0.67  # of a toe, in stripe widths
BEND_DAMPING = 1.002  # of a flank's curve, against noise. More pushes the toes outwards, and less blur does too
KNOWN = 0.6  # of the height that a new weld needs, that which does for the one being followed
NO_PRIOR = Prior()
MAX_TRIES = 4
MAX_KINK = 0.4  # between the plates' slopes
SURE, MAX_EVIDENCE = 6.0, 7.0
WINDOW = np.dtype([("start", float), ("end", float), ("sign", float), ("score", float)], align=True)


@kernel
def curvature(curve: Array, first: int, last: int) -> float:
    """The x² term that a tank, a pipe or the lens gives both plates: the median over the stripe."""
    lag = (last - first) // 16
    if lag < 3:
        return 0.0
    terms = np.empty(29)
    for k in range(29):  # an insertion sort: Numba's median is slow to compile
        i = first + lag + k * (last - first - 2 * lag) // 28
        term, slot = (curve[i - lag] - 2 * curve[i] + curve[i + lag]) / (2 * lag * lag), k
        while slot and terms[slot - 1] > term:
            terms[slot], slot = terms[slot - 1], slot - 1
        terms[slot] = term
    return float(terms[14]) if terms[10] * terms[18] > 0 else 0.0


@kernel
def _flank(sums: Array, low: int, high: int, at: float) -> tuple[float, float, float]:
    """The line through samples low to high - 1, from running sums: its level at a place, its slope, its RMS."""
    count, middle = high - low, (low + high - 1) / 2
    mean = (sums[high, 0] - sums[low, 0]) / count
    moment = (sums[high, 1] - sums[low, 1]) / count - middle * mean
    slope = 12 * moment / (count * count - 1)
    variance = (sums[high, 2] - sums[low, 2]) / count - mean * mean - slope * moment
    return mean + slope * (at - middle), slope, math.sqrt(max(variance, 0.0))


@kernel
def propose(curve: Array, first: int, last: int, narrowest: float, min_px: float) -> Array:
    """The windows that stand off the plates on both sides."""
    sums = np.zeros((len(curve) + 1, 3))
    for i in range(len(curve)):
        sums[i + 1, 0], sums[i + 1, 1] = sums[i, 0] + curve[i], sums[i, 1] + i * curve[i]
        sums[i + 1, 2] = sums[i, 2] + curve[i] * curve[i]
    windows, count = np.empty(4 * len(curve), WINDOW), 0
    width = max(int(narrowest), 5)
    while width < last - first - 2 * MIN_PLATE:
        flank, margin = max(width // 2, MIN_PLATE), max(width // 12, MIN_PLATE)
        for start in range(first + margin, last - width - margin + 2, max(width // 8, 2)):
            end = start + width
            low, high = max(start - flank, first), min(end + flank, last + 1)
            inside = (sums[end, 0] - sums[start, 0]) / width
            # Most windows lie on bare plate, and the flanks' means alone show it.
            left, right = (sums[start, 0] - sums[low, 0]) / (start - low), (sums[high, 0] - sums[end, 0]) / (high - end)
            if abs(inside - left - (right - left) * (end - low) / (end + high - start - low)) < min_px / 2:
                continue
            left, left_slope, left_rms = _flank(sums, low, start, start - 0.5)
            right, right_slope, right_rms = _flank(sums, end, high, end - 0.5)
            excess = inside - (left + right) / 2
            # Bare plate beside a bead stands off that flank too, but does not arch.
            quarter = width // 4
            arch = (sums[end - quarter, 0] - sums[start + quarter, 0]) / (width - 2 * quarter) - inside
            clear = min(abs(excess), 4 * arch * math.copysign(1.0, excess)) - left_rms - right_rms
            clear -= abs(left_slope - right_slope) * width / 10
            if clear > min_px and count < len(windows):
                window = windows[count]
                window.start, window.end = start, end - 1
                window.sign, window.score = math.copysign(1.0, excess), clear * math.sqrt(width)
                count += 1
        width = int(width * 1.25) + 1
    return windows[:count]


@kernel
def fit_plate(raw: Array, weight: Array, curve: Array, near: int, far: int, noise: float) -> tuple[float, float, float]:
    """A line that spatter and undercut do not move, and the share of the samples that lie on it."""
    tolerance, span = 2.3 * noise + 0.1, far - near
    least = level = slope = math.inf
    for p in range(4):  # the best line through two of five places
        for q in range(p + 1, 5):
            i, j = near + (span * p + 2) // 4, near + (span * q + 2) // 4
            trial = (curve[j] - curve[i]) / (j - i) if j != i else 0.0
            cost = 0.0
            for k in range(12):
                at = near + (span * k + 5) // 11
                cost += min(abs(curve[at] - curve[i] - trial * (at - i)), tolerance) * (1.5 - k / 11)
            if cost < least:
                least, level, slope = cost, curve[i] - trial * i, trial
    on_line = seen = 0.0
    for _ in range(2):
        s0 = s1 = s2 = r0 = r1 = on_line = seen = 0.0
        for i in range(min(near, far), max(near, far) + 1):
            residual, x = raw[i] - level - slope * i, i - near
            inside = max(1 - (residual / (1.5 * tolerance)) ** 2, 0.0)
            w = weight[i] * inside * inside * (1 - 0.7 * x / span)
            s0, s1, s2, r0, r1 = s0 + w, s1 + w * x, s2 + w * x * x, r0 + w * residual, r1 + w * x * residual
            seen += weight[i] > 0
            on_line += (weight[i] > 0) & (inside > 0.5)
        if on_line < MIN_PLATE - 1:
            return level, slope, 0.0
        turn = (s0 * r1 - s1 * r0) / (s0 * s2 - s1 * s1 + 1e-9)
        level, slope = level + (r0 - turn * s1) / s0 - turn * near, slope + turn
    return level, slope, on_line / seen


@kernel
def _hinge(rise: Array, weight: Array, high: float, blur: float) -> tuple[float, float]:
    """Where a flank leaves level 0, up to `high`, and its slope there. A flank is straight or convex.

    The stripe's own width rounds the corner over `blur` to each side, which would otherwise push the toe outwards.
    """
    best = place = steepness = before = after = previous = 0.0
    pitch = max(high / 16, 0.5)
    for trial in range(int(high / pitch) + 1):
        at = trial * pitch
        s2 = s3 = s4 = r1 = r2 = 0.0
        for i in range(max(int(at - blur + 1), 0), len(rise)):
            u, w = i - at, weight[i]
            u = u if u > blur else (u + blur) ** 2 / (4 * blur)
            s2, s3, s4 = s2 + w * u * u, s3 + w * u * u * u, s4 + w * u * u * u * u
            r1, r2 = r1 + w * u * rise[i], r2 + w * u * u * rise[i]
        bend = min((s2 * r2 - s3 * r1) / (BEND_DAMPING * s2 * s4 - s3 * s3 + 1e-9), 0.0)
        slope = (r1 - bend * s3) / (s2 + 1e-9)
        gain = slope * r1 + bend * r2 if slope > 0 else 0.0
        if gain > best:
            best, place, steepness, before, after = gain, at, slope, previous, 0.0
        elif abs(place - at + pitch) < 1e-6:
            after = gain
        previous = gain
    if before > 0 and after > 0:
        place += pitch * (after - before) / (2 * (2 * best - before - after) + 1e-12)
    return (place, steepness) if best > 0 else (high, 0.0)


@inner_kernel
def _above(curve: Array, i: int, base: tuple[float, float, float]) -> float:
    """`base` is a plate's level and slope, and the side of it on which the weld lies."""
    return float(base[2] * (curve[i] - base[0] - base[1] * i))


@kernel
def _beyond_hole(
    curve: Array, weight: Array, base: tuple[float, float, float], foot: int, until: int, foot_px: float, known: int
) -> int:
    """Where the bead goes on after a gap or a deep pore, or else `foot`.

    Spatter beside a toe also stands beyond a dip, but that dip neither cuts into the plate nor lies well within
    `known`, the last frame's toe.
    """
    is_hole, out = False, 1 if until > foot else -1
    for i in range(foot, until, out):
        is_hole |= _above(curve, i, base) < -foot_px or weight[i] == 0
        if _above(curve, i, base) > 1.2 * foot_px and weight[i] > 0:
            return i if is_hole or out * (known - i) > abs(until - foot) // 4 else foot
    return foot


@kernel
def find_toe(
    raw: Array,
    weight: Array,
    curve: Array,
    inner: int,
    outer: int,
    end: int,
    plate: tuple[float, float],
    sign: float,
    clear_px: float,
    blur: float,
    is_known: bool,
) -> tuple[float, float, float]:
    """Where the flank meets one plate's level, the flank's slope, and the weld's height above that plate.

    The weld is thought to run from `inner` to `outer`, and the stripe ends at `end`, beyond `outer`. `is_known` says
    that the last frame's weld did.
    """
    out = 1 if end > inner else -1
    level, slope = plate
    base = level, slope, sign
    crest, height = inner, 0.0
    for i in range(inner, outer + out, out):
        if _above(curve, i, base) > height:
            crest, height = i, _above(curve, i, base)
    # A deep groove's wall is not one curve, and its foot alone is far above the noise.
    foot_px, foot, onwards = min(0.32 * height, clear_px), -1, crest
    while onwards != foot:
        crest = foot = onwards
        while foot != end and _above(curve, foot, base) > foot_px:
            foot += out
        until = foot + out * min(abs(outer - inner) // 3, abs(end - foot))
        onwards = _beyond_hole(curve, weight, base, foot, until, foot_px, outer if is_known else inner)
    if foot == crest:
        return float(outer), 0.0, 0.0
    top = foot - out
    while top != crest:  # up the flank, as far as its first hump
        above = _above(curve, top, base)
        if above > 3 * foot_px or (_above(curve, top - out, base) < above and above > 1.5 * foot_px):
            break
        top -= out

    span = abs(foot - top)
    hidden = 0
    for i in range(top, foot, out):
        hidden += weight[i] == 0
    if 3 * hidden > 2 * span and foot_px == clear_px:  # the wall is out of sight: the plate ends at the shoulder
        while foot != end and weight[foot] == 0:
            foot += out
        return foot - out / 2, foot_px / span, height

    if 2 * hidden > span and hidden > 4 * blur / BLUR and foot_px < clear_px:  # the toe could be anywhere in the gap
        return float(outer), 0.0, 0.0

    start = foot + out * min(span // 2 + 3, abs(end - foot))
    rise, trust = np.empty(abs(start - top) + 1), np.empty(abs(start - top) + 1)
    for k in range(len(rise)):
        i = start - out * k
        trust[k] = weight[i] if weight[i] > 0 else 0.05
        value = raw[i] if weight[i] > 0 and abs(raw[i] - curve[i]) < clear_px / 4 else curve[i]
        rise[k] = sign * (value - level - slope * i)
    place, steepness = _hinge(rise, trust, abs(start - foot) + 1.0, blur)
    return start - out * place, steepness, height


@kernel
def _refine(
    raw: Array,
    weight: Array,
    curve: Array,
    ends: tuple[int, int],
    window: tuple[float, float, float],
    noise: float,
    width: float,
    step: int,
    prior: Prior,
    weld: Candidate,
) -> None:
    """Fill in a candidate from a window, still in samples. It has no evidence if it has no plate on each side."""
    weld.evidence = -math.inf
    (first, last), (a, b, sign), is_known = ends, window, prior.bulge != 0
    clear_px, blur = max(10 * noise, 0.8 * width), BLUR * width / step
    for attempt in range(4):
        reach = int(max(b - a, SHORTEST_FIT * width / step))
        left, right = int(a) - 1, int(b) + 2
        if left - first < MIN_PLATE - 1 or last - right < MIN_PLATE - 1 or b - a < 3:
            return
        left_level, left_slope, left_share = fit_plate(raw, weight, curve, left, max(left - reach, first), noise)
        right_level, right_slope, right_share = fit_plate(raw, weight, curve, right, min(right + reach, last), noise)
        plate = left_level, left_slope
        new_a, a_flank, a_height = find_toe(
            raw, weight, curve, right - 2, left + 1, first, plate, sign, clear_px, blur, is_known
        )
        plate = right_level, right_slope
        new_b, b_flank, b_height = find_toe(
            raw, weight, curve, left + 1, right - 2, last, plate, sign, clear_px, blur, is_known
        )
        moved, a, b = max(abs(new_a - a), abs(new_b - b)), new_a, new_b
        if moved < 1 + 0.03 * (b - a) and attempt:
            break
    if b - a < 3 or a - first < 2 or last - b < 2 or min(a_flank, b_flank) <= 0:
        return

    at_a, at_b = left_level + left_slope * a, right_level + right_slope * b
    bulge = area = seen = 0.0
    for i in range(int(a) + 1, int(b) + 1):
        above = sign * (curve[i] - at_a - (at_b - at_a) * (i - a) / (b - a))
        bulge, area, seen = max(bulge, above), area + above, seen + (weight[i] > 0)
    weld.along[A], weld.along[B], weld.across[A], weld.across[B] = a, b, at_a, at_b
    weld.slope[A], weld.slope[B], weld.bulge, weld.area = left_slope, right_slope, sign * bulge, area * step
    weld.variance[A] = (0.1 + (noise / a_flank) ** 2) * step * step / left_share**4 if left_share else 1e6
    weld.variance[B] = (0.1 + (noise / b_flank) ** 2) * step * step / right_share**4 if right_share else 1e6
    min_px = max(3.0 * noise, 0.14 * width, 0.01 * (b - a) * step) * (KNOWN if prior.area_mm2 else 1.0)
    weld.evidence = min(
        MAX_EVIDENCE,
        6 * (area / (b - a) / min_px - 1),  # its mean height
        25 * (min(left_share, right_share) - 0.35),
        25 * (MAX_KINK - abs(left_slope - right_slope) / step),
        60 * (min(a_height, b_height) / (bulge + 1e-9) - 0.08),  # a step has a flank on one side only
        14 * (min(a_flank, b_flank) * (b - a) / (bulge + 1e-9) - 0.3),  # 4 for a parabola
        40 * (seen / (b - a) - 0.1),
    )


@kernel
def find_candidates(profile: Profile, narrowest_px: float, prior: Prior) -> Array:
    """The candidates, in px."""
    step, raw, weight, curve, noise, width, _ = profile
    first: int = np.int64(0)  # type: ignore[assignment]
    last = len(curve) - 1
    while weight[first] == 0:
        first += 1
    while weight[last] == 0:
        last -= 1
    bow, middle, tilt = (
        curvature(curve, first, last),
        (first + last) / 2,
        (curve[last] - curve[first]) / (last - first),
    )
    flat_raw, flat = np.empty(len(curve)), np.empty(len(curve))
    for i in range(len(curve)):
        trend = curve[first] + tilt * i + bow * (i - middle) ** 2
        flat_raw[i], flat[i] = raw[i] - trend, curve[i] - trend

    narrowest, least_px = narrowest_px / step, max(1.5 * noise, 0.07 * width)
    windows: Array = np.empty(0, WINDOW) if prior.bulge else propose(flat, first, last, narrowest, least_px)
    candidates, count = np.zeros(MAX_CANDIDATES, CANDIDATE), 0
    start, end = (prior.toe_a + 0.5) / step - 0.5, (prior.toe_b + 0.5) / step - 0.5
    sign = math.copysign(1.0, prior.bulge)
    for attempt in range(prior.bulge == 0, 1 + MAX_TRIES):
        if attempt:
            if not len(windows):
                break
            best = windows[0]
            for window in windows:
                best = window if window.score > best.score else best
            start, end, sign = best.start, best.end, best.sign
            if best.score <= 0 or count == MAX_CANDIDATES:
                break
        weld, known = candidates[count], NO_PRIOR if attempt else prior
        _refine(flat_raw, weight, flat, (first, last), (start, end, sign), noise, width, step, known, weld)
        if known.area_mm2 and weld.evidence < -3:  # a bead may sag below the plates, or rise again
            _refine(flat_raw, weight, flat, (first, last), (start, end, -sign), noise, width, step, known, weld)
        if not attempt and not (prior.area_mm2 and weld.evidence == MAX_EVIDENCE):  # else no rival could win
            windows = propose(flat, first, last, narrowest, least_px)
        for window in windows:  # a sure weld explains all that it covers, and a failure only its like
            shared = min(window.end, end) - max(window.start, start)
            alike = window.sign == sign and 2 * shared > max(window.end - window.start, end - start)
            covered = window.end > weld.along[A] - 2 and window.start < weld.along[B] + 2
            wider = window.sign == sign and window.end - window.start > 1.6 * (weld.along[B] - weld.along[A])
            if (alike and attempt) or (covered and weld.evidence >= SURE and (attempt or not wider)):
                window.score = 0
        if weld.evidence < -3:
            continue
        for side in range(2):
            at = weld.along[side]
            weld.across[side] += curve[first] + tilt * at + bow * (at - middle) ** 2
            weld.slope[side] = (weld.slope[side] + tilt + 2 * bow * (at - middle)) / step
            weld.along[side] = at * step + (step - 1) / 2
        count += 1
    return candidates[:count]
