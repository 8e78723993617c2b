import cv2
import numpy as np
import pytest

from flawline.casting.candidates.candidate import Candidates
from flawline.casting.motion.step import Step
from flawline.casting.paper.matches import correspond
from flawline.casting.paper.regions import FEATURES
from flawline.casting.simulate.turntable import camera, project


@pytest.mark.parametrize(("depth_mm", "flat_steps"), [(100, []), (0, [0, 1])])
def test_three_views_keep_the_flaws_and_drop_the_noise(depth_mm, flat_steps):
    rng = np.random.default_rng(0)
    cameras = [camera(10 * view, 40, (768, 576)) for view in range(3)]
    control, flaws = (rng.uniform(-1, 1, (count, 3)) * [100, 100, depth_mm] for count in (80, 5))
    seen = [project(each, control) for each in cameras]
    motion = [Step(a, b, cv2.findHomography(a, b)[0]) for a, b in (seen[:2], seen[1:])] + [None]
    points = [np.vstack([project(each, flaws), rng.uniform(0, 570, (15, 2))]) for each in cameras]
    found = [
        Candidates.of_regions(each, np.ones((20, 2)), np.ones(20), np.zeros((20, len(FEATURES)))) for each in points
    ]

    matched = correspond(found, motion, epsilon_px=2.0)

    assert matched.flat_steps == flat_steps
    assert matched.triplets.nodes == [((0, i), (1, i), (2, i)) for i in range(5)]
    assert [matched.pairs.nodes[i] for i in matched.first_pairs] == [((0, i), (1, i)) for i in range(5)]
