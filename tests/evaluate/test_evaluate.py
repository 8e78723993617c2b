import json

import numpy as np
import pytest
from scipy.special import expit

from flawline.evaluate.detection import fit_detection
from flawline.evaluate.rates import Rate


def test_a90_is_found_and_its_bound_covers_it():
    rng, fits = np.random.default_rng(0), []
    for _ in range(30):
        sizes = np.exp(rng.uniform(-0.5, 2, 80))
        fits.append(fit_detection(sizes, rng.random(80) < expit(np.log(9) + 4 * np.log(sizes / 3))))
    assert np.median([fit.a90 for fit in fits]) == pytest.approx(3, rel=0.1)
    assert sum(fit.a90_95 >= 3 for fit in fits) >= 26
    assert np.median([fit.a90_95 for fit in fits]) < 4.5


def test_a_few_hits_prove_nothing():
    assert fit_detection(np.arange(1.0, 9), np.ones(8, bool)).a90_95 is None
    assert fit_detection(np.arange(1.0, 29), np.ones(28, bool)).a90_95 is None
    assert fit_detection(np.arange(1.0, 40), np.ones(39, bool)).a90_95 == 29


def test_the_bounds_of_a_rate_are_the_exact_ones():
    assert Rate(0, 36).bounds() == pytest.approx((0, 1 - 0.025 ** (1 / 36)))
    assert Rate(3, 10).bounds() == pytest.approx((0.0667, 0.6525), abs=1e-4)


def figures(tmp_path):
    return json.loads((tmp_path / "scores/evaluation.json").read_text())


def test_castings_are_scored_against_the_truth_beside_them(run, short, tmp_path):
    short.save(tmp_path / "wheel")
    flaws = run("casting", "wheel", "--out", "out", "--mm-per-px", 0.39).records[0]["flaws"]
    assert run("evaluate", "out", "--out", "scores").status == 0
    scores = figures(tmp_path)
    assert (scores["figures"]["flaws found"], scores["figures"]["false flaws"]) == (len(flaws), 0)
    assert len(scores["outcomes"]["bad parts rejected"]) == 1
    assert (tmp_path / "scores/detection.png").exists()


def test_boxes_without_names_are_joined_into_flaws_and_each_miss_has_its_picture(run, short, tmp_path):
    short.save(tmp_path / "wheel")
    run("casting", "wheel", "--out", "out", "--reject-score", 0.99999, "--review-score", 0.99999)
    rows = "".join(f"wheel,{each.view},{each.x0},{each.y0},{each.x1},{each.y1}\n" for each in short.boxes)
    (tmp_path / "labels.csv").write_text(f"part,view,x0,y0,x1,y1\n{rows}")
    run("evaluate", "out", "--labels", "labels.csv", "--out", "scores")
    found = figures(tmp_path)["rates"]["flaws found"]
    assert found["count"] < found["of"] == len({each.flaw for each in short.boxes})
    page = (tmp_path / "scores/evaluation.html").read_text()
    assert f"Flaws missed: {found['of'] - found['count']}" in page
    assert "is missing" not in page


def test_a_spreadsheet_of_labels_names_the_escapes(run, tmp_path):
    run("simulate", "connector", "--out", "lot", "--parts", 2, "--defective", 0, "--design", 3)
    run("connector", "lot", "--out", "out", "--jobs", 1)
    labels = "Lot 7\r\n\r\nPart;Verdict\r\nSOCKET_0001.jpg;NOK\r\n;\r\nsocket_0002;Good\r\n"
    (tmp_path / "labels.csv").write_text(labels, encoding="utf-8-sig", newline="")
    assert "bad parts accepted: 1" in run("evaluate", "out", "--labels", "labels.csv", "--out", "scores").out
    assert len(figures(tmp_path)["outcomes"]["good parts accepted"]) == 1
    assert "Bad parts accepted: 1" in (tmp_path / "scores/evaluation.html").read_text()
    (tmp_path / "labels.csv").write_text("part,defects\nsocket_0001,None\nsocket_0002,\n")
    said = run("evaluate", "out", "--labels", "labels.csv").out
    assert "1 of 2 parts have labels" in said
    assert "good parts accepted: 1 of 1, 100% (95% bounds: 2.5% to 100%)" in said
    assert "bad parts" not in said
    (tmp_path / "labels.csv").write_text("part,defects\nsocket_0001,n/a\n")
    assert "Write none for a good part" in run("evaluate", "out", "--labels", "labels.csv").err
    (tmp_path / "labels.csv").write_text("part,verdict\nsocket_9,good\n")
    assert "line 2: the results have no part 'socket_9'" in run("evaluate", "out", "--labels", "labels.csv").err


def test_welds_are_scored_frame_by_frame(run, tmp_path):
    run("simulate", "weld", "--out", "seam", "--frames", 12)
    run("weld", "seam/clip.mp4", "--rig", "seam/rig.toml", "--out", "out")
    run("evaluate", "out", "--out", "scores")
    scores = figures(tmp_path)["figures"]
    assert 0 < scores["mean width error, mm"] < 1
    assert scores["share of welds lost"] == scores["share of ghosts"] == 0
