import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from pypdf import PdfReader

from flawline.connector.simulate import lots
from flawline.evaluate.gauge import gauge_of

# AIAG, Measurement Systems Analysis, 4th edition: three appraisers, three trials, ten parts.
AIAG = """
0.29 -0.56 1.34 0.47 -0.80 0.02 0.59 -0.31 2.26 -1.36
0.41 -0.68 1.17 0.50 -0.92 -0.11 0.75 -0.20 1.99 -1.25
0.64 -0.58 1.27 0.64 -0.84 -0.21 0.66 -0.17 2.01 -1.31
0.08 -0.47 1.19 0.01 -0.56 -0.20 0.47 -0.63 1.80 -1.68
0.25 -1.22 0.94 1.03 -1.20 0.22 0.55 0.08 2.12 -1.62
0.07 -0.68 1.34 0.20 -1.28 0.06 0.83 -0.34 2.19 -1.50
0.04 -1.38 0.88 0.14 -1.46 -0.29 0.02 -0.46 1.77 -1.49
-0.11 -1.13 1.09 0.20 -1.07 -0.67 0.01 -0.56 1.45 -1.77
-0.15 -0.96 0.67 0.11 -1.45 -0.49 0.21 -0.49 1.87 -2.16
"""
# Montgomery, Introduction to Statistical Quality Control: the thermal impedance of ten parts, by three inspectors.
MONTGOMERY = """
37 38 37 41 41 40 41 42 41
42 41 43 42 42 42 43 42 43
30 31 31 31 31 31 29 30 28
42 43 42 43 43 43 42 42 42
28 30 29 29 30 29 31 29 29
42 42 43 45 45 45 44 46 45
25 26 27 28 28 30 29 27 27
40 40 40 43 42 42 43 43 41
25 25 25 27 29 28 26 26 26
35 34 34 35 35 34 35 34 35
"""


def test_aiags_worked_example():
    gauge = gauge_of(np.array(AIAG.split(), float).reshape(3, 3, 10).transpose(2, 0, 1))
    assert (*gauge[:3], gauge.r_and_r) == pytest.approx((0.199933, 0.226838, 1.042327, 0.302373), abs=2e-6)
    assert (round(100 * gauge.share_of_variation(), 1), gauge.categories()) == (27.9, 4)


def test_montgomerys_worked_example_which_has_an_interaction():
    gauge = gauge_of(np.array(MONTGOMERY.split(), float).reshape(10, 3, 3))
    assert np.square(gauge[:3]) == pytest.approx((0.51, 0.56 + 0.73, 48.29), abs=0.01)
    assert gauge.share_of(58 - 18) == pytest.approx(0.20, abs=0.005)


def test_one_appraiser_with_unequal_takes():
    rng = np.random.default_rng(0)
    gauge = gauge_of([[rng.normal(size, 0.1, rng.integers(2, 6))] for size in rng.normal(5, 1, 400)])
    assert gauge[:3] == pytest.approx((0.1, 0, 1), rel=0.1)


def test_a_study_is_of_one_system_and_counts_each_part_once(run, page):
    pictures = [lots.sample(seed, 5, faults, 3, is_clean=True)[0] for seed, faults in enumerate([[], [], ["gap"]])]
    for take in range(2):
        Path(f"in{take}").mkdir()
        for name, picture in zip(("a", "$b^$", "c"), pictures, strict=True):
            cv2.imwrite(f"in{take}/{name}.png", np.rot90(picture[..., ::-1], take))
        run("connector", f"in{take}", "--ring-mm", 3, "--out", f"out{take}", "--jobs", 1)
    Path("labels.csv").write_text("part,verdict,size_mm\na,good\n$b^$,bad,0.1\nc,bad,0.4\n")
    labels = ["--labels", "labels.csv"]
    assert run("qualify", "out0", "out1", *labels, "--tolerance.twist_deg", 30, "--out", "study").status == 0

    study = json.loads(Path("study/qualification.json").read_text())
    escapes, twist = study["rates"]["bad parts accepted"], study["measures"]["twist_deg"]
    assert (study["takes"], escapes["count"], escapes["of"]) == (6, 1, 2)
    assert 0 < twist["share_of_tolerance"] == 6 * twist["r_and_r"] / 30
    assert study["recipe_sha256"] == json.loads(Path("out0/run.json").read_text())["recipe_sha256"]
    text = "".join("".join(each.extract_text() for each in PdfReader("study/qualification.pdf").pages).split())
    assert all(words in text for words in (study["recipe_sha256"], study["model_sha256"], "Approvedby", "1of2"))
    page.set_viewport_size({"width": 360, "height": 800})
    page.goto(Path("study/qualification.html").resolve().as_uri())
    assert page.locator("section:has(h2:text('Takes of bad parts accepted')) img").count() == 2
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    Path("saved.csv").write_text("part,source,verdict\nc,in0/c.png,bad\n")
    assert "Bad parts accepted: 0 of 1" in run("qualify", "out0", "out1", "--labels", "saved.csv").out
    assert "two rounds" in run("qualify", "out0", "out1", *labels, "--appraisers", "Ann", "Bo").err
    assert "only once" in run("qualify", "out0", *labels).err
    assert "very same input" in run("qualify", "out0", "out0", *labels).err
    assert "The measures are" in run("qualify", "out0", "out1", *labels, "--tolerance.size", 1).err
    run("connector", "in1", "--ring-mm", 4, "--out", "other", "--jobs", 1)
    assert "the same recipe" in run("qualify", "out0", "other", *labels).err
