"""What was seen of a casting, and what a caption or a poor exposure does to it."""

import cv2
import numpy as np
import pytest

from flawline.casting import inspect
from flawline.casting.pipeline import METHODS, observe
from flawline.casting.quality.exposure import without_caption
from flawline.casting.simulate.injected import inject_voids
from flawline.casting.simulate.turntable import simulate
from flawline.core.context import Threads


def captioned(views, level, text="LOT 4711 56 kV"):
    def letters(view):
        return cv2.putText(np.zeros((480, 640), np.uint8), text.format(view), (60, 440), 0, 1.0, 255, 3) > 127

    return [np.where(letters(number), view.dtype.type(level), view) for number, view in enumerate(views)]


def codes(record):
    return {each.code for each in record.findings}


@pytest.mark.parametrize("text", ["LOT 4711 56 kV", "LOT 4711 No {}"])
def test_a_caption_past_the_range_of_12_bits_hides_nothing(short, voids_of, text):
    record = inspect(captioned([view.astype(np.uint16) * 16 for view in short.views], 65535, text))
    assert set(voids_of(record.flaws, short.boxes)) >= set(voids_of(inspect(short.views).flaws, short.boxes))
    assert "view_blank" not in codes(record)


def test_a_caption_is_no_flaw(sound):
    assert inspect(captioned([view.astype(np.uint16) * 16 for view in sound.views], 65535)).verdict == "accept"


def test_a_whiter_caption_does_not_mend_a_burnt_out_exposure(sound):
    burnt = [np.minimum(view * 4.0, 230).astype(np.uint8) for view in sound.views]
    assert "view_saturated" in codes(inspect(captioned(burnt, 255)))


@pytest.mark.parametrize(
    "spoil",
    [lambda view: np.clip((view - 158.0) / 0.38, 0, 255).astype(np.uint8), lambda view: view * (np.arange(640) >= 500)],
    ids=["underexposed", "covered"],
)
def test_metal_that_is_black_in_every_view_is_not_accepted(sound, spoil):
    record = inspect([spoil(view).astype(np.uint8) for view in sound.views], voids="bright")
    assert record.verdict == "review"
    assert record.coverage.share < 0.2


def test_the_smallest_void_grows_with_the_noise(sound):
    dim = simulate(seed=3, voids=0, views=8, step_deg=6, photons=60)
    sizes = [inspect(each.views, mm_per_px=each.mm_per_px).smallest_void_mm for each in (sound, dim)]
    assert sizes[1] > 1.5 * sizes[0]


@pytest.mark.parametrize(("times", "least", "most"), [(1.0, 6, 8), (0.4, 0, 2)])
def test_voids_of_the_smallest_size_are_found_and_much_smaller_ones_are_not(sound, times, least, most):
    diameters = [times * inspect(sound.views).smallest_void_px] * 8
    observed = observe(*without_caption(sound.views, False), METHODS["default"], Threads())
    views, paths = inject_voids(observed, diameters, sound.mm_per_px, np.random.default_rng(0))
    assert all(paths)
    assert least <= len(inspect(views).flaws) <= most


def test_a_limit_finer_than_the_rig_can_show_is_not_met_by_finding_nothing(sound):
    record = inspect(sound.views, mm_per_px=sound.mm_per_px, max_length_mm=0.5)
    assert (record.verdict, codes(record)) == ("review", {"little_seen"})


def test_views_that_are_mostly_burnt_out_are_not_accepted(sound):
    level = np.percentile(sound.views, 21)
    record = inspect([np.minimum(view, level) for view in sound.views], voids="bright")
    assert (record.verdict, "mostly_white" in codes(record)) == ("review", True)
