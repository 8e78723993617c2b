import cv2
import numpy as np

from flawline.casting.paper.regions import FEATURES, crossing_line_profiles, find_regions, profile_features
from flawline.casting.quality.exposure import measure_exposure


def test_flaws_are_found_on_a_wall_and_on_an_edge():
    y, x = np.indices((120, 160))
    image = np.where(x < 100, 80.0, 130.0)
    image[:10] = 250
    for cx, cy in ((40, 60), (95, 80)):
        image += 7 * np.sqrt(np.maximum(16 - (x - cx) ** 2 - (y - cy) ** 2, 0)) / 2
    image = cv2.GaussianBlur(image, (0, 0), 1.0) + np.random.default_rng(0).normal(0, 0.7, image.shape)
    image[-10:] = 10
    view = image.astype(np.float32)

    found = find_regions(view, measure_exposure([view], negative=False))

    assert found.features.shape[1] == len(FEATURES) >= 11
    for place in ((40, 60), (95, 80)):
        assert np.linalg.norm(found.points - place, axis=1).min() < 2


def test_the_crossing_line_runs_along_an_edge():
    y, x = np.indices((64, 64))
    image = (100.0 * (x > 32) + 10 * np.exp(-((x - 32) ** 2 + (y - 32) ** 2) / 18)).astype(np.float32)
    features = profile_features(crossing_line_profiles(image, np.array([[32.0, 32.0]]), np.array([[6.0, 6.0]])))
    assert 9 < features["profile_range"][0] < 10.1
