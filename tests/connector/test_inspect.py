"""The whole inspection from Python, on simulated sockets."""

from functools import cache
from itertools import product

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flawline
from flawline.connector import inspect
from flawline.connector.simulate.lots import sample
from flawline.connector.simulate.socket import FAULTS


@cache
def socket(fault=None, wires=5, odd_look=False, is_plain=False):
    """By default a hard part: a sound wire has a black stain by the floor, and a stub all but reaches it."""
    seed, design = (3, 2) if is_plain else (11, 1)
    return sample(seed, wires, [fault] if fault else [], design=design, odd_look=odd_look)


def test_sound_parts_with_dark_thin_curved_wires_are_mostly_accepted():
    verdicts = [inspect(sample(seed, 5, [], odd_look=True)[0]).verdict for seed in range(20)]
    assert verdicts.count("accept") >= 15
    assert verdicts.count("reject") <= 1


@pytest.mark.parametrize(("fault", "look"), [(None, "plain"), *product(FAULTS, ("plain", "hard", "odd"))])
def test_each_fault_is_named(fault, look):
    image, truth = socket(fault, odd_look=look == "odd", is_plain=look == "plain")
    record = inspect(image)
    assert (record.verdict, record.defects) == ("reject" if fault else "accept", truth["defects"])


@pytest.mark.parametrize("fault", ["lacking", "stub", "gap", "bent", "extra"])
def test_a_finding_lies_on_its_fault(fault):
    image, truth = socket(fault)
    (finding,) = [each for each in inspect(image).findings if each.outcome == "reject"]
    lines = {wire["state"]: wire["pieces"][0]["skeleton_px"] for wire in truth["wires"]}
    if fault == "lacking":  # five seats in a circle sum to its centre
        starts = [wire["pieces"][0]["skeleton_px"][15] for wire in truth["wires"]]
        point = 5 * np.array([truth["ring"]["x_px"], truth["ring"]["y_px"]]) - np.sum(starts, axis=0)
    elif fault == "extra":  # it is made last
        point = lines["intact"][15]
    else:
        point = lines["displaced"][len(lines["displaced"]) // 2] if fault == "bent" else lines["broken"][-1]
    corners = np.reshape(finding.place.box_px, (2, 2))
    assert (corners[0] - 3 < point).all()
    assert (point < corners[1] + 3).all()
    assert np.ptp(corners, axis=0).min() < truth["ring"]["radius_px"]


@pytest.mark.parametrize("wires", [4, 8])
def test_rings_and_wires_lie_on_the_truth(wires):
    image, truth = socket(wires=wires)
    record, radius = inspect(image, wires=wires), truth["ring"]["radius_px"]
    assert record.verdict == "accept"
    assert record.ring.model_dump() == pytest.approx(truth["ring"], abs=0.025 * radius)
    assert record.inner_ring.model_dump() == pytest.approx(truth["floor"], abs=0.025 * radius)
    lines = np.concatenate([wire["pieces"][0]["skeleton_px"] for wire in truth["wires"]]) @ [1, 1j]
    for wire in record.wires:
        assert np.abs((np.array(wire.skeleton_px) @ [1, 1j])[:, None] - lines).min(axis=1).mean() < 0.015 * radius
        contour = np.array(wire.contour_px, np.float32)
        assert all(cv2.pointPolygonTest(contour, point, False) > 0 for point in wire.skeleton_px[:-2])
    floor, ring = (complex(truth[name]["x_px"], truth[name]["y_px"]) for name in ("floor", "ring"))
    true_offset = abs(floor - ring) / radius / (1 - truth["floor"]["radius_px"] / truth["mouth"]["radius_px"])
    assert record.alignment.centring == pytest.approx(true_offset, abs=0.03)


def inspect_moved(image, truth, flip, degrees, zoom):
    side = int(3.2 * truth["ring"]["radius_px"] * zoom)
    move = cv2.getRotationMatrix2D((truth["ring"]["x_px"], truth["ring"]["y_px"]), degrees, zoom)
    move[:, 2] += side / 2 - np.array([truth["ring"]["x_px"], truth["ring"]["y_px"]])
    moved = cv2.warpAffine(image, move, (side, side), borderMode=cv2.BORDER_REPLICATE)
    return inspect(moved[::-1] if flip else moved)


MOVES = st.tuples(st.booleans(), st.floats(0, 360), st.floats(0.6, 2.0))


@given(st.sampled_from([None, *FAULTS]), MOVES)
def test_a_flipped_rotated_or_rescaled_picture_gives_the_same_verdict(fault, move):
    image, truth = socket(fault, is_plain=True)
    record = inspect_moved(image, truth, *move)
    assert (record.verdict, record.defects) == ("reject" if fault else "accept", truth["defects"])


@given(MOVES)
def test_a_borderline_part_may_move_to_review_but_not_across_it(move):
    assert inspect_moved(*socket("stub"), *move).verdict != "accept"
    assert inspect_moved(*socket(), *move).verdict != "reject"


@pytest.mark.parametrize("flip", [False, True])
def test_a_stub_beside_the_floor_is_accepted_at_no_turn(flip):
    assert "accept" not in {inspect_moved(*socket("stub"), flip, turn + 0.25, 1).verdict for turn in range(0, 360, 8)}


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x.astype(np.uint16) * 16,
        lambda x: x / 255,
        lambda x: cv2.cvtColor(x, cv2.COLOR_RGB2GRAY),
        lambda x: cv2.imdecode(cv2.imencode(".jpg", x)[1], cv2.IMREAD_COLOR),
    ],
    ids=["12 bits", "float", "grey", "jpeg"],
)
def test_how_a_picture_is_stored_does_not_matter(change):
    plain = [inspect(change(socket(fault, is_plain=True)[0])).verdict for fault in (None, "stub")]
    assert plain == ["accept", "reject"]
    assert inspect(change(socket("stub")[0])).verdict == "reject"
    assert inspect(change(socket()[0])).verdict != "reject"  # its stain may be taken for a gap, and need a look


@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda image: 0 * image, "No socket"),
        (lambda image: np.random.default_rng(0).integers(0, 200, image.shape, np.uint8), "No socket"),
        (lambda image: cv2.GaussianBlur(image, (0, 0), len(image) / 45), "out of focus"),
        (lambda image: cv2.blur(image, (len(image) // 18, 1)), "smeared"),
        (lambda image: cv2.multiply(image, (12, 12, 12, 0)), "Glare"),
        (lambda image: image[:, int(0.4 * image.shape[1]) :], "view"),
        (lambda image: image[:1, :1], "No socket"),
    ],
)
def test_a_picture_that_cannot_be_judged_gives_review(spoil, cause, method):
    record = inspect(spoil(socket()[0]), method=method)
    assert (record.verdict, record.ring, record.wires) == ("review", None, [])
    assert cause in record.reasons[0]
    assert record.coverage.share == 0


def test_a_wire_past_a_taught_limit_gives_review():
    record = inspect(socket()[0], width=(0.3, 0.4))
    assert record.verdict == "review"
    assert all(wire.margins["width"] < 0 for wire in record.wires)


def test_bad_input_raises(tmp_path):
    for source, message in ((tmp_path, "is a folder"), ("none.png", "does not exist"), (None, "not a grey or RGB")):
        with pytest.raises(flawline.InputError, match=message):
            inspect(source)
