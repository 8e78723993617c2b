"""The whole surface against what a sound joint is, in simulated scans and video."""

import gc
import sys
import tracemalloc
from dataclasses import replace
from itertools import cycle, islice

import cv2
import numpy as np
import pytest

import flawline
from flawline.weld.grading import grader
from flawline.weld.simulate.footage import Run
from flawline.weld.simulate.laser import Head
from flawline.weld.simulate.seam import Branch, Flaw, Seam, spatter

BEAD, ALL = Seam(width_mm=18, height_mm=1.8), (-np.inf, np.inf)
LEVEL_C = {"thickness_mm": 12, "level": "C"}


def with_flaws(*flaws, seam=BEAD):
    return replace(seam, flaws=flaws)


def codes(record, outcome):
    return {each.code for each in record.findings if each.outcome == outcome}


def test_spatter_and_a_pipes_bow_are_no_defects(scanned):
    seam = replace(BEAD, radius_mm=150, flaws=spatter(np.random.default_rng(0), BEAD, 60, 80))
    record = scanned(seam)
    assert (record.verdict, codes(record, "allowed"), record.best_level) == ("accept", {"spatter"}, "B")
    assert (record.resolution.notch_mm, record.resolution.depth_mm) == pytest.approx((0.5, 0.07), abs=0.02)


@pytest.mark.parametrize(
    ("diameter", "level", "outcome"),
    [(1.5, "B", "reject"), (1.5, "C", "allowed"), (2.6, "C", "reject"), (2.6, "D", "allowed")],
)
def test_a_pore_is_sized_placed_and_held_against_its_level(scanned, diameter, level, outcome):
    record = scanned(
        with_flaws(Flaw("pore", (30 - diameter / 2, 30 + diameter / 2), 0.4 * diameter, diameter, 3)), level=level
    )
    (pore,) = record.findings
    assert (pore.code, pore.outcome, pore.place.frame) == ("surface_pore", outcome, pytest.approx(60, abs=1))
    assert pore.value == pytest.approx(diameter, abs=0.2)
    assert np.mean(pore.place.box_px[::2]) / 10 - 27 == pytest.approx(3, abs=0.7)


def test_a_pore_that_reaches_below_the_plates_does_not_split_the_bead(scanned):
    record = scanned(with_flaws(Flaw("pore", (28, 32), 2.2, 4)))
    assert (record.defect_kinds(), record.not_graded) == (["surface_pore"], [])


@pytest.mark.parametrize("along", [ALL, (20, 45)])
@pytest.mark.parametrize("across", [0, -3, 12, -20])
def test_an_open_gap_in_the_bead_or_beside_it_is_rejected(scanned, across, along):
    record = scanned(with_flaws(Flaw("gap", along, 4, 1.5, across)))
    (gap,) = [each for each in record.imperfections if each.kind == "open_gap"]
    assert (gap.value, gap.to_mm) == (pytest.approx(1.5, abs=0.3), pytest.approx(min(along[1], 59.5), abs=1))
    assert record.stripes["horizontal"].sizes["width_mm"].mean == pytest.approx(18, abs=0.4)


@pytest.mark.parametrize("is_dark", [False, True])
def test_an_unwelded_square_gap_is_followed_and_rejected(scanned, is_dark):
    points = with_flaws(Flaw("gap", ALL, 6, 2), seam=Seam(height_mm=0)).scan(30)
    points[is_dark & (points[..., 2] < -1), 2] = np.nan
    record = scanned(points)
    followed = record.stripes["horizontal"]
    assert (followed.measured, followed.sizes["width_mm"].mean) == (60, pytest.approx(2, abs=0.3))
    assert "open_gap" in record.defect_kinds()
    assert "undercut" not in record.defect_kinds()


@pytest.mark.parametrize(
    ("seam", "code"),
    [
        (with_flaws(Flaw("neck", (25, 35), 7)), "neck"),
        (with_flaws(Flaw("pore", (27, 33), 1.2, 6, 17)), "unexplained"),
        (with_flaws(Flaw("lump", (25, 35), 1.2, 9)), "unexplained"),
        (with_flaws(Flaw("pore", (29.6, 30.4), 0.9, 30)), "unexplained"),
        (replace(BEAD, branch=Branch(15, 35)), "crowded"),
        (replace(BEAD, branch=Branch(45, -145)), "junction"),
    ],
)
def test_what_has_no_limit_needs_a_look_and_is_not_rejected(scanned, seam, code):
    record = scanned(seam)
    assert (record.verdict, code in codes(record, "review")) == ("review", True)
    assert all(each.place for each in record.findings)


