import numpy as np
import pytest

from flawline.casting.simulate.scenes import random_scene
from flawline.casting.simulate.turntable import Ellipsoid, camera, path_lengths, project


def test_a_void_takes_its_diameter_from_the_path_where_the_camera_puts_it():
    plate = [(z, np.full((801, 801), 2.0, np.float32)) for z in np.arange(-9.0, 10, 2)]
    projection, void = camera(30, 20, (320, 240)), Ellipsoid(np.array([20.0, 60.0, 3.0]), 4 * np.eye(3))
    whole, hollow = (path_lengths(plate, voids, projection, (320, 240)) for voids in ([], [void]))
    assert whole[120, 160] == pytest.approx(20 / np.cos(np.radians(20)), rel=1e-3)
    lost = whole - hollow
    assert lost.max() == pytest.approx(8, rel=0.01)
    centroid = (np.indices(lost.shape) * lost).sum(axis=(1, 2))[::-1] / lost.sum()
    np.testing.assert_allclose(centroid, project(projection, void.centre[None])[0], atol=0.1)


def test_training_scenes_are_seeded_and_finite():
    scenes = [random_scene(np.random.default_rng(seed)) for seed in [0, *range(200)]]
    np.testing.assert_array_equal(scenes[0].image, scenes[1].image)
    assert all(np.isfinite(scene.image).all() for scene in scenes)
    assert sum(len(scene.voids) for scene in scenes) > 300
