"""The whole inspection from Python, on simulated sockets."""

from itertools import product

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sockets import DARK, PLAIN, SEED, TRACED, holds, moved, painted, socket, stamp_place, stamped, tile

import flawline
from flawline.connector import inspect
from flawline.connector.simulate.lots import sample
from flawline.connector.simulate.socket import DEBRIS, FAULTS, ODD_WIRES, RING_FAULTS, WIRE_FAULTS
from flawline.connector.teach.scenes import LEFT_OUT


def test_sound_parts_of_metals_that_the_nets_never_saw_are_mostly_accepted():
    verdicts = [
        inspect(sample(seed, 5, [], metals=metals)[0]).verdict for seed in range(4) for metals in sorted(LEFT_OUT)
    ]
    assert verdicts.count("accept") >= 10
    assert "reject" not in verdicts


@pytest.mark.parametrize(("fault", "design"), list(product([None, *WIRE_FAULTS], (PLAIN, TRACED, DARK))))
def test_each_fault_of_a_wire_is_named(fault, design):
    image, truth = socket(fault, design=design, seed=11 if design == DARK else SEED)
    record = inspect(image)
    assert (record.verdict, record.defects) == ("reject" if fault else "accept", truth["defects"])


@pytest.mark.parametrize("fault", [*DEBRIS, *RING_FAULTS, *ODD_WIRES, "touching", "uneven"])
def test_what_does_not_belong_is_found_untaught(fault):
    record = inspect(socket(fault, seed=1 if fault == "slack" else 11)[0])  # a slight sag needs teaching
    assert record.verdict != "accept"
    assert FAULTS[fault] in [each.code for each in record.findings]
    assert all(each.place for each in record.findings)


def empty_seat(truth):
    """Even seats sum to their centre."""
    centre = complex(truth["ring"]["x_px"], truth["ring"]["y_px"])
    starts = np.array([wire["pieces"][0]["skeleton_px"][0] for wire in truth["wires"]]) @ [1, 1j] - centre
    seat = centre - truth["ring"]["radius_px"] * (starts / np.abs(starts)).sum()
    return np.array([seat.real, seat.imag])


