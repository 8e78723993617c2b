"""Probability of detection against size, from hits and misses: a logistic curve in the logarithm of size."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from flawline.arrays import Array

LOGIT_90 = math.log(9)
ONE_SIDED_95 = 2.7055 / 2  # of log likelihood: half of chi-squared with one degree of freedom, at 0.9
MIN_FLAWS = 5
IN_A_ROW = 29  # hits without a miss, which show nine in ten at 95% confidence
REACH = 4.0  # a size is looked for up to this factor beyond those that were labelled


@dataclass(frozen=True)
class Detection:
    sizes: Array
    hits: Array
    a90: float | None = None
    """The size that is found nine times in ten. None if the labels have no miss, or do not reach it."""
    a90_95: float | None = None
    """Its upper bound at 95% confidence, by the likelihood ratio."""
    slope: float = 0.0

    def curve(self, sizes: Array) -> Array:
        return np.asarray(expit(LOGIT_90 + self.slope * np.log(sizes / (self.a90 or 1))))


def fit_detection(sizes: Array, hits: Array) -> Detection:
    """By a grid, which stays finite where all hits are larger than all misses."""
    if len(sizes) < MIN_FLAWS or not hits.any():
        return Detection(sizes, hits)
    if hits.all():  # no curve can be fitted
        return Detection(sizes, hits, a90_95=float(np.sort(sizes)[IN_A_ROW - 1]) if len(sizes) >= IN_A_ROW else None)
    logs, slopes = np.log(sizes), np.geomspace(0.05, 60, 90)
    places = np.linspace(logs.min() - math.log(REACH), logs.max() + math.log(REACH), 500)
    signs = np.where(hits, 1.0, -1.0)
    fits = np.array([log_expit(signs * (LOGIT_90 + np.outer(slopes, logs - at))).sum(axis=1) for at in places])
    best, slope = np.unravel_index(fits.argmax(), fits.shape)
    bound = np.flatnonzero(fits.max(axis=1) >= fits.max() - ONE_SIDED_95)[-1]
    a90 = float(np.exp(places[best])) if 0 < best < len(places) - 1 else None
    return Detection(sizes, hits, a90, float(np.exp(places[bound])) if bound < len(places) - 1 else None, slopes[slope])
