from hypothesis import given
from hypothesis import strategies as st

from flawline.casting.tracking.linking import evidence
from flawline.casting.tracking.track import join

nodes = st.tuples(st.integers(0, 7), st.integers(0, 3))


@given(st.lists(st.lists(nodes, min_size=1, max_size=3), max_size=40))
def test_every_candidate_is_in_one_track_and_no_track_has_two_in_a_view(matches):
    tracks = join(matches)
    assert sorted(node for track in tracks for node in track) == sorted({n for match in matches for n in match})
    assert all(len(dict(track)) == len(track) for track in tracks)


def test_triplets_join_across_the_end_of_a_turn():
    triplets = [[(70, 1), (71, 0), (0, 2)], [(1, 5), (2, 0), (3, 0)], [(71, 0), (0, 2), (1, 5)]]
    assert join(triplets) == [[(0, 2), (1, 5), (2, 0), (3, 0), (70, 1), (71, 0)]]


@given(st.lists(st.floats(-3, 12), min_size=1, max_size=30), st.floats(-3, 12), st.integers(1, 30))
def test_one_more_sighting_never_weakens_a_track(logits, more, poses):
    assert evidence([*logits, more], poses) >= max(evidence(logits, poses), evidence([more], 1)) - 1e-9


def test_length_alone_is_not_evidence():
    assert evidence([-1.0] * 70, 70) < evidence([3.0] * 3, 3)
