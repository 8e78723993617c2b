import pytest
from hypothesis import given
from hypothesis import strategies as st

from flawline.casting import CastingRecord
from flawline.core.finding import Coverage, Finding, Outcome, Place, doubt
from flawline.weld import WeldRecord

WHOLE = {"part": "a", "source": "a", "coverage": Coverage.of(1)}


def found(code, outcome, value=None, limit=None, unit="mm", frame=0):
    place = Place.whole(frame, (9, 9))
    return Finding(code=code, outcome=outcome, message=f"One {code}.", place=place).measured(value, limit, unit)


@given(st.lists(st.sampled_from(Outcome), max_size=6), st.booleans())
def test_the_gravest_finding_gives_the_verdict(outcomes, has_limits):
    limits = {"imperfections": [] if has_limits else None, "recipe": {"limits": [], "level": "C"}}
    record = WeldRecord(**WHOLE, **limits, findings=[found("undercut", each) for each in outcomes])
    passed = "accept" if has_limits else "measured"
    assert record.verdict == next((each for each in ("reject", "review") if each in outcomes), passed)
    assert [each.outcome.rank for each in record.findings] == sorted(each.rank for each in outcomes)
    assert WeldRecord.model_validate_json(record.model_dump_json()) == record


def test_a_later_doubt_changes_the_verdict_and_the_reasons_of_a_copy():
    record = CastingRecord(**WHOLE, findings=[])
    doubted = record.with_findings([doubt("views_missing", "Some are missing.")])
    assert (record.verdict, doubted.verdict, doubted.reasons) == ("accept", "review", ["Some are missing."])
    assert record.with_findings([doubt("not_inspected", "Unreadable.")]).verdict == "error"


def test_like_findings_make_one_sentence():
    pores = [found("pore", "reject", 3.1 + number / 10, 3) for number in range(13)] + [found("pore", "reject", 7.2, 3)]
    others = [found("pore", "allowed", 1, 3), found("crack", "reject", 2)]
    near = [found("pore", "review", 2.9, 3), found("pore", "review", 1.45, 1.5)]
    blank = [found("view_blank", "review", frame=view) for view in (0, 1, 2, 7)]
    assert CastingRecord(**WHOLE, findings=blank + near + pores + others).reasons == [
        "14 pores are past the limit of 3 mm; the largest is 7.2 mm.",
        "One crack.",
        "4 views are blank: views 0–2, 7. Check the exposure.",
        "2 pores are near their limits; the worst is 1.45 mm against 1.5 mm.",
    ]
    steep = [found("toe_angle", "reject", angle, 110, "deg") for angle in (100, 95)]
    assert WeldRecord(**WHOLE, findings=steep).reasons == [
        "2 toe angles are under the limit of 110°; the smallest is 95°."
    ]


def test_a_record_is_never_accepted_for_want_of_findings_or_with_an_unlisted_code():
    with pytest.raises(ValueError, match="needs its findings"):
        CastingRecord.model_validate({"part": "a", "source": "a"})
    with pytest.raises(ValueError, match="lacks 'undercut'"):
        CastingRecord(**WHOLE, findings=[found("undercut", "allowed")])


def test_a_box_stays_in_its_picture_and_coverage_is_never_rounded_up():
    assert Place.around(3, [(2, 50), (30, 97)], 5, (200, 100)).box_px == (0, 45, 35, 99)
    assert [Coverage.of(share).share for share in (0.9999, 0.7, 1)] == [0.999, 0.7, 1]


def test_of_like_findings_the_furthest_past_its_limit_leads():
    undercuts = [found("undercut", "reject", depth, 0.5) for depth in (0.7, 1.7, 0.9)]
    steep = [found("toe_angle", "reject", angle, 110, "deg") for angle in (100, 95)]
    findings = WeldRecord(**WHOLE, findings=[undercuts[0], *steep, *undercuts[1:]]).findings
    assert [each.value for each in findings] == [1.7, 0.9, 0.7, 95, 100]
