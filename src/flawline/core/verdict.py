"""Verdicts and the exit statuses that stand for them."""

from collections.abc import Iterable
from enum import StrEnum


class Verdict(StrEnum):
    """In order of precedence: a batch exits with the status of the first that any of its parts has."""

    ERROR = "error"
    REJECT = "reject"
    REVIEW = "review"
    ACCEPT = "accept"
    MEASURED = "measured"


STATUSES = {Verdict.ERROR: 2, Verdict.REJECT: 1, Verdict.REVIEW: 3, Verdict.ACCEPT: 0, Verdict.MEASURED: 0}


def exit_status(verdicts: Iterable[Verdict]) -> int:
    return STATUSES[min(verdicts, key=list(Verdict).index, default=Verdict.ERROR)]
