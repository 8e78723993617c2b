"""Parts, detectors and motions unlike the usual ones."""

import cv2
import numpy as np
import pytest

from flawline.casting import inspect
from flawline.casting.candidates.candidate import strongest_apart
from flawline.casting.candidates.net import find_by_net
from flawline.casting.quality.exposure import Exposure
from flawline.casting.record import KINDS
from flawline.casting.simulate.scenes import random_scene
from flawline.casting.simulate.turntable import simulate


def test_a_flat_panel_of_16_bits_gives_the_same_flaws(short, voids_of):
    small = set(voids_of(inspect(short.views).flaws, short.boxes))
    panel = simulate(seed=5, voids=8, views=6, step_deg=6, size=(2048, 1536), photons=400)
    large = voids_of(inspect([view.astype(np.uint16) * 257 for view in panel.views]).flaws, panel.boxes)
    assert None not in large
    assert small <= set(large)


def test_flaws_on_a_wall_that_shows_no_motion_are_each_listed_once():
    rng, (y, x) = np.random.default_rng(0), np.indices((288, 384))
    views = []
    for view in range(4):
        pores = sum(np.exp(-((x - x0 - 70 * view) ** 2 + (y - y0) ** 2) / 14) for x0, y0 in ((50, 100), (90, 170)))
        wall = 90 + 60 * np.tanh((y - 240) / 6) - 40 * np.tanh((y - 40) / 6)
        views.append(np.clip(wall + 60 + 16 * pores + rng.normal(0, 2, x.shape), 0, 255).astype(np.uint8))
    assert [len(flaw.sightings) for flaw in inspect(views, voids="bright").flaws] == [4, 4]


def test_a_dense_chip_is_an_inclusion(sound):
    views = [view.astype(np.float32) for view in sound.views[:1]]
    flat = np.argwhere(cv2.erode((np.abs(views[0] - 120) < 25).astype(np.uint8), np.ones((41, 41), np.uint8)))
    chip = np.zeros_like(views[0])
    cv2.fillPoly(chip, [flat[len(flat) // 2][::-1] + np.array([[-7, -3], [2, -6], [8, 1], [0, 2], [-3, 6]])], 1)
    record = inspect([views[0] * (1 - 0.35 * cv2.GaussianBlur(chip, (0, 0), 0.8))])
    (flaw,) = record.flaws + record.undecided
    assert (flaw.kind, flaw.contrast < 0) == ("inclusion", True)


@pytest.mark.parametrize("kind", KINDS)
def test_plain_flaws_of_each_kind_are_candidates(kind):
    found = []
    for seed in range(12 if kind == "pore" else 150):
        scene = random_scene(np.random.default_rng([999, seed]))
        for void in (each for each in scene.voids if each.kind == kind and each.visibility > 30):
            exposure = Exposure(0, 1, [], np.ones((1, 1)), (128, 128), [None], 1)
            candidates = strongest_apart(*find_by_net(scene.image, exposure, 0))
            near = np.abs(candidates.points - (void.x, void.y)).max(axis=1) < 3 + void.covariance.max() ** 0.5
            found.append(bool((candidates.scores[near] > -1).any()))
    assert np.mean(found) > 0.6


def test_a_void_on_the_axis_stays_put_and_is_still_a_flaw(sound):
    still, rng = sound.views[0].astype(np.float32), np.random.default_rng(0)
    flat = np.argwhere(cv2.erode((np.abs(still - 120) < 25).astype(np.uint8), np.ones((41, 41), np.uint8)))
    (row, column), (y, x) = flat[len(flat) // 2].tolist(), np.indices(still.shape)
    still += 18 * np.sqrt(np.maximum(1 - ((x - column) ** 2 + (y - row) ** 2) / 36, 0))
    turns = (cv2.getRotationMatrix2D((column, row), 5 * view, 1) for view in range(8))
    views = [cv2.warpAffine(still, turn, (640, 480), borderValue=12) + rng.normal(0, 1.5, x.shape) for turn in turns]
    (flaw,) = [each for each in inspect(views).flaws if abs(each.sightings[0].x_px - column) < 3]
    assert len(flaw.sightings) == 8
