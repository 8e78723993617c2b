"""Gauge repeatability and reproducibility by analysis of variance, as in AIAG's Measurement Systems Analysis."""

import math
from collections.abc import Sequence
from statistics import harmonic_mean
from typing import NamedTuple

import numpy as np
from scipy.special import fdtri

POOLED_ABOVE = 0.25  # an interaction whose p-value is higher is taken for repeatability
SPREAD = 6  # standard deviations
ACCEPTABLE, MARGINAL = 0.1, 0.3  # of the tolerance


class Gauge(NamedTuple):
    """Standard deviations, in the measure's unit."""

    repeatability: float
    reproducibility: float
    """Of the appraisers, with their interaction with the parts."""
    parts: float
    mean: float

    @property
    def r_and_r(self) -> float:
        return math.hypot(self.repeatability, self.reproducibility)

    def share_of_variation(self) -> float | None:
        return self.r_and_r / total if (total := math.hypot(self.r_and_r, self.parts)) else None

    def share_of(self, tolerance: float) -> float:
        return SPREAD * self.r_and_r / tolerance

    def categories(self) -> int | None:
        """How many classes of parts it can tell apart."""
        return max(int(1.41 * self.parts / self.r_and_r), 1) if self.r_and_r else None


def rating(share: float) -> str:
    return "acceptable" if share < ACCEPTABLE else "marginal" if share <= MARGINAL else "not acceptable"


def gauge_of(readings: Sequence[Sequence[Sequence[float]]]) -> Gauge:
    """By part, by appraiser and by take: of two parts or more, each taken twice or more by every appraiser.

    Unequal numbers of takes are met by unweighted means, which is the textbook's table where they are equal.
    """
    cells = [cell for part in readings for cell in part]
    means = np.array([[np.mean(cell) for cell in part] for part in readings])
    (parts, appraisers), takes = means.shape, harmonic_mean([len(cell) for cell in cells])
    of_part, of_appraiser, mean = means.mean(axis=1, keepdims=True), means.mean(axis=0), float(means.mean())

    within, within_df = sum(np.var(cell) * len(cell) for cell in cells), sum(len(cell) - 1 for cell in cells)
    crossed, crossed_df = takes * np.sum((means - of_part - of_appraiser + mean) ** 2), (parts - 1) * (appraisers - 1)
    error = interaction = (within + crossed) / (within_df + crossed_df)
    if crossed_df and crossed / crossed_df > within / within_df * fdtri(crossed_df, within_df, 1 - POOLED_ABOVE):
        error, interaction = within / within_df, crossed / crossed_df
    by_appraiser = np.var(of_appraiser, ddof=1) - interaction / (parts * takes) if appraisers > 1 else 0
    by_part = np.var(of_part, ddof=1) - interaction / (appraisers * takes)
    variances = error, max(by_appraiser, 0) + max(interaction - error, 0) / takes, max(by_part, 0)
    repeatability, reproducibility, of_parts = (round(math.sqrt(each), 12) for each in variances)
    return Gauge(repeatability, reproducibility, of_parts, mean)
