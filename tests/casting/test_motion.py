import numpy as np
import pytest

from flawline.casting.motion.flow import motion_by_flow
from flawline.casting.paper.control_points import motion_by_outlines
from flawline.casting.quality.exposure import measure_exposure
from flawline.casting.simulate.turntable import simulate
from flawline.core.context import Threads


def misses(stage, sequence):
    motion = stage(sequence.views, measure_exposure(sequence.views, negative=False), Threads())
    places = {(b.view, b.flaw): np.array([[b.x0 + b.x1, b.y0 + b.y1]]) / 2 for b in sequence.boxes}
    return motion, [
        np.linalg.norm(motion[view].transfer(place) - places[view + 1, flaw])
        for (view, flaw), place in places.items()
        if (view + 1, flaw) in places
    ]


@pytest.mark.parametrize("stage", [motion_by_flow, motion_by_outlines])
def test_voids_land_where_the_cameras_put_them(stage, short):
    motion, errors = misses(stage, short)
    assert len(errors) > 10
    assert np.median(errors) < 2
    assert max(errors) < 6
    assert motion[-1] is None, "a part turn does not close"


def test_long_steps_are_followed():
    _, errors = misses(motion_by_flow, simulate(seed=1, voids=8, views=4, step_deg=24))
    assert np.median(errors) < 3


def test_unrelated_views_have_no_motion():
    views = list(np.random.default_rng(0).integers(0, 255, (3, 200, 200), np.uint8))
    assert motion_by_flow(views, measure_exposure(views, negative=False), Threads()) == [None] * 3
