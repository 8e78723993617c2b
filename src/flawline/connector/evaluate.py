"""Sockets against labels."""

from collections.abc import Sequence
from statistics import mean

from flawline.connector.record import ConnectorRecord
from flawline.core.labels import Labelled, Scores, defect_in
from flawline.core.verdict import Verdict


def score(parts: Sequence[Labelled[ConnectorRecord]]) -> Scores:
    named = [
        set(each.record.defects) == {word for row in each.rows for word in defect_in(row, "defects").split()}
        for each in parts
        if each.record.verdict != Verdict.ERROR and any(defect_in(row, "defects") for row in each.rows)
    ]
    return Scores({"share of defects named rightly": float(mean(named))} if named else {})