@pytest.mark.parametrize("length_mm", [0.5, 2.5])
def test_a_bead_that_stops_for_an_instant_is_not_accepted(scanned, length_mm):
    points = BEAD.scan(30)
    stopped = (points[..., 1] >= 15) & (points[..., 1] < 15 + length_mm)
    points[stopped, 2] = Seam(height_mm=0, width_mm=18).scan(30, seed=1)[stopped, 2]
    assert scanned(points).verdict == "review"


def test_a_hairline_of_missing_points_may_be_a_crack_and_stray_ones_are_not(scanned):
    points = BEAD.scan(30)
    points[np.random.default_rng(0).random(points.shape[:2]) < 0.02, 2] = np.nan
    assert scanned(points).verdict == "accept"
    points[10:50, 280:283, 2] = np.nan
    assert codes(scanned(points), "review") == {"open_gap"}


def test_profiles_that_are_left_out_are_a_gap_in_what_was_seen(scanned):
    assert codes(scanned(np.delete(BEAD.scan(30), range(20, 26), axis=0)), "review") == {"frames_dropped"}


def test_many_pores_need_a_look_though_each_is_allowed(scanned):
    pores = [Flaw("pore", (y, y + 1.5), 0.6, 1.5, y % 3) for y in range(5, 55, 8)]
    few, many = scanned(with_flaws(*pores[:3])), scanned(with_flaws(*pores))
    assert (few.verdict, "surface pore in 3 places" in " ".join(few.reasons)) == ("accept", True)
    assert [(each.code, each.value) for each in many.findings if each.outcome == "review"] == [("porosity", 7)]


def test_a_groove_upside_down_is_no_bead(scanned):
    points = Seam(height_mm=0).scan(30)
    points[..., 2] += 2.5 * np.maximum(1 - np.abs(points[..., 0]) / 9, 0)
    assert codes(scanned(points), "review") == {"sharp_crest"}


def test_the_valleys_between_passes_may_wander(scanned):
    points = Seam(width_mm=24, height_mm=1.5).scan()
    x = points[..., 0] + 0.6 * np.sin(points[..., 1] / 5)
    points[..., 2] += 0.8 * np.abs(np.cos(x * np.pi / 8)) * np.clip(12 - np.abs(points[..., 0]), 0, 1)
    assert scanned(points).verdict == "accept"


@pytest.mark.parametrize(
    ("stretches", "length_mm", "verdict"),
    [
        ([(40, 58)], 130, "accept"),
        ([(40, 72)], 130, "reject"),
        ([(10, 26), (70, 86)], 130, "reject"),
        ([(4, 20), (112, 128)], 130, "accept"),
        ([(20, 38)], 60, "reject"),
    ],
)
@pytest.mark.parametrize(("kind", "thickness_mm"), [("sag", 12), ("undercut", 3)])
def test_a_short_imperfection_takes_a_quarter_of_any_100_mm(scanned, kind, thickness_mm, stretches, length_mm, verdict):
    flaws = [Flaw(kind, along, 0.45, 2, kind == "undercut") for along in stretches]
    record = scanned(with_flaws(*flaws).scan(length_mm, 1.0), thickness_mm=thickness_mm, level="D")
    assert (record.verdict, record.not_graded) == (verdict, [])
    for each in record.imperfections:
        assert (each.value, each.limit) == (pytest.approx(0.45, abs=0.1), 0)
        assert each.length_mm == pytest.approx(sum(b - a + 1 for a, b in stretches), abs=3)


def test_without_distances_a_short_imperfection_is_a_doubt():
    run = Run(Head(cross=False), frames=44, seam=with_flaws(Flaw("sag", (26, 36), 0.7)))
    images, settings = list(run.images()), {"rig": run.head.rig, "thickness_mm": 12, "level": "D"}
    assert "length_unknown" in codes(flawline.weld.inspect(images, measure_travel=False, **settings), "review")
    assert "underfill" in codes(flawline.weld.inspect(images, **settings), "allowed")
    assert "underfill" in codes(flawline.weld.inspect(images, speed_mm_s=30, frames_per_s=20, **settings), "allowed")


