import cv2
import numpy as np
import pytest
from dicoms import save_dicom
from hypothesis import given
from hypothesis import strategies as st

import flawline
from flawline.casting import CastingRecipe
from flawline.casting.judging.limits import apply_limits
from flawline.casting.judging.porosity import greatest_porosity
from flawline.casting.judging.zones import Membership
from flawline.casting.pipeline import METHODS, decide, observe
from flawline.casting.quality.exposure import measure_exposure
from flawline.casting.record import Flaw, Sighting
from flawline.casting.simulate.turntable import simulate
from flawline.core.context import Threads

SQUARE = [[0, 0], [9, 0], [9, 9]]


def flaw(number, length, x=0.0, kind="pore"):
    sighting = Sighting(view=0, x_px=x, y_px=0, box_px=(0, 0, 1, 1))
    return Flaw(id=number, score=1, kind=kind, length_px=length, length_mm=length, sightings=[sighting])


def breaches(flaws, zones=(), surely=True, **settings):
    place = Membership(frozenset(zones), frozenset(zones if surely else ()), False)
    outlines = settings.pop("outlines", [])
    recipe = CastingRecipe.load(
        {"zones": [{"polygon_px": SQUARE, "size_px": (9, 9)} | each for each in outlines]} | settings
    )
    found = apply_limits(flaws, {each.id: place for each in flaws}, recipe)
    return tuple([each.message for each in found if each.outcome == outcome] for outcome in ("reject", "review"))


def test_each_limit_names_its_flaw():
    assert "no limits" in breaches([flaw(1, 1)])[0][0]
    assert breaches([flaw(1, 2)], max_length_mm=3) == ([], [])
    assert "Flaw 1" in breaches([flaw(1, 2.8)], max_length_mm=3)[1][0]
    (past,), _ = breaches([flaw(1, 2), flaw(2, 4, 50)], max_length_mm=3)
    assert "Flaw 2" in past
    assert "past the limit of 3 mm" in past
    assert "2 flaws, and the limit is 1" in breaches([flaw(1, 2), flaw(2, 2, 50)], max_count=1)[0][0]
    assert "8.0 mm apart" in breaches([flaw(1, 2), flaw(2, 2, 10)], min_spacing_mm=9)[0][0]
    assert "never allowed" in breaches([flaw(1, 1, kind="crack")], max_length_mm=3)[0][0]


def test_a_zone_eases_a_limit_only_where_the_flaw_surely_lies_in_it():
    for zone in ({"name": "boss", "ignore": True}, {"name": "boss", "max_length_mm": 9}):
        settings = {"outlines": [zone], "max_length_mm": 3}
        assert breaches([flaw(1, 5)], ["boss"], **settings) == ([], [])
        assert breaches([flaw(1, 5)], ["boss"], surely=False, **settings)[0]
    strict = {"outlines": [{"name": "hub", "max_count": 0}], "max_length_mm": 3}
    assert "in zone 'hub'" in breaches([flaw(1, 1)], ["hub"], surely=False, **strict)[0][0]


@pytest.fixture(scope="module")
def observed(flawed):
    return observe(flawed.views, measure_exposure(flawed.views, False), METHODS["default"], Threads())


