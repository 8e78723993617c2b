import csv

import cv2
import numpy as np
import pytest

import flawline
from flawline.weld.simulate.footage import Run
from flawline.weld.simulate.seam import Flaw, Seam, save_scan

X = np.arange(-25, 25, 0.1)
BEAD = np.maximum(1 - (X / 8) ** 2, 0)
SOUND = 1.5 * BEAD
FAULTS = {
    "excess_metal": (4.5 * BEAD, 4.5),
    "undercut": (SOUND - 0.9 * np.maximum(1 - ((X + 9) / 1) ** 2, 0), 0.9),
    "misalignment": (2.5 * BEAD + 2.6 * np.clip(X / 16 + 0.5, 0, 1), 2.6),
    "toe_angle": (2.8 * np.clip((8 - np.abs(X)) / 0.3, 0, 1) * (0.9 + 0.1 * BEAD), None),
    "underfill": (-1.8 * BEAD, 1.8),
}


def table(path, profiles, tilt=0.03):
    rng = np.random.default_rng(0)
    rows = [
        (round(x, 2), y / 2, round(z, 3))
        for y, heights in enumerate(profiles)
        for x, z in zip(X, heights + tilt * X + 40 + rng.normal(0, 0.02, len(X)), strict=True)
    ]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("x_mm", "y_mm", "z_mm"), *rows])
    return path


def grade(path, profiles, **settings):
    return flawline.weld.inspect(table(path / "scan.csv", profiles), **{"thickness_mm": 12, "level": "C"} | settings)


def test_a_sound_weld_is_accepted_with_its_best_level(tmp_path):
    record = grade(tmp_path, [SOUND] * 12)
    assert (record.verdict, record.imperfections, record.best_level, record.length_mm) == ("accept", [], "B", 5.5)
    assert (record.findings, record.coverage.share) == ([], 1)
    assert record.stripes["horizontal"].sizes["width_mm"].mean == pytest.approx(16, abs=0.3)


@pytest.mark.parametrize("kind", ["excess_metal", "undercut", "misalignment"])
def test_a_stretch_past_a_limit_is_placed_and_sized(tmp_path, kind):
    record = grade(tmp_path, [SOUND] * 12 + [FAULTS[kind][0]] * 8 + [SOUND] * 12)
    (found,) = record.imperfections
    assert (record.verdict, found.kind, found.from_mm, found.to_mm) == ("reject", kind, 6, 9.5)
    assert found.value == pytest.approx(FAULTS[kind][1], abs=0.2)
    finding = record.findings[0]
    assert (finding.code, finding.value, finding.limit) == (kind, found.value, found.limit)
    assert 12 <= finding.place.frame < 20
    left_mm, right_mm = X[0] + 0.1 * np.array(finding.place.box_px[::2])
    assert left_mm < -9 < right_mm < 0 if kind == "undercut" else left_mm < -8 < 8 < right_mm


@pytest.mark.parametrize("kind", ["toe_angle", "underfill"])
def test_a_whole_weld_past_a_limit_is_rejected(tmp_path, kind):
    assert kind in {each.kind for each in grade(tmp_path, [FAULTS[kind][0]] * 12).imperfections}


def test_a_single_profile_past_a_limit_or_missing_is_never_accepted(tmp_path):
    assert grade(tmp_path, [SOUND] * 9 + [FAULTS["undercut"][0]] + [SOUND] * 9).verdict == "review"
    record = grade(tmp_path, [SOUND] * 9 + [SOUND * np.nan] * 2 + [SOUND] * 9)
    assert (record.verdict, record.not_graded[0].first_frame, record.not_graded[0].last_frame) == ("review", 9, 10)
    assert (record.findings[0].code, record.coverage.share) == ("weld_lost", pytest.approx(17 / 19, abs=0.001))


@pytest.mark.parametrize("depth", [3, 12])
def test_a_pit_is_underfill_however_deep(tmp_path, depth):
    pit = np.where(np.abs(X) < 1.5, -depth, SOUND)
    record = flawline.weld.inspect(
        table(tmp_path / "a.csv", [SOUND] * 9 + [pit] * 6 + [SOUND] * 9, 0), thickness_mm=12, level="D"
    )
    assert record.verdict in ("reject", "review")


@pytest.mark.parametrize("hidden", [(-2, 2), (8.2, 9.3)])
def test_what_the_scanner_did_not_see_is_not_graded(tmp_path, hidden):
    holed = np.where((hidden[0] < X) & (hidden[1] > X), np.nan, SOUND)
    record = grade(tmp_path, [SOUND] * 9 + [holed] * 3 + [SOUND] * 9)
    assert (record.verdict, record.not_graded[0].first_frame) == ("review", 9)


