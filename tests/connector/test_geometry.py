"""The maths of the straightened view, of a wire's depth, and of the path tracer."""

import cmath

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flawline.connector.comparison.unwrapped import Turn, best_turn, spectrum_of
from flawline.connector.judging.chords import Chord
from flawline.connector.locating.pose import on_axis, to_radii, to_view
from flawline.connector.simulate.assembly import make_socket
from flawline.connector.simulate.camera import plane_of, render
from flawline.connector.simulate.finish import Finish
from flawline.connector.simulate.socket import Design
from flawline.connector.teach.marks import draw_marks
from flawline.connector.teach.part_type import place_limits
from flawline.connector.tracing.channels import Shapes

LENSES, SEEDS = st.complex_numbers(max_magnitude=0.55), st.integers(0, 1000)


@given(LENSES, st.complex_numbers(max_magnitude=1.3))
def test_the_straightened_view_maps_back(lens, point):
    assert to_radii(to_view(np.array([point]), lens), lens)[0] == pytest.approx(point, abs=1e-5)


@given(LENSES, st.floats(1.05, 6), st.floats(0, 7))
def test_a_circle_down_the_bore_is_brought_onto_the_axis(lens, depth, angle):
    on_wall = cmath.rect(0.82, angle)
    assert on_axis(np.array([(on_wall - lens) / depth + lens]), lens)[0] == pytest.approx(on_wall / depth, abs=1e-6)


@given(LENSES, st.floats(0, 2), st.floats(3, 6), st.floats(0, 1))
def test_a_point_on_a_straight_wire_gives_its_depth(lens, twist, ratio, share):
    def seen(along):
        return (0.8 + along * (cmath.rect(0.8, twist) - 0.8) - lens) / (1 + along * (ratio - 1)) + lens

    assert Chord(seen(0), seen(1), ratio).depth_share(seen(share)) == pytest.approx(share, abs=1e-6)


@given(SEEDS, st.booleans(), st.integers(0, 319))
def test_an_unwrapped_socket_is_turned_and_mirrored_back(seed, is_mirrored, rows):
    taught = np.random.default_rng(seed).random((320, 64, 3))
    other = Turn(is_mirrored, rows).applied(taught)
    assert np.array_equal(best_turn(other, spectrum_of(taught)).applied(other), taught)


@pytest.mark.parametrize("seed", range(4))
def test_the_rays_meet_the_wires_where_the_truth_has_them(seed):
    rng = np.random.default_rng(seed)
    socket = make_socket(rng, Design.draw(rng, 5), ["gap", "kink"])
    light = render(rng, socket, Finish.draw(rng), 160 / 2.64)
    met, true = light.parts[..., 0] > 127, Shapes(*draw_marks(socket, plane_of(160)).shapes).body > 0.5
    assert (met & true).sum() / (met | true).sum() > 0.9
    assert np.isfinite(light.rgb).all()


def test_bad_parts_place_the_limits_between_them_and_the_good():
    good = np.linspace(1.1, 1.4, 12)
    review, reject = place_limits(good, [])
    assert 1.4 < review < reject
    assert 1.4 < place_limits(good, [1.5, 6])[0] < 1.5
    assert place_limits(good, [9])[0] == review  # a gross one does not blind it to subtle ones
    assert review < place_limits(good, [2.2])[1] < 2.2
    assert place_limits(good, [0.9]) == (review, reject)
