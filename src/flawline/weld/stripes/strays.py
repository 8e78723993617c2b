"""Pieces of a stripe that something tall has thrown far from the rest. The band round the stripe shows only a gap."""

import cv2
import numpy as np

from flawline.arrays import Array, runs
from flawline.weld.stripes.profile import Profile
from flawline.weld.stripes.search import MIXES

FAINT = 0.3  # of the usual light: with less, a sample may be clutter
LEAST_SAMPLES, BESIDE_SAMPLES, MOST_GAPS = 3, 5, 3
BRIGHT = 0.6  # of the stripe's usual light
REACH = 0.3  # of the picture, to each side of the stripe


def _ridges(band: Array, profile: Profile, colour: str) -> Array:
    """(across, samples): how far each pixel stands out as a thin line of the laser's colour."""
    light = (
        cv2.transform(band.astype(np.float32), MIXES[colour][None])
        if band.shape[2] == 3
        else band[..., 0].astype(np.float32)
    )
    light = cv2.resize(light, (band.shape[1] // profile.step, len(band)), interpolation=cv2.INTER_AREA)
    return cv2.morphologyEx(light, cv2.MORPH_TOPHAT, np.ones((2 * int(1.5 * profile.width_px) + 1, 1), np.uint8))


def with_strays(frame: Array, profiles: list[Profile | None], axis: int, colour: str) -> tuple[Array, Array]:
    """Along and across, of the samples in which a stripe surely shows: in its band, or anywhere in a gap's columns."""
    profile, other = profiles[axis], profiles[1 - axis]
    assert profile
    is_seen, places, across = ~(profile.light < FAINT), profile.places(), profile.curve.copy()
    upright = (frame.swapaxes(0, 1) if axis else frame)[..., :3]
    gaps = [(a, b) for a, b in runs(~is_seen) if b + 1 - a >= LEAST_SAMPLES and a > 0 and b < len(places) - 1]
    for first, last in sorted(gaps, key=lambda gap: gap[0] - gap[1])[:MOST_GAPS]:
        low, high = max(first - BESIDE_SAMPLES, 0), min(last + 1 + BESIDE_SAMPLES, len(places))
        top, bottom = np.clip(across[first] + REACH * len(upright) * np.array([-1, 1]), 0, len(upright)).astype(int)
        ridges = _ridges(upright[top : max(bottom, top + 1), low * profile.step : high * profile.step], profile, colour)
        if other:
            crossed = np.interp(np.arange(len(ridges)) + top, other.places(), other.curve)
            ridges[np.abs(crossed[:, None] - places[low:high]) < 2 * profile.width_px] = 0
        strengths, rows = ridges.max(axis=0), ridges.argmax(axis=0) + top
        if not (is_lit := profile.light[low:high] >= FAINT).any():
            continue
        usual = np.median(strengths[is_lit] / np.minimum(profile.light[low:high][is_lit], 1))
        is_stray = ~is_seen[low:high] & (strengths > BRIGHT * usual)
        is_joined = is_stray[:-1] & is_stray[1:] & (np.abs(np.diff(rows)) < profile.width_px + profile.step)
        for start, end in runs(is_joined):
            if end + 2 - start >= LEAST_SAMPLES:
                is_seen[low + start : low + end + 2], across[low + start : low + end + 2] = True, rows[start : end + 2]
    return places[is_seen], across[is_seen]
