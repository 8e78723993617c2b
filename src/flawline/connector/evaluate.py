"""Sockets against labels."""

from collections.abc import Sequence
from statistics import mean

from flawline.connector.record import ConnectorRecord
from flawline.core.labels import Labelled, Scores


def score(parts: Sequence[Labelled[ConnectorRecord]]) -> Scores:
    named = [
        set(each.record.defects) == {word for row in each.rows for word in row.text("defects").lower().split()}
        for each in parts
        if any(row.text("defects") for row in each.rows)
    ]
    return Scores({"share of defects named rightly": float(mean(named))} if named else {})