@pytest.fixture(scope="module")
def filmed():
    run = Run(Head(cross=False), frames=24, seam=BEAD)
    images = list(run.images())
    return images, lambda frames, **settings: flawline.weld.inspect(frames, rig=run.head.rig, **LEVEL_C | settings)


def test_a_rig_must_resolve_the_notch_that_the_level_needs(filmed):
    images, grade = filmed
    record, strict = grade(images), grade(images, level="B")
    assert (record.verdict, record.best_level, record.resolution.notch_mm) == (
        "accept",
        "C",
        pytest.approx(1.8, abs=0.2),
    )
    assert (codes(strict, "review"), strict.findings[0].limit) == ({"rig_too_coarse"}, 1)
    assert grade(images, level="B", notch_mm=2.5).verdict == "accept"


def test_an_undercut_too_narrow_to_measure_shows_by_its_shadow(filmed):
    run = Run(Head(cross=False), frames=16, seam=with_flaws(Flaw("undercut", ALL, 1.2, 0.6)))
    assert "narrow_notch" in codes(filmed[1](run.images()), "review")


def test_a_frozen_video_is_never_accepted_and_a_pause_is_no_fault(filmed):
    images, grade = filmed
    rng = np.random.default_rng(0)
    paused = [
        np.clip(images[11] + rng.normal(0, 2, images[11].shape[:2])[..., None], 0, 255).astype(np.uint8)
        for _ in range(8)
    ]
    for frames in (
        [images[0]] * 3,
        images[:12] + [images[11]] * 8,
        images[:12] + images[9:12] * 4 + images[20:],
        paused,
    ):
        record = grade(frames)
        assert (codes(record, "review"), record.coverage.share < 0.7) == ({"frozen"}, True)
    assert grade(images[:12] + paused + images[12:]).verdict == "accept"
    assert grade([image for image in images for _ in range(2)]).verdict == "accept"
    assert codes(grade(images[:12] + paused + images[12:], speed_mm_s=30, frames_per_s=20), "review") == {"frozen"}


def test_a_frozen_picture_needs_no_grain_to_be_known(filmed):
    images, grade = filmed
    clean = [cv2.GaussianBlur(image, (0, 0), sigmaX=5, sigmaY=0.5) for image in images]
    assert "frozen" not in codes(grade(clean), "review")
    assert "frozen" in codes(grade(clean[:12] + [clean[11]] * 8), "review")


def test_depths_in_sunlight_are_within_15_hundredths(filmed):
    flaws = Flaw("step", (8, 36), 2.4), Flaw("undercut", (56, 80), 1.2, 4, -1)
    record = filmed[1](Run(Head(cross=False), 3, 56, with_flaws(*flaws), sun=True).images())
    assert {each.kind: each.value for each in record.imperfections} == pytest.approx(
        {"misalignment": 2.4, "undercut": 1.2}, abs=0.15
    )


def test_chapters_join_without_a_seam(scanned, monkeypatch):
    flaws = [Flaw("undercut", (50, 190), 0.9), *(Flaw("pore", (y - 1.5, y + 1.5), 1.2) for y in (20, 100, 150, 201))]
    points = with_flaws(*flaws).scan(230, 1.0)
    whole = scanned(points)
    monkeypatch.setattr(grader, "CHAPTER_FRAMES", 100)
    monkeypatch.setattr(grader, "MARGIN_FRAMES", 25)
    parts = scanned(points)
    assert (parts.imperfections, parts.coverage, len(whole.imperfections)) == (whole.imperfections, whole.coverage, 5)


def test_memory_does_not_grow_with_a_stream(filmed, monkeypatch):
    monkeypatch.setattr(grader, "CHAPTER_FRAMES", 200)
    monkeypatch.setattr(grader, "MARGIN_FRAMES", 50)
    held = {}

    def note(reading):
        if reading.frame in (350, 750):
            sys._clear_internal_caches()  # they hold the names of fields that kernels have looked up
            gc.collect()
            held[reading.frame] = sum(
                each.size
                for each in tracemalloc.take_snapshot().statistics("filename")
                if "/weld/" in each.traceback[0].filename
            )

    tracemalloc.start()
    try:
        filmed[1](islice(cycle(filmed[0]), 760), on_reading=note, speed_mm_s=30, frames_per_s=20)
    finally:
        tracemalloc.stop()
    assert held[750] - held[350] < 400 * 100
