from statistics import median

import pytest

from flawline.connector import inspect
from flawline.connector.simulate.lots import sample


def test_a_mirrored_socket_is_as_far_outside_its_range_of_twist():
    picture = sample(0, 5, [], 9, is_clean=True)[0]
    twist = median(wire.shape["twist_deg"] for wire in inspect(picture).wires)
    too_twisted = sorted((1.5 * twist, 1.8 * twist))
    for shown in (picture, picture[:, ::-1]):
        findings = inspect(shown, twist_deg=too_twisted).findings
        excess = median(each.value for each in findings if each.code == "wire_out_of_range")
        assert excess == pytest.approx(abs(twist) / 2, rel=0.2)