def round_void(flawed, name, reach=60):
    box = (own := [box for box in flawed.boxes if box.flaw == name])[len(own) // 2]
    x, y = (box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2
    corners = [[x + reach * a, y + reach * b] for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    return {"name": name, "view": box.view, "size_px": (640, 480), "polygon_px": corners, "ignore": True}


def test_zones_follow_the_part(flawed, observed, voids_of):
    zones = [round_void(flawed, name) for name in "1234"]
    findings = decide(observed, CastingRecipe.load({"zones": zones}), None, Threads()).findings
    assert [each.outcome for each in findings] == ["ignored"] * 4
    result = decide(observed, CastingRecipe.load({"zones": [round_void(flawed, "1", 25)]}), None, Threads())
    outcomes = dict(zip(voids_of(result.flaws, flawed.boxes), result.flaws, strict=True))
    assert sorted(each.outcome for each in result.findings) == ["ignored", "reject", "reject", "reject"]
    assert {name for name, each in outcomes.items() if each.outcome == "ignored"} == {"1"}


@pytest.mark.parametrize(("clear_px", "outcome"), [(2, "ignored"), (-2, "past a limit")])
def test_a_zone_holds_a_flaw_if_it_holds_the_box_that_is_shown(observed, clear_px, outcome):
    def flaws(zones):
        return decide(observed, CastingRecipe.load({"zones": zones}), None, Threads()).flaws

    zones = []
    for each in flaws([]):
        x0, y0, x1, y1 = np.add(each.best_sighting().box_px, [-clear_px, -clear_px, clear_px, clear_px]).tolist()
        corners = [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]
        zones.append(
            {"name": str(each.id), "view": each.best_view, "size_px": (640, 480), "polygon_px": corners, "ignore": True}
        )
    assert [each.outcome for each in flaws(zones)] == [outcome] * 4


def test_a_strict_zone_inside_a_flaws_box_is_touched(flawed, observed):
    speck = round_void(flawed, "1", 1) | {"ignore": False, "max_count": 0}
    flaws = decide(observed, CastingRecipe.load({"zones": [speck], "max_count": 9}), None, Threads()).flaws
    assert [each.zones for each in flaws].count(["1"]) == 1


@pytest.mark.parametrize("name", "1234")
def test_a_zone_is_shown_on_the_same_metal_in_every_view(flawed, observed, name):
    zones = decide(observed, CastingRecipe.load({"zones": [round_void(flawed, name, 25)]}), None, Threads()).zones
    shown = {each.view: np.float32(each.polygon_px) for each in zones}
    for box in (each for each in flawed.boxes if each.flaw == name):
        assert cv2.pointPolygonTest(shown[box.view], ((box.x0 + box.x1) / 2, (box.y0 + box.y1) / 2), False) >= 0
        assert cv2.contourArea(shown[box.view]) < 80**2


def test_a_zone_with_a_picture_is_found_in_a_part_that_starts_at_another_pose(flawed, tmp_path, voids_of):
    zone = round_void(flawed, "1", 30) | {"picture": tmp_path / "zone.png"}
    cv2.imwrite(zone["picture"], flawed.views[zone["view"]])
    flaws = flawline.casting.inspect(flawed.views[2:] + flawed.views[:2], zones=[zone]).flaws
    assert [each.outcome for each in flaws].count("ignored") == 1


def test_a_strict_zone_holds_on_every_like_spoke_and_an_ignored_one_does_not(tmp_path):
    wheel = simulate(seed=1, voids=1, views=25)
    sound = simulate(seed=1, voids=0, views=25)
    zone = round_void(wheel, "1", 30) | {"picture": tmp_path / "zone.png"}
    cv2.imwrite(zone["picture"], sound.views[zone["view"]])
    turned = wheel.views[5:] + wheel.views[:5]
    observed = observe(turned, measure_exposure(turned, False), METHODS["default"], Threads())
    for settings in ({"zones": [zone | {"ignore": False, "max_count": 0}], "max_count": 9}, {"zones": [zone]}):
        (flaw,) = decide(observed, CastingRecipe.load(settings), None, Threads()).flaws
        assert (flaw.outcome, flaw.zones) == ("past a limit", ["1"])


def test_a_strict_zone_holds_on_a_larger_detector(short):
    box = max(short.boxes, key=lambda box: min(box.x0, 560) + box.x1 - box.x0)
    corners = [[box.x0, box.y0], [box.x1, box.y0], [box.x1, box.y1]]
    zone = {"name": "hub", "view": box.view, "size_px": (640, 480), "polygon_px": corners, "max_count": 0}
    larger = [cv2.resize(view, (1280, 960), interpolation=cv2.INTER_CUBIC) for view in short.views]
    assert flawline.casting.inspect(larger, zones=[zone], max_count=20).verdict == "reject"


def test_where_a_zone_cannot_be_followed_nothing_is_ignored(short):
    everywhere = {
        "name": "all",
        "view": 40,
        "size_px": (640, 480),
        "polygon_px": [[0, 0], [640, 0], [640, 480], [0, 480]],
        "ignore": True,
    }
    record = flawline.casting.inspect(short.views, zones=[everywhere])
    assert record.verdict == "reject"
    assert "strictest" in record.warnings[0]


def test_a_limit_in_mm_needs_a_scale_which_dicom_can_give(short, tmp_path):
    with pytest.raises(flawline.InputError, match="needs a scale"):
        flawline.casting.inspect(short.views, max_length_mm=3)
    pitch = round(short.mm_per_px * 2, 6)
    geometry = {"ImagerPixelSpacing": [pitch] * 2, "DistanceSourceToDetector": 1800, "DistanceSourceToPatient": 900}
    path = save_dicom(
        tmp_path / "wheel.dcm", 255 - np.array(short.views), PixelIntensityRelationshipSign=-1, **geometry
    )
    record = flawline.casting.inspect(path, max_length_mm=20)
    assert (record.verdict, record.mm_per_px) == ("accept", pytest.approx(short.mm_per_px))
    assert record.flaws
    assert all(1.5 < each.length_mm < 9 and each.contrast > 0 and each.kind == "pore" for each in record.flaws)


def test_a_flaw_that_is_one_too_many_is_not_also_called_allowed():
    place = Membership(frozenset(), frozenset(), False)
    found = apply_limits([flaw(1, 1), flaw(2, 1, 50)], {1: place, 2: place}, CastingRecipe(max_count=1))
    assert [(each.code, each.ids) for each in found] == [("too_many_flaws", [1, 2])]


def square(number, side, x):
    corners = [(x + a * side / 2, 100 + b * side / 2) for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    sighting = Sighting(view=0, x_px=x, y_px=100, box_px=(*corners[0], *corners[2]))
    sizes = {"length_px": 1.41 * side, "length_mm": 1.41 * side, "area_px": side**2, "outlines_px": [corners]}
    return Flaw(id=number, score=1, kind="pore", sightings=[sighting], **sizes)


def test_a_limit_on_area():
    assert breaches([square(1, 2, 100)], max_area_mm2=9) == ([], [])
    assert "near the limit of 9 mm²" in breaches([square(1, 2.8, 100)], max_area_mm2=9)[1][0]
    assert "covers 16 mm²" in breaches([square(1, 4, 100)], max_area_mm2=9, max_length_mm=20)[0][0]


@given(st.floats(1, 6), st.floats(7, 12))
def test_porosity_is_the_share_of_the_densest_square(side, apart):
    found = greatest_porosity([square(1, side, 100), square(2, side, 100 + apart), square(3, side, 200)], 20)
    assert found.percent == pytest.approx(100 * 2 * side**2 / 400, rel=0.2)
    assert found.ids == [1, 2]


def test_a_limit_on_porosity_holds_by_zone():
    pair, hub = [square(1, 4, 100), square(2, 4, 110)], {"name": "hub", "max_porosity_percent": 6}
    assert breaches(pair, max_porosity_percent=15) == ([], [])
    assert "flaws 1–2" in breaches(pair, max_porosity_percent=15, reference_square_mm=14)[0][0].replace(", ", "–")
    assert "in zone 'hub'" in breaches(pair, ["hub"], outlines=[hub], max_porosity_percent=15)[0][0]


def test_no_limit_allows_a_deviation():
    assert "no limit can explain it" in breaches([flaw(1, 2, kind="deviation")], max_length_mm=30)[1][0]


def test_noise_that_hides_every_void_is_not_accepted():
    record = flawline.casting.inspect(simulate(seed=1, voids=4, views=6, step_deg=7, photons=12).views)
    assert (record.verdict, record.findings[0].code) == ("review", "too_noisy")
