"""Yield, defects by kind, and control charts with limits at three sigma. A part that was run again counts once."""

import json
import math
from collections import Counter, defaultdict
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from pydantic import BaseModel, Field

from flawline.core.wording import heading
from flawline.station.store.connection import Database
from flawline.station.store.search import Search

GROUP, GROUPS = 25, 100  # the fewest parts to a point of the p chart, and the most points
MOST_READ = 20_000  # parts. Beyond that the p chart comes from the totals of each day
MEASURED = 500  # the last parts, of which each measure is charted
D2 = 1.128  # the mean range of two normal values, in sigmas


class Chart(BaseModel):
    name: str
    unit: str = ""
    """Of the values: "share", or none beyond what the name says."""
    values: list[float]
    at: list[str]
    """When the first part of each point was inspected."""
    centre: float
    low: float
    high: float
    limits: list[tuple[float, float]]
    """Each point's own low and high, which are wider where it has fewer parts."""


class Trends(BaseModel):
    parts: int
    accepted_share: float | None = Field(serialization_alias="yield")
    verdicts: dict[str, int]
    defects: dict[str, int]
    charts: list[Chart]


class Group(NamedTuple):
    at: str
    parts: int
    rejected: int


def _first_runs(search: Search) -> tuple[str, list[object], str]:
    chosen, values, key = search.of_parts()
    return f"{chosen} AND rerun_of IS NULL", values, key


def _tally(database: Database, search: Search) -> tuple[Counter[str], Counter[str]]:
    """Parts by verdict, and by kind of defect."""
    verdicts, defects = Counter[str](), Counter[str]()
    count, (chosen, values) = (
        ("sum(parts)", search.of_days()) if search.is_by_days() else ("count(*)", _first_runs(search)[:2])
    )
    for verdict, kinds, parts in database.rows(f"SELECT verdict, defects, {count} {chosen} GROUP BY 1, 2", *values):
        verdicts += Counter({verdict: parts})
        defects += Counter(dict.fromkeys(kinds.split(), parts))
    return verdicts, defects


def _groups(database: Database, search: Search, total: int) -> tuple[str, list[Group]]:
    """What a point stands for, and all the parts in such points."""
    if total > MOST_READ and search.is_by_days():
        chosen, values = search.of_days()
        query = f"SELECT day, sum(parts) AS n, sum(parts * (verdict = 'reject')) {chosen} GROUP BY day HAVING n"
        if len(days := database.rows(query, *values)) > 1:
            return "day", list(map(Group._make, days))
    (chosen, values, key), size = _first_runs(search), GROUP * math.ceil(total / GROUP / GROUPS)
    numbered = f"SELECT at, verdict, row_number() OVER (ORDER BY {key}) - 1 AS n {chosen}"
    query = f"SELECT min(at), count(*), sum(verdict = 'reject') FROM ({numbered}) GROUP BY n / {size}"
    return f"{size:,} parts", list(map(Group._make, database.rows(query, *values)))


def _p_chart(each: str, groups: list[Group]) -> Chart:
    centre = sum(group.rejected for group in groups) / sum(group.parts for group in groups)
    reaches = [3 * math.sqrt(centre * (1 - centre) / group.parts) for group in groups]
    limits = [(max(centre - reach, 0), min(centre + reach, 1)) for reach in reaches]
    low, high = limits[reaches.index(min(reaches))]
    return Chart(
        name=f"Share rejected, of each {each}",
        unit="share",
        values=[group.rejected / group.parts for group in groups],
        at=[group.at for group in groups],
        centre=centre,
        low=low,
        high=high,
        limits=limits,
    )


def _individuals_chart(name: str, points: list[tuple[str, float]]) -> Chart:
    at, values = [at for at, _ in points], [value for _, value in points]
    centre, sigma = fmean(values), fmean(abs(a - b) for a, b in pairwise(values)) / D2
    low, high = centre - 3 * sigma, centre + 3 * sigma
    low = max(low, 0) if min(values) >= 0 else low
    return Chart(name=name, values=values, at=at, centre=centre, low=low, high=high, limits=[(low, high)] * len(at))


def _measure_charts(database: Database, search: Search, total: int) -> list[Chart]:
    (chosen, values, key), series = _first_runs(search), defaultdict(list)
    for at, measures in database.rows(f"SELECT at, measures {chosen} ORDER BY {key} DESC LIMIT ?", *values, MEASURED):
        for name, value in json.loads(measures).items():
            series[name].append((at, value))
    which = f" (the last {MEASURED} parts)" if total > MEASURED else ""
    ordered = sorted(series, key=lambda name: (isinstance(series[name][0][1], int), name))  # sizes before counts
    return [
        _individuals_chart(heading(name) + which, series[name][::-1])
        for name in ordered
        if len({value for _, value in series[name]}) > 2  # a yes or no has no such limits
    ]


def trends(database: Database, search: Search) -> Trends:
    verdicts, defects = _tally(database, search)
    parts = verdicts.total()
    is_judged = parts > verdicts["measured"]
    rejects = [_p_chart(*_groups(database, search, parts))] if is_judged else []
    return Trends(
        parts=parts,
        accepted_share=verdicts["accept"] / parts if is_judged else None,
        verdicts=verdicts,
        defects=dict(defects.most_common()),
        charts=rejects + _measure_charts(database, search, parts),
    )
