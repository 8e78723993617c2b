"""Yield, defects by kind, and control charts with limits at three sigma."""

import json
import math
from collections import defaultdict
from itertools import pairwise
from statistics import fmean
from typing import Any

from flawline.station.store.database import Search, Store

GROUP, POINTS = 25, 100  # parts to a point of the p chart, and points to a chart
D2 = 1.128  # the mean range of two normal values, in sigmas


def _chart(name: str, values: list[float], sigma: float, least: float = -math.inf) -> dict[str, Any]:
    centre = fmean(values)
    return {
        "name": name,
        "values": values,
        "centre": centre,
        "low": max(centre - 3 * sigma, least),
        "high": centre + 3 * sigma,
    }


def statistics(store: Store, search: Search) -> dict[str, Any]:
    verdicts, defects, last = store.tally(search, GROUP * POINTS)
    charts, series = [], defaultdict(list)
    groups = [last[start : start + GROUP] for start in range(len(last) % GROUP, len(last), GROUP)]
    if shares := [fmean(part["verdict"] == "reject" for part in group) for group in groups]:
        sigma = math.sqrt(fmean(shares) * (1 - fmean(shares)) / GROUP)
        charts.append(_chart(f"share rejected, of each {GROUP} parts", shares, sigma, 0))
    for part in last[-POINTS:]:
        for name, value in json.loads(part["measures"]).items():
            series[name].append(value)
    for name, values in series.items():
        if len(set(values)) > 1:
            charts.append(
                _chart(name.replace("_", " "), values, fmean(abs(a - b) for a, b in pairwise(values)) / D2, 0)
            )
    parts = verdicts.total()
    share = verdicts["accept"] / parts if parts > verdicts["measured"] else None
    return {
        "parts": parts,
        "yield": share,
        "verdicts": verdicts,
        "defects": dict(defects.most_common()),
        "charts": charts,
    }