@pytest.mark.parametrize("fault", WIRE_FAULTS)
def test_a_finding_lies_on_its_fault(fault):
    image, truth = socket(fault)
    (finding,) = [each for each in inspect(image).findings if each.outcome == "reject"]
    lines = {wire["state"]: wire["pieces"][0]["skeleton_px"] for wire in truth["wires"]}
    if fault == "lacking":
        point = empty_seat(truth)
    elif fault == "extra":  # it is made last
        point = lines["intact"][15]
    else:
        point = lines["displaced"][len(lines["displaced"]) // 2] if fault == "bent" else lines["broken"][-1]
    assert holds(finding.place, point)
    assert np.ptp(np.reshape(finding.place.box_px, (2, 2)), axis=0).min() < 1.3 * truth["ring"]["radius_px"]


def test_five_wires_in_six_seats_lack_one_whatever_count_was_given():
    image, truth = socket("lacking", wires=6)
    record = inspect(image, wires=5)
    assert (record.verdict, record.defects) == ("reject", ["wire_lacking"])
    assert holds(record.findings[0].place, empty_seat(truth))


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


def test_a_break_far_down_the_bore_is_found_and_its_depth_is_given():
    whole, broken = inspect(socket()[0]), inspect(socket("stub", break_depth=0.36)[0])
    assert broken.defects == ["wire_broken"]
    (stub,) = [wire for wire in broken.wires if wire.state == "broken"]
    assert (stub.coverage, stub.reaches_floor) == (pytest.approx(0.36, abs=0.1), False)
    assert all(wire.reaches_floor for wire in whole.wires)
    assert whole.coverage.share == pytest.approx(np.mean([wire.coverage for wire in whole.wires]), abs=0.002)
    assert whole.coverage.share > 0.7


def test_a_bore_that_is_black_is_never_accepted():
    image, truth = socket()
    rows, columns = np.indices(image.shape[:2])
    radius = np.hypot(columns - truth["ring"]["x_px"], rows - truth["ring"]["y_px"]) / truth["ring"]["radius_px"]
    record = inspect((image * np.clip(5 * (radius - 0.65), 0.01, 1)[..., None]).astype(np.uint8))
    assert record.verdict != "accept"
    assert not any(wire.coverage > 0.2 for wire in record.wires)


MOVES = st.tuples(st.booleans(), st.floats(0, 360), st.floats(0.6, 3.0))


@given(st.sampled_from([None, *WIRE_FAULTS]), st.sampled_from([PLAIN, TRACED]), MOVES, st.booleans())
def test_a_flipped_turned_rescaled_or_grey_picture_gives_the_same_verdict(fault, design, move, is_grey):
    image, truth = socket(fault, design=design)
    record = inspect(moved(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if is_grey else image, truth, *move))
    assert (record.verdict, record.defects) == ("reject" if fault else "accept", truth["defects"])


@given(MOVES)
def test_a_borderline_part_may_move_to_review_but_not_across_it(move):
    assert inspect(moved(*painted("deep_stub"), *move)).verdict != "accept"
    assert inspect(moved(*painted("stain"), *move)).verdict != "reject"


@pytest.mark.parametrize("flip", [False, True])
def test_a_stub_beside_the_floor_is_accepted_at_no_turn(flip):
    assert "accept" not in {
        inspect(moved(*painted("deep_stub"), flip, turn + 0.25)).verdict for turn in range(0, 360, 8)
    }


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
    plain = [inspect(change(socket(fault)[0])).verdict for fault in (None, "stub")]
    assert plain == ["accept", "reject"]
    assert inspect(change(painted("deep_stub")[0])).verdict == "reject"
    assert inspect(change(painted("stain")[0])).verdict != "reject"  # its stain may be taken for a gap, and need a look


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
    record = inspect(spoil(painted("stain")[0]), method=method)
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


def test_every_socket_in_a_picture_is_judged_and_the_worst_leads():
    tiles = [tile(fault, 70 * n) for n, fault in enumerate([None, None, None, "lacking", None, "gap"])]
    record = inspect(np.vstack([np.hstack(tiles[:3]), np.hstack(tiles[3:])]))
    assert [each.verdict for each in record.sockets] == ["accept"] * 3 + ["reject", "accept", "reject"]
    assert (record.verdict, record.defects, record.ring) == ("reject", ["wire_lacking"], record.sockets[3].ring)
    assert [reason[:9] for reason in record.reasons] == ["Socket 4:", "Socket 6:"]
    assert inspect(np.hstack(tiles[:2])).verdict == "accept"
    assert inspect(tiles[0]).sockets == []


@pytest.mark.parametrize(
    "spoil",
    [
        lambda one: cv2.GaussianBlur(one, (0, 0), len(one) / 70),
        lambda one: one[:, : int(0.65 * len(one))],
        lambda one: cv2.circle(one.copy(), (len(one) // 2,) * 2, int(0.27 * len(one)), (30, 30, 30), -1),
        lambda one: cv2.circle(one.copy(), (len(one) // 2,) * 2, int(0.28 * len(one)), (190, 190, 190), -1),
    ],
    ids=["blurred", "cut off", "empty", "filled"],
)
def test_a_second_socket_that_cannot_be_judged_keeps_the_part_from_accept(spoil):
    one = tile()
    assert [each.verdict for each in inspect(np.hstack([one, spoil(one)])).sockets] == ["accept", "review"]


def test_a_round_housing_is_no_socket():
    one = tile()
    side = len(one)
    picture = cv2.copyMakeBorder(np.hstack([one, one]), side, side, side // 2, side // 2, cv2.BORDER_REPLICATE)
    cv2.circle(picture, (3 * side // 2,) * 2, int(1.2 * side), (220, 220, 220), side // 5)
    assert [each.verdict for each in inspect(picture).sockets] == ["accept", "accept"]


@pytest.mark.parametrize(("spokes", "thickness"), [(0, 0), (3, 20), (4, 8), (6, 14), (12, 4)])
def test_a_washer_or_a_wheel_gives_review(spokes, thickness):
    picture = np.full((400, 400), 30, np.uint8)
    for end in 200 + 200j + 130 * np.exp(2j * np.pi * np.arange(spokes) / max(spokes, 1)):
        cv2.line(picture, (200, 200), (int(end.real), int(end.imag)), 170, thickness)
    cv2.circle(cv2.circle(picture, (200, 200), 130, 220, 26), (200, 200), 25, 180, -1)
    record = inspect(cv2.GaussianBlur(picture, (0, 0), 1.2))
    assert (record.verdict, record.ring, record.wires) == ("review", None, [])


@pytest.mark.parametrize("design", [PLAIN, TRACED])
def test_the_gauges_agree_with_the_truth(design):
    image, truth = socket(design=design)
    gauges = inspect(image, ring_mm=2).gauges  # so a radius is 1 mm
    assert gauges.wire_diameters_mm == pytest.approx([truth["wire_diameter_radii"]] * 5, rel=0.1)
    assert gauges.spacings_deg == pytest.approx([72] * 5, abs=5)
    assert gauges.twist_deg == pytest.approx(truth["twist_deg"], abs=8)
    assert gauges.clear_bore_mm == pytest.approx(truth["clear_bore_radii"], abs=0.1)
    assert gauges.roundness_mm < 0.04
    assert inspect(image).gauges.clear_bore_mm is None


@pytest.mark.parametrize(
    ("fault", "limit", "count"),
    [
        ("dent", {"roundness_limit_mm": 0.05}, 1),
        ("uneven", {"spacing_limits_deg": (64, 80)}, 2),
        ("thin", {"wire_diameter_limits_mm": (0.85, 1.15)}, 1),
    ],
)
def test_a_gauge_past_its_limit_rejects(fault, limit, count):
    sound, truth = socket(design=TRACED)
    if fault == "thin":
        limit = {key: tuple(truth["wire_diameter_radii"] * np.array(shares)) for key, shares in limit.items()}
    assert inspect(sound, ring_mm=2, **limit).verdict == "accept"
    record = inspect(socket(fault, design=TRACED, seed=4)[0], ring_mm=2, **limit)
    assert [each.outcome for each in record.findings if each.code == "gauge"] == ["reject"] * count


def test_limits_on_the_twist_and_the_clear_bore_are_held_and_checked():
    record = inspect(socket()[0], ring_mm=2, twist_limits_deg=(150, 170), clear_bore_limits_mm=(1.9, 2))
    assert sorted((each.unit, each.limit) for each in record.findings) == [("deg", 150), ("mm", 1.9)]
    with pytest.raises(flawline.InputError, match="needs ring_mm"):
        inspect(socket()[0], clear_bore_limits_mm=(0.5, 0.6))
    with pytest.raises(flawline.InputError, match=r"must be \[least, most\]"):
        inspect(socket()[0], spacing_limits_deg=(80, 60))


def test_the_count_of_sockets_can_be_required():
    assert inspect(tile(), sockets=1).verdict == "accept"
    assert [each.code for each in inspect(tile(), sockets=2).findings] == ["socket_count"]


def test_a_squashed_ring_and_a_stained_sector_need_a_look():
    assert "ring_not_round" in [each.code for each in inspect(cv2.resize(tile(), None, fx=1, fy=0.88)).findings]
    image, truth = socket(design=TRACED)
    record = inspect(stamped(image, truth))
    assert record.verdict != "accept"
    assert any(holds(each.place, stamp_place(truth)) for each in record.findings)


@pytest.mark.parametrize("radius", [0.5, 0.72])
@pytest.mark.parametrize("design", [PLAIN, TRACED])
def test_a_wire_that_is_cut_with_square_ends_is_not_accepted(design, radius):
    image, truth = socket(design=design)
    centre, size = complex(truth["ring"]["x_px"], truth["ring"]["y_px"]), truth["ring"]["radius_px"]
    line = np.array(truth["wires"][0]["pieces"][0]["skeleton_px"]) @ [1, 1j] - centre
    pixels = np.arange(image.shape[1]) + 1j * np.arange(len(image))[:, None] - centre
    on_wire = line[np.abs(np.abs(line) - radius * size).argmin()]
    is_cut = (np.abs(np.abs(pixels) - radius * size) < 0.05 * size) & (np.abs(pixels - on_wire) < 0.18 * size)
    wall = cv2.warpAffine(image, cv2.getRotationMatrix2D((centre.real, centre.imag), 36, 1), image.shape[1::-1])
    assert inspect(np.where(is_cut[..., None], wall, image)).verdict != "accept"


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_a_black_fibre_down_the_wall_is_not_accepted(seed):
    image = sample(seed, 5, [], design=9, is_clean=True)[0]
    sound = inspect(image)
    assert sound.verdict == "accept"
    first, second = (np.array(wire.skeleton_px) for wire in sound.wires[:2])
    path = [(first[int(share * len(first))] + second[int(share * len(second))]) / 2 for share in (0.2, 0.5, 0.85)]
    cv2.polylines(image, [np.int32(path)], False, (5, 5, 5), max(round(sound.ring.radius_px / 70), 1), cv2.LINE_AA)
    assert "dark_line" in [each.code for each in inspect(image).findings]
