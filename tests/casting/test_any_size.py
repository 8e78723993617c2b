"""Flaws that are wide, seen once, or seen again and again."""

import cv2
import numpy as np
import pytest
from faults import blob, lightened, rim, widest_metal
from hypothesis import given, settings
from hypothesis import strategies as st

from flawline.casting import inspect
from flawline.casting.candidates.masks import MaskMap
from flawline.casting.simulate.turntable import simulate


@settings(max_examples=30)
@given(st.floats(8, 90), st.floats(0.3, 1), st.floats(0, np.pi))
def test_a_masks_length_and_area_do_not_depend_on_its_slant(long, ratio, angle):
    y, x = np.indices((120, 120)) * 2 + 0.5 - 120
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    logits = np.clip((1 - np.hypot(along / long, across / (ratio * long))) * long * ratio * 2, -8, 8)
    mask = MaskMap(logits, np.array([2.0, 2.0])).mask_at(np.array([120.0, 120.0]), np.array([long, long]))
    assert mask.length_px() == pytest.approx(2 * long, rel=0.06, abs=2.5)
    assert mask.area_px() == pytest.approx(np.pi * ratio * long**2, rel=0.15)


def test_a_wide_cavity_in_a_single_view_has_its_own_size(sound):
    fault = blob(widest_metal(sound.views[0]), (36, 30))
    record = inspect(lightened(sound.views[0], 0.35 * fault), min_views=1, mm_per_px=1, max_length_mm=45)
    (flaw,) = record.flaws
    assert record.verdict == "reject"
    assert flaw.length_px == pytest.approx(72, rel=0.25)
    assert flaw.area_mm2 == pytest.approx(np.count_nonzero(fault), rel=0.35)


def test_wide_faint_shrinkage_in_a_rim_is_found_against_the_rims_own_median():
    assert inspect(rim(14), voids="bright", min_views=1).verdict == "accept"
    record = inspect(rim(14, [(-300, 140, (45, 14), 7)], step_px=110), voids="bright")
    assert record.verdict == "reject"
    assert max(flaw.length_px for flaw in record.flaws) == pytest.approx(75, rel=0.25)  # its width at half its height


def test_stills_that_cannot_be_followed_keep_their_flaws(flawed, voids_of):
    order = [0, 17, 8, 27]
    boxes = [box._replace(view=order.index(box.view)) for box in flawed.boxes if box.view in order]
    record = inspect([flawed.views[view] for view in order])
    assert record.verdict == "reject"
    assert None not in voids_of(record.flaws, boxes)


def test_a_flaw_is_listed_once_however_often_the_part_turns(voids_of):
    wheel = simulate(seed=3, voids=2, views=50, step_deg=15.5)
    record = inspect(wheel.views, max_count=2)
    assert sorted(voids_of(record.flaws, wheel.boxes)) == ["1", "2"]
    assert record.verdict == "accept"


def test_pores_in_a_plain_rim_are_listed_once_over_three_turns_of_long_steps():
    pores = [(along, row, (3.7, 3.7), 18) for along, row in ((0, 100), (60, 170), (700, 130), (740, 90))]
    record = inspect(rim(30, pores, step_px=160, turn_px=1560), voids="bright")
    assert len(record.flaws) == 4
    assert all(len(flaw.sightings) >= 6 for flaw in record.flaws)


def test_like_pores_on_one_orbit_are_not_taken_for_one():
    pores = [(-along, 130, (3.7, 3.7), 18) for along in (0, 900, 2100)]
    assert len(inspect(rim(30, pores, step_px=100), voids="bright").flaws) == 3


@pytest.mark.parametrize(("view", "contrast"), [(0, 0.2), (1, 0.2), (2, 0.3)])
def test_a_long_crack_is_one_flaw(sound, view, contrast):
    line = np.zeros(sound.views[view].shape, np.float32)
    path = widest_metal(sound.views[view]) + np.array([[-40, -14], [-18, -2], [0, -5], [17, 8], [40, 13]])
    cv2.polylines(line, [path], False, 1, 2, cv2.LINE_AA)
    record = inspect(lightened(sound.views[view], contrast * cv2.GaussianBlur(line, (0, 0), 0.8)), min_views=1)
    (flaw,) = record.flaws
    assert flaw.kind == "crack"
    assert flaw.length_px == pytest.approx(84, rel=0.25)


def spoked(cut):
    """A wheel of six spokes, seen from its hub outwards. One spoke may be cut through."""
    wheel = np.full((900, 900), 235, np.float32)
    for angle in np.arange(6) * np.pi / 3:
        cv2.line(wheel, (450, 450), (round(450 + 400 * np.sin(angle)), round(450 - 400 * np.cos(angle))), 90, 70)
    radius = np.hypot(*np.indices(wheel.shape) - 450)
    wheel[(np.abs(radius - 410) < 40) | (radius < 130)] = 60
    if cut:
        cv2.line(wheel, (400, 200), (500, 210), 235, 22)
    rng, turns = np.random.default_rng(0), (cv2.getRotationMatrix2D((450, 450), 7 * view - 40, 1) for view in range(30))
    views = [cv2.warpAffine(cv2.GaussianBlur(wheel, (0, 0), 3), turn, (900, 900))[50:338, 258:642] for turn in turns]
    return [np.clip(view + rng.normal(0, 2, view.shape), 0, 235).astype(np.uint8) for view in views]


def test_a_spoke_that_is_cut_through_is_found_against_the_other_spokes():
    assert inspect(spoked(cut=False)).verdict == "accept"
    (flaw,) = inspect(spoked(cut=True)).flaws
    assert flaw.length_px == pytest.approx(75, rel=0.25)


def test_the_next_like_spoke_does_not_close_the_turn():
    assert not inspect(spoked(cut=False)[:9]).full_turn


def test_a_crack_round_a_rim_is_whole_and_a_groove_is_none():
    def with_line(views, first_px, last_px, step_px):
        lines = (
            cv2.line(0 * each, (first_px + step_px * n, 140), (last_px + step_px * n, 140), 30, 1)
            for n, each in enumerate(views)
        )
        return list(map(cv2.add, views, (cv2.GaussianBlur(each, (0, 0), 0.6) for each in lines), strict=True))

    assert inspect(with_line(rim(10), -9, 999, 0), voids="bright", min_views=1).verdict == "accept"
    record = inspect(with_line(rim(10), -200, -120, 110), voids="bright", max_length_mm=10, mm_per_px=0.5)
    assert record.verdict == "reject"
    assert (record.flaws[0].kind, record.flaws[0].length_px) == ("crack", pytest.approx(80, rel=0.15))
