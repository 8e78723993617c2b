"""Yield, defects by kind, and control charts with limits at three sigma."""

import math
from collections import defaultdict
from itertools import pairwise
from statistics import fmean
from typing import Self

from pydantic import BaseModel, Field

from flawline.station.store.database import Store
from flawline.station.store.search import Search

GROUP, POINTS = 25, 100  # parts to a point of the p chart, and points to a chart
D2 = 1.128  # the mean range of two normal values, in sigmas


class Chart(BaseModel):
    name: str
    values: list[float]
    centre: float
    low: float
    high: float

    @classmethod
    def of(cls, name: str, values: list[float], sigma: float) -> Self:
        centre = fmean(values)
        return cls(name=name, values=values, centre=centre, low=max(centre - 3 * sigma, 0), high=centre + 3 * sigma)


class Trends(BaseModel):
    parts: int
    accepted_share: float | None = Field(serialization_alias="yield")
    verdicts: dict[str, int]
    defects: dict[str, int]
    charts: list[Chart]


def trends(store: Store, search: Search) -> Trends:
    verdicts, defects, last = store.tally(search, GROUP * POINTS)
    charts, series = [], defaultdict(list)
    groups = [last[start : start + GROUP] for start in range(len(last) % GROUP, len(last), GROUP)]
    if shares := [fmean(part.verdict == "reject" for part in group) for group in groups]:
        sigma = math.sqrt(fmean(shares) * (1 - fmean(shares)) / GROUP)
        charts.append(Chart.of(f"share rejected, of each {GROUP} parts", shares, sigma))
    for part in last[-POINTS:]:
        for name, value in part.measures.items():
            series[name].append(value)
    for name, values in series.items():
        if len(set(values)) > 1:
            charts.append(Chart.of(name.replace("_", " "), values, fmean(abs(a - b) for a, b in pairwise(values)) / D2))
    parts = verdicts.total()
    share = verdicts["accept"] / parts if parts > verdicts["measured"] else None
    return Trends(
        parts=parts, accepted_share=share, verdicts=verdicts, defects=dict(defects.most_common()), charts=charts
    )
