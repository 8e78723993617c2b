import pytest

from flawline.connector import inspect
from flawline.connector.simulate.lots import sample


@pytest.mark.parametrize("across", [1, -1], ids=["as taught", "mirrored"])
def test_a_wire_is_outside_its_range_of_twist_by_the_same_rule_in_a_mirror(across):
    record = inspect(sample(0, 5, [], 9, is_clean=True)[0][:, ::across], twist_deg=[100, 120])
    excess = {each.ids[0]: each.value for each in record.findings if each.code == "wire_out_of_range"}
    expected = {number: 100 - abs(wire.shape["twist_deg"]) for number, wire in enumerate(record.wires, 1)}
    assert len(excess) == 5
    assert excess == pytest.approx(expected, abs=0.002)