def test_the_recipe_states_the_joint_and_its_own_limits(tmp_path):
    stepped = [FAULTS["misalignment"][0]] * 12
    assert grade(tmp_path, stepped, other_thickness_mm=16, designed_step_mm=2.5).verdict == "accept"
    assert grade(tmp_path, stepped, designed_step_mm=-2.5).verdict == "reject"
    assert "lap joint" in " ".join(grade(tmp_path, stepped, thickness_mm=2.6).reasons)
    assert grade(tmp_path, [SOUND] * 12, joint="fillet").verdict == "review"
    own = grade(tmp_path, [SOUND] * 12, limits=[{"kind": "excess_metal", "per_width": 0.05}])
    assert own.imperfections[0].limit == pytest.approx(0.8, abs=0.03)
    thin = flawline.weld.inspect(
        save_scan(Seam(height_mm=1.5).scan(6, noise_mm=0.1), tmp_path / "noisy.csv"), thickness_mm=2, level="B"
    )
    assert (thin.verdict, "too coarse" in " ".join(thin.reasons)) == ("review", True)
    assert grade(tmp_path, [SOUND] * 12, thickness_mm=2, level="B").verdict == "accept"


@pytest.mark.parametrize("marker", ["", "NaN", "-999,999", "-32,768", "0", "#N/A"])
def test_a_table_as_a_scanner_or_a_spreadsheet_saves_it(tmp_path, marker):
    lines = table(tmp_path / "clean.csv", [SOUND] * 6).read_text().splitlines()[1:]
    cells = [line.replace(",", ";").replace(".", ",").split(";") for line in lines]
    rows = [";".join([x, y, marker if number % 37 == 0 else z]) for number, (x, y, z) in enumerate(cells)]
    text = "\r\n".join(["Scan 7;;", "", "X (mm);Y [mm];Z_MM", *rows[::-1], ";;"])
    (tmp_path / "saved.csv").write_text(text, encoding="utf-8-sig", newline="")
    clean, saved = (flawline.weld.inspect(tmp_path / name).summary() for name in ("clean.csv", "saved.csv"))
    assert saved[:5] == pytest.approx(clean[:5], abs=0.05)


def test_video_is_graded_and_placed_by_odometry(run, tmp_path):
    Run(frames=30, seam=Seam(flaws=(Flaw("undercut", (14.5, 26.6)),))).save(tmp_path)
    (tmp_path / "wheels.csv").write_text("time_s,x_mm,y_mm,heading_deg\n0,5,0,90\n1.5,5,45,90\n")
    options = ["--rig", "rig.toml", "--thickness-mm", 12, "--level", "C"]
    (record,) = run("weld", "clip.mp4", *options, "--odometry", "wheels.csv", "--out", "out").records
    (found,) = record["imperfections"]
    assert (found["kind"], found["from_mm"], found["to_mm"]) == ("undercut", 15, 25.5)
    assert cv2.imread(tmp_path / "out" / record["findings"][0]["picture"]).shape[0] == 260 + 4 + 250
    path = np.genfromtxt(tmp_path / "out" / record["files"]["path"], delimiter=",", names=True)
    assert path["robot_y_mm"][20] == 30
    assert np.abs(path["weld_x_mm"] - 5).min() > 20

    unplaced = flawline.weld.inspect("clip.mp4", rig="rig.toml", thickness_mm=12, level="C", measure_travel=False)
    assert (unplaced.length_mm, unplaced.imperfections[0].from_mm) == (None, None)
    assert "needs a rig" in run("weld", "clip.mp4", *options[2:], "--out", "other").err


def test_width_is_taken_square_to_the_weld(run, tmp_path):
    slanted = [np.interp((X - (y - 15) * 0.25) / np.hypot(1, 0.5), X, SOUND) for y in range(30)]
    table(tmp_path / "scan.csv", slanted)
    (record,) = run("weld", "scan.csv", "--thickness-mm", 12, "--level", "C", "--out", "out").records
    grades = np.genfromtxt(tmp_path / "out" / record["files"]["grades"], delimiter=",", names=True)
    assert record["stripes"]["horizontal"]["sizes"]["width_mm"]["mean"] > 17.5
    assert np.median(grades["width_mm"]) == pytest.approx(16, abs=0.4)
