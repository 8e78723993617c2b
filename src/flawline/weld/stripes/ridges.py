"""The spatial HMM: from a frame to the centres of one stripe.

The paper's states are pairs of edges in a binary image. Here they are ridges, each with its own edges at half its
height, and a path may leave stretches unseen. The same code searches a whole frame, or a band round a guide.
"""

import math

import numpy as np

from flawline.arrays import Array
from flawline.vision.kernels import kernel

RIDGE = np.dtype([("place", np.float32), ("height", np.float32), ("width", np.float32)], align=True)
MAX_RIDGES = 4  # a column
MAX_REWARD = 2.5  # of one ridge, so that a glint cannot outweigh a long stretch of stripe
CORNER_COST = 3.5
UNSEEN_COST = 0.15  # for each column skipped
LOOK_BACK = 3
LONGEST_DIP = 2  # columns


@kernel
def gather(frame: Array, vertical: bool, mix: Array, starts: Array, stride: int, columns: int, size: int) -> Array:
    """(samples, size): one mix of the colours, from `starts` across, averaged over `columns` every `stride` along."""
    band = np.empty((len(starts), size), np.float32)
    height, width, channels = frame.shape
    pixels = frame.ravel()
    along, across = (width * channels, channels) if vertical else (channels, width * channels)
    last = (width if vertical else height) - 1
    red, green, blue = np.float32(mix[0] / columns), np.float32(mix[1] / columns), np.float32(mix[2] / columns)
    # Unsigned indices spare Numba a test for negative ones, which would double the time.
    second, third = (np.uint64(1), np.uint64(2)) if channels > 1 else (np.uint64(0), np.uint64(0))
    onwards = np.uint64(along)
    # A new frame is not in the cache. Touching each of the band's cache lines first lets their fetches overlap.
    touched = pixels[0] + 0
    for column in range(0, len(starts) * stride if stride == columns else 0, max(64 // along, 1)):
        for offset in range(0, size + 64 // across, max(64 // across, 1)):
            touched += pixels[np.uint64(column * along + min(max(starts[column // stride] + offset, 0), last) * across)]
    band[0, 0] = touched
    for sample in range(len(starts)):
        for offset in range(size):
            at = np.uint64(sample * stride * along + min(max(starts[sample] + offset, 0), last) * across)
            r, g, b = pixels[at] + 0, pixels[at + second] + 0, pixels[at + third] + 0
            if columns > 1:  # the usual counts written out, which halves the time of a loop
                at += onwards
                r, g, b = r + pixels[at], g + pixels[at + second], b + pixels[at + third]
            if columns > 2:
                at += onwards
                r, g, b = r + pixels[at], g + pixels[at + second], b + pixels[at + third]
                for _ in range(columns - 3):
                    at += onwards
                    r, g, b = r + pixels[at], g + pixels[at + second], b + pixels[at + third]
            band[sample, np.uint64(offset)] = red * np.float32(r) + green * np.float32(g) + blue * np.float32(b)
    return band


@kernel
def _smooth(values: Array, half: int, out: Array) -> None:
    """A triangle that reaches `half` to each side."""
    size = len(values)
    out[:] = 0
    for shift in range(2 * half + 1):
        weight = np.float32((half + 1 - abs(shift - half)) / (half + 1) ** 2)
        source, target = values[shift : size - 2 * half + shift], out[half : size - half]
        for index in range(len(target)):
            target[index] += weight * source[index]
    out[:half] = out[half]
    out[size - half :] = out[size - half - 1]


@kernel
def _tops(values: Array, reach: int, least: np.float32) -> Array:
    """Local maxima that stand above a few places on each side: a first sieve, with no branches, which runs as SIMD."""
    tops, count = np.ones(len(values), np.bool_), len(values) - 2 * reach
    near, far = max(reach // 3, 1), max(2 * reach // 3, 1)
    out, top, below, above = tops[reach:], values[reach:], values[reach - 1 :], values[reach + 1 :]
    b1, b2, a1, a2, a3 = values[reach - near :], values[reach - far :], top[near:], top[far:], top[reach:]
    for i in range(count):
        floor = top[i] - least
        before = (b1[i] < floor) | (b2[i] < floor) | (values[i] < floor)
        after = (a1[i] < floor) | (a2[i] < floor) | (a3[i] < floor)
        out[i] = (top[i] > below[i]) & (top[i] >= above[i]) & before & after
    return tops


@kernel
def find_ridges(band: Array, starts: Array, every: int, width: float, reach: int, least: float) -> Array:
    """(columns, MAX_RIDGES), the highest first, for every `every`th sample. A height of 0 marks no ridge.

    A ridge's height is above the higher of its two sides within `reach`, so the edge of a shadow has none.
    """
    samples, size = band.shape
    ridges = np.zeros(((samples + every - 1) // every, MAX_RIDGES), RIDGE)
    chosen, whole = np.empty(len(ridges) * size, np.float32), np.empty(len(ridges) * size, np.float32)
    for column in range(len(ridges)):
        source, target = band[column * every], chosen[column * size :]
        for offset in range(size):
            target[offset] = source[offset]
    _smooth(chosen, max(1, int(width / 3)), whole)  # in one run: what leaks between samples is at the band's rim
    tops = _tops(whole, reach, np.float32(0.8 * least))
    for column in range(len(ridges)):
        line = whole[column * size : (column + 1) * size]
        for top in range(2, size - 2):
            if not tops[np.uint64(column * size + top)]:
                continue
            peak = line[top]
            floor = peak - max(least, ridges[column, -1].height)
            before = after = peak
            for index in range(top - 1, max(top - reach, 1) - 1, -1):
                if line[index] > peak:
                    break
                before = min(before, line[index])
            if before >= floor:
                continue
            for index in range(top + 1, min(top + reach, size - 2) + 1):
                if line[index] > peak:
                    break
                after = min(after, line[index])
            if after >= floor:
                continue
            height = peak - max(before, after)
            level, low, high = peak - height / 2, top, top
            while line[low] > level:
                low -= 1
            while line[high] > level:
                high += 1
            rising = low + (level - line[low]) / (line[low + 1] - line[low])
            falling = high - (level - line[high]) / (line[high - 1] - line[high])
            slot = MAX_RIDGES - 1
            while slot and ridges[column, slot - 1].height < height:
                ridges[column, slot] = ridges[column, slot - 1]
                slot -= 1
            ridges[column, slot].place = starts[column * every] + (rising + falling) / 2
            ridges[column, slot].height, ridges[column, slot].width = height, falling - rising
    return ridges


@kernel
def best_path(ridges: Array, spacing: float, width: float, clutter: float) -> tuple[Array, float]:
    """Viterbi: the chosen ridge of each column, or zeros where the stripe is not seen; its score.

    Each state keeps the slope of the best path into it, so that a slanted stripe costs no more than a level one.
    After a corner or a long gap it has no heading yet.
    """
    columns = len(ridges)
    flat = ridges.reshape(-1)
    score, slope, heading = np.zeros(len(flat)), np.zeros(len(flat)), np.zeros(len(flat), np.bool_)
    back = np.full(len(flat), -1)
    unseen = best = -1  # the states that the "not seen" state, and the best path, come from
    for column in range(columns):
        rivals = max(clutter, ridges[column, 2].height)  # on a rough wall, a ridge proves less
        for state in range(column * MAX_RIDGES, (column + 1) * MAX_RIDGES):
            if flat[state].height <= 0:
                break
            gathered = 0.0
            for skipped in range(LOOK_BACK + 1):
                first = (column - 1 - skipped) * MAX_RIDGES if skipped < LOOK_BACK else unseen
                for earlier in range(first, first + (MAX_RIDGES if skipped < LOOK_BACK else 1)):
                    if earlier < 0 or flat[earlier].height <= 0:
                        break
                    gap = column - earlier // MAX_RIDGES
                    carried = score[earlier] - UNSEEN_COST * (gap - 1)
                    run, rise = gap * spacing, flat[state].place - flat[earlier].place
                    if carried <= gathered or abs(rise) > 2 * run + 6 * width:
                        continue
                    bend = (
                        (rise - slope[earlier] * run) / (0.2 * width + (0.1 if heading[earlier] else 0.6) * run)
                    ) ** 2 / 2
                    heights = flat[state].height, flat[earlier].height
                    unlike = abs(heights[0] - heights[1]) / (heights[0] + heights[1])
                    total = carried - min(bend, CORNER_COST) - unlike - 2 * max(abs(slope[earlier]) - 1.1, 0.0)
                    if total > gathered:
                        gathered, back[state] = total, earlier
                        heading[state] = bend < CORNER_COST and (heading[earlier] or gap == 1) and gap <= 2
                        share = 0.4 if heading[earlier] else 0.8
                        slope[state] = heading[state] * ((1 - share) * slope[earlier] + share * rise / run)
            score[state] = gathered + min(math.log(flat[state].height / rivals), MAX_REWARD)
        for state in range(column * MAX_RIDGES, (column + 1) * MAX_RIDGES):
            if score[state] > 0:
                if best < 0 or score[state] > score[best]:
                    best = state
                if unseen < 0 or score[state] > score[unseen] - UNSEEN_COST * (column - unseen // MAX_RIDGES):
                    unseen = state
    path = np.zeros(columns, RIDGE)
    total = score[best] if best >= 0 else 0.0
    while best >= 0:
        path[best // MAX_RIDGES] = flat[best]
        best = back[best]
    return path, total


@kernel
def _take_dips(path: Array, ridges: Array, width: float) -> None:
    """The best path steps over a narrow groove, which costs it three corners. But that groove may be an undercut."""
    last = -1
    for column in range(len(path)):
        if path[column].height <= 0:
            continue
        for skipped in range(last + 1, column if last >= 0 and column - last <= LONGEST_DIP + 1 else 0):
            place = (path[last].place + path[column].place) / 2
            height = (path[last].height + path[column].height) / 2
            ridge = ridges[skipped, 0]
            if abs(ridge.place - place) < 1.3 * width and 0.5 * height < ridge.height < 1.8 * height:
                path[skipped] = ridge
        last = column


@kernel
def centres(band: Array, starts: Array, path: Array, every: int, width: float) -> tuple[Array, Array]:
    """Each sample's centre, to a fraction of a pixel, and the stripe's strength there (0 where it is not seen)."""
    samples, size = band.shape
    centre, strength = np.zeros(samples), np.zeros(samples)
    radius = np.float32(1.15 * width)
    for sample in range(samples):
        before = sample // every
        after = min((sample + every - 1) // every, len(path) - 1)
        if path[before].height <= 0 or path[after].height <= 0:
            continue
        guess = (path[before].place + path[after].place) / 2
        centre[sample], strength[sample] = guess, (path[before].height + path[after].height) / 2
        if path[before].width > 1.7 * width:
            continue  # where it blooms its top is flat, and the middle of its edges is the better centre
        # One Newton step to the top of the band under a smooth window: a centroid that needs no threshold.
        middle = np.float32(guess - starts[sample])
        low, high = max(int(middle - radius) + 1, 0), min(int(middle + radius) + 1, size)
        line = band[sample, low:high]
        ground = (line[0] + line[-1]) / np.float32(2)
        pull = stiffness = np.float32(0)
        for index in range(len(line)):
            t = (np.float32(low + index) - middle) / radius
            inside, value = np.float32(1) - t * t, line[index] - ground
            pull += value * t * inside * inside
            stiffness += value * inside * (np.float32(1) - np.float32(5) * t * t)
        if abs(pull) * radius < 0.5 * width * stiffness:
            centre[sample] += radius * pull / stiffness
        else:
            strength[sample] *= 0.3
    return centre, strength


@kernel
def follow(
    frame: Array, vertical: bool, mix: Array, guide: Array, step: int, width: float, reach: int, clutter: float
) -> tuple[Array, Array]:
    """The centres and strengths of the stripe in a band round a guide."""
    half = reach + int(width) + 1
    starts = np.empty(len(guide), np.int64)
    for sample in range(len(guide)):
        starts[sample] = int(guide[sample] + 0.5) - half
    band = gather(frame, vertical, mix, starts, step, step, 2 * half + 1)
    ridges = find_ridges(band, starts, np.int64(2), width, reach, 0.7 * clutter)  # type: ignore[arg-type]
    path, _ = best_path(ridges, 2.0 * step, width, clutter)
    _take_dips(path, ridges, width)
    return centres(band, starts, path, 2, width)
