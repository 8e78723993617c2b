"""What every tracking stage yields, and the joining of matches into one track for each physical flaw."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from flawline.casting.record import Kind
from flawline.core.finding import Finding

Node = tuple[int, int]  # a view, and a candidate's index in it


@dataclass(frozen=True)
class Track:
    nodes: list[Node]
    score: float
    kind: Kind | None = None


@dataclass(frozen=True)
class Tracks:
    flaws: list[Track]
    undecided: list[Track]
    left: dict[str, int]
    """How many candidates were still in play after each step, in order."""
    doubts: list[Finding] = field(default_factory=list)
    """Reasons why finding nothing would not show the part to be sound."""
    warnings: list[str] = field(default_factory=list)


def join(matches: Iterable[Sequence[Node]]) -> list[list[Node]]:
    """Merge matches that share a candidate, the most trusted first, but never two candidates of one view."""
    track_of: dict[Node, dict[int, int]] = {}
    for match in matches:
        tracks = [track_of.setdefault(node, dict([node])) for node in match]
        kept = tracks[0]
        for node in match[1:]:
            other = track_of[node]
            if other is kept or not kept.keys().isdisjoint(other):
                continue
            if len(other) > len(kept):
                kept, other = other, kept
            kept.update(other)
            track_of.update(dict.fromkeys(other.items(), kept))
    distinct = {id(track): track for track in track_of.values()}
    return [sorted(track.items()) for track in distinct.values()]


def count_nodes(groups: Iterable[Sequence[Node]]) -> int:
    return len({node for group in groups for node in group})
