import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flawline
from flawline.weld.simulate import footage
from flawline.weld.simulate.footage import STEP_MM, Run
from flawline.weld.simulate.laser import Head
from flawline.weld.simulate.seam import Flaw, Seam
from flawline.weld.travel.pose import Move, Pose
from flawline.weld.travel.rigid import fit_rigid

SIZE, LEVEL_D = (320, 240), {"thickness_mm": 12, "level": "D"}


@given(st.integers(0, 1000), st.floats(-0.05, 0.05), st.floats(-8, 8), st.floats(-2, 2))
def test_a_rigid_motion_is_found_with_a_third_of_the_patches_standing_still(seed, turn, ahead, lift):
    rng, up = np.random.default_rng(seed), np.array([0, -0.6, -0.8])
    points = rng.uniform(-70, 70, (60, 2)) @ [[1, 0, 0], [0, -0.8, 0.6]] + [0, 0, 270]
    moved = (
        (points - points[0]) @ cv2.Rodrigues(turn * up)[0].T + points[0] + lift * up + [3, -0.8 * ahead, 0.6 * ahead]
    )
    seen = np.where(np.arange(60)[:, None] < 20, points, moved)
    motion, _ = fit_rigid(points, seen / seen[:, 2:], up, 0.001)
    assert np.abs(motion.of(points) - moved).mean() < 0.15


@given(*[st.floats(-3, 3)] * 4)
def test_moves_add_up(a, b, c, d):
    first, second = Move(complex(a, b), c), Move(complex(d, a), b)
    assert Pose().after(first).after(first.to(second))[:2] == pytest.approx(Pose().after(second)[:2])


def distances(images, rig, **settings):
    readings = []
    record = flawline.weld.inspect(images, rig=rig, on_reading=readings.append, measure_travel=True, **settings)
    return record, [each.distance_mm for each in readings]


@pytest.fixture(scope="module")
def sunny():
    run = Run(Head(SIZE), frames=45, sun=True, dark=range(20, 23))
    return list(run.images()), run.head.rig


@pytest.mark.parametrize(
    ("change", "step_mm"),
    [
        (lambda images: images, STEP_MM),
        (lambda images: images[::-1], STEP_MM),
        (lambda images: images[::4], 4 * STEP_MM),
        (lambda images: [256 * each.astype(np.uint16) for each in images], STEP_MM),
    ],
)
def test_the_texture_gives_distances_in_sun_and_through_a_dropout(sunny, change, step_mm):
    record, gone = distances(images := change(sunny[0]), sunny[1])
    assert gone == pytest.approx(step_mm * np.arange(len(images)), abs=1.3)
    assert (record.travel_by, record.warnings) == ("texture", [])


def test_a_leap_has_no_distance_and_is_told(sunny):
    images, rig = sunny
    record, gone = distances([*images[:15], images[15][::-1, ::-1], *images[16:]], rig)
    assert gone[15] is None
    assert gone[-1] == pytest.approx(44 * STEP_MM, rel=0.03)
    assert "no distance" in record.warnings[0]


def test_a_single_line_whose_sheet_leans(sunny):
    head = Head(SIZE, cross=False)
    head.normals["horizontal"] = np.array([0, 0.87, -0.5])  # on flat plate it draws the same line
    images = Run(Head(SIZE, cross=False), frames=45, seam=Seam(height_mm=0)).images()
    assert distances(images, head.rig)[0].length_mm == pytest.approx(44 * STEP_MM, rel=0.04)


def test_the_rule_of_length_goes_by_place_when_the_robot_backs_up():
    def grade(*spans, order):
        run = Run(
            Head(cross=False), frames=max(order) + 1, seam=Seam(flaws=tuple(Flaw("sag", each, 0.7) for each in spans))
        )
        images = list(run.images())
        return flawline.weld.inspect([images[n] for n in order], rig=run.head.rig, **LEVEL_D)

    backing = [*range(45), *range(44, 20, -1), *range(22, 66)]
    assert grade((8, 24), (74, 90), order=backing).verdict == "reject"
    twice = grade((20, 30), order=[*range(40), *range(38, -1, -1)])
    assert [each.value for each in twice.findings if each.code == "underfill"] == pytest.approx([11, 11], abs=3)


def test_weld_that_is_cut_out_or_passed_too_fast_is_not_accepted():
    run = Run(Head(cross=False), frames=90)
    images = list(run.images())
    for frames, codes in (
        (images[:24], set()),
        (images[:12] + images[78:], {"frames_dropped"}),
        (images[:36:3], {"frames_dropped"}),
    ):
        record = flawline.weld.inspect(frames, rig=run.head.rig, **LEVEL_D)
        assert {each.code for each in record.findings if each.outcome == "review"} == codes


def test_a_regular_pattern_gives_no_distances(monkeypatch):
    def machined(self, x, y, *_):
        return np.dstack([70 + 15 * np.sin(2 * np.pi * x / 4) * np.sin(2 * np.pi * y / 4)] * 3).astype(np.float32)

    monkeypatch.setattr(footage.Plate, "ambient", machined)
    assert distances((run := Run(frames=14)).images(), run.head.rig)[0].length_mm is None


@pytest.mark.parametrize("pattern", [0, 12])
def test_a_bare_plate_or_dirt_on_the_lens_never_makes_a_long_underfill_short(monkeypatch, pattern):
    dirt = 60 + pattern * cv2.GaussianBlur(np.random.default_rng(0).normal(size=(480, 640)), (0, 0), 1.5)
    monkeypatch.setattr(footage.Plate, "ambient", lambda *_: np.dstack([dirt] * 3).astype(np.float32))
    run = Run(Head(cross=False), frames=44, seam=Seam(flaws=(Flaw("sag", (12, 55), 0.7),)))
    record = flawline.weld.inspect(run.images(), rig=run.head.rig, **LEVEL_D)
    assert (record.length_mm, record.travel_by, record.verdict) == (None, None, "review")
    assert "length_unknown" in {each.code for each in record.findings}


def test_a_long_underfill_is_rejected_by_its_length_with_no_speed_given():
    run = Run(Head(cross=False), frames=50, seam=Seam(flaws=(Flaw("sag", (15, 55), 0.7),)))
    (found,) = flawline.weld.inspect(run.images(), rig=run.head.rig, **LEVEL_D).imperfections
    assert (found.kind, found.from_mm, found.to_mm) == ("underfill", pytest.approx(15, abs=2), pytest.approx(55, abs=2))


def test_measuring_travel_needs_a_rig_and_no_odometry(sunny):
    with pytest.raises(flawline.InputError, match="need a rig"):
        distances(sunny[0], None)
    with pytest.raises(flawline.InputError, match="without speed_mm_s"):
        distances(*sunny, speed_mm_s=30)
