import cv2
import numpy as np
import pytest

import flawline
from flawline.casting.simulate import turntable
from flawline.casting.simulate.turntable import simulate


def save(folder, views):
    folder.mkdir()
    for number, view in enumerate(views):
        cv2.imwrite(folder / f"{number}.png", view)
    return folder


@pytest.fixture(scope="module")
def wheels():
    """A type whose two blind holes look just like voids: sound ones, and one with two more."""
    holes, made = turntable.make_wheel(5, 8), {}
    for name, count, photons in (("a", 4, 4000), ("b", 4, 4100), ("c", 4, 3900), ("bad", 8, 4000), ("dark", 4, 500)):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(
                turntable, "make_wheel", lambda *_, n=count: turntable.Wheel(holes.bottom, holes.top, holes.voids[:n])
            )
            made[name] = simulate(seed=5, views=6, step_deg=6, photons=photons).views
            made[name] = [np.roll(view, len(made), axis=1) for view in made[name]]
    return made


def test_a_taught_type_passes_its_own_structure_and_nothing_else(run, wheels, sound, tmp_path):
    assert flawline.casting.inspect(wheels["c"]).verdict == "reject"
    folders = [save(tmp_path / name, wheels[name]) for name in ("a", "b", "bad")]
    taught = run("teach", "casting", "--good", *folders, "--out", "type/wheel.toml")
    assert taught.status == 0
    assert f"Left out {folders[2]}" in taught.out
    assert "from 2 sequences" in taught.out
    found, _, tried = taught.out.split()[-3:]
    assert int(found) >= 0.7 * int(tried) > 0

    (tmp_path / "type").rename(tmp_path / "moved")

    def judged(views):
        record = flawline.casting.inspect(views, recipe=tmp_path / "moved/wheel.toml")
        return record.verdict, " ".join(record.reasons)

    assert judged(wheels["c"])[0] == "accept"
    assert judged(wheels["bad"])[0] == "reject"
    for views, cause in (
        (wheels["c"][:4], "missing"),
        (wheels["c"][:2] * 3, "missing"),
        (wheels["dark"], "exposure"),
        (sound.views[:6], "match"),
    ):
        verdict, reasons = judged(views)
        assert (verdict, cause in reasons) == ("review", True), cause

    (tmp_path / "moved/wheel.npz").write_bytes(b"PK")
    with pytest.raises(flawline.InputError, match="damaged"):
        judged(wheels["c"])


def test_one_example_cannot_teach_a_flaw_as_structure(run, wheels, tmp_path):
    taught = run("teach", "casting", "--good", save(tmp_path / "a", wheels["a"]))
    assert (taught.status, "second sound part" in taught.err) == (2, True)
    assert not (tmp_path / "recipe.toml").exists()
