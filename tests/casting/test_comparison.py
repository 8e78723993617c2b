"""A part against taught examples, which turn at other speeds than it does."""

import cv2
import numpy as np
import pytest
from faults import widest_metal

from flawline.casting import CastingRecipe, inspect
from flawline.casting.comparison.taught_file import save_taught
from flawline.casting.simulate.turntable import simulate
from flawline.casting.teach.part_type import teach
from flawline.core.context import Threads


def turned(views, step_deg):
    return simulate(seed=3, voids=0, views=views, step_deg=step_deg).views


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught")
    for name, views in (("slow", turned(9, 5)), ("fast", turned(7, 8))):
        (folder / name).mkdir()
        for number, view in enumerate(views):
            cv2.imwrite(folder / name / f"{number}.png", view)
    taught = teach([folder / "slow", folder / "fast"], CastingRecipe(), Threads())
    assert not taught.left_out
    save_taught(folder / "wheel.npz", taught.part)
    return {"taught": folder / "wheel.npz"}


@pytest.mark.parametrize(
    "retake",
    [
        lambda views: views,
        lambda views: [np.pad(view, 5, "edge")[2:-8, 10:] for view in views],
        lambda views: [(view * 0.85).astype(np.uint8) for view in views],
        lambda views: views[::-1],
        lambda views: [cv2.putText(view.copy(), "W17 120kV", (200, 385), 0, 0.7, 255, 2) for view in views],
    ],
    ids=["as it is", "shifted", "darker", "from the other end", "captioned"],
)
def test_a_sound_part_is_accepted(sound, recipe, retake):
    assert inspect(retake(sound.views), recipe=recipe).verdict == "accept"


def test_metal_that_is_gone_is_a_deviation_that_no_limit_allows(sound, recipe):
    views, (x, y) = [view.copy() for view in sound.views], widest_metal(sound.views[3])
    gap = cv2.GaussianBlur(cv2.line(np.zeros((480, 640), np.float32), (x - 90, y), (x + 90, y), 1, 40), (0, 0), 2)
    views[3] = (views[3] + gap * (np.percentile(views[3], 95) - views[3])).astype(np.uint8)
    record = inspect(views, recipe=recipe)
    (flaw,) = [each for each in record.flaws if each.kind == "deviation"]
    x0, y0, x1, y1 = flaw.place().box_px
    assert (record.verdict, flaw.best_view, x0 < x < x1, y0 < y < y1) == ("reject", 3, True, True)
    assert inspect(views, recipe=recipe, mm_per_px=0.4, max_length_mm=500).verdict == "review"


def test_a_pore_within_its_limit_is_not_also_a_deviation(recipe):
    wheel = simulate(seed=3, voids=8, views=8, step_deg=6)
    record = inspect(wheel.views, recipe=recipe, mm_per_px=wheel.mm_per_px, max_length_mm=15)
    assert record.flaws
    assert record.verdict == "accept"


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda views: [cv2.resize(view, (160, 120), interpolation=cv2.INTER_AREA) for view in views], "less_sharp"),
        (lambda views: [cv2.GaussianBlur(view, (0, 0), 2) for view in views], "less_sharp"),
        (lambda views: [np.minimum(view * 1.8, 255).astype(np.uint8) for view in views], "exposure_differs"),
        (lambda views: turned(8, 1.5), "views_missing"),
    ],
    ids=["binned", "filtered", "burnt out", "a short arc"],
)
def test_a_poorer_technique_gives_review(sound, recipe, spoil, code):
    record = inspect(spoil(sound.views), recipe=recipe)
    assert record.verdict == "review"
    assert code in {each.code for each in record.findings}


def test_a_pose_beyond_the_examples_arc_is_no_reason_to_reject(recipe):
    assert inspect(turned(16, 6), recipe=recipe).verdict != "reject"
