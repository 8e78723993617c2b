"""The page of each inspection's station, with requests that are slow or fail."""

import re

import pytest
from playwright.sync_api import expect


def decide(page, verdict="accept", reason="Seen by eye"):
    page.tap(f"#{verdict}")
    page.get_by_label(reason, exact=True).tap()
    page.fill("[name=operator]", "Shift 2")


def decisions(line, id):
    return [each["verdict"] for each in line.get(f"/api/inspections/{id}").json()["decisions"]]


def held(page, pattern):
    """The requests that match get no answer until the test gives one."""
    routes = []
    page.route(pattern, lambda route: routes.append(route))
    return routes


def wait_for(page, routes):
    for _ in range(500):
        if routes:
            return routes[0]
        page.wait_for_timeout(20)
    raise AssertionError("No request came.")


@pytest.mark.parametrize("fails", ["runs", "display"])
def test_a_part_that_does_not_load_cannot_be_decided(page, line, fails):
    later, first = line.make("review", part="later"), line.make("review", part="first")
    routes = held(page, f"**/inspections/{later}/{fails}")
    page.goto(f"{line.base_url}/#review")
    page.locator("#queue .row").first.tap()
    decide(page)
    page.tap("#save")
    expect(page.locator(".loading")).to_be_visible()
    expect(page.locator(".verdicts button:enabled, #picture")).to_have_count(0)
    wait_for(page, routes).fulfill(status=500, body="Internal Server Error")
    expect(page.locator(".failed")).to_contain_text("The station has a fault.")
    expect(page.locator(".verdicts button:enabled, #picture")).to_have_count(0)

    page.unroute_all()
    page.tap("text=Try again")
    decide(page, "reject", "It has another defect")
    expect(page.locator("#decide h1")).to_have_text("Reject later?")
    page.tap("#save")
    expect(page.locator("#notice")).to_have_text("later is rejected by Shift 2.")
    assert (decisions(line, first), decisions(line, later)) == (["accept"], ["reject"])


def test_a_double_tap_and_a_lost_answer_decide_once(page, line):
    other, id = line.make("review"), line.make("review")
    routes = held(page, "**/decisions")
    page.goto(f"{line.base_url}/#review/{id}")
    decide(page)
    page.press("[name=note]", "Enter")
    box = page.locator("#save").bounding_box()
    for _ in range(2):
        page.touchscreen.tap(box["x"] + 20, box["y"] + 20)
    wait_for(page, routes).fetch()
    routes[0].abort()
    expect(page.locator(".problem")).to_contain_text("may not be saved")
    assert len(routes) == 1

    page.unroute_all()
    box = page.locator("#save").bounding_box()
    for _ in range(3):
        page.touchscreen.tap(box["x"] + 20, box["y"] + 20)
        page.wait_for_timeout(100)
    expect(page.locator(".part")).to_have_attribute("data-id", str(other))
    assert (decisions(line, id), decisions(line, other)) == (["accept"], [])


@pytest.mark.parametrize("arrived", [True, False])
def test_a_decision_does_not_overrule_one_that_its_maker_has_not_seen(page, line, arrived):
    id = line.make("review")
    page.route("**/decisions", lambda route: (arrived and route.fetch(), route.abort()), times=1)
    page.goto(f"{line.base_url}/#part/{id}")
    decide(page)
    page.tap("#save")
    expect(page.locator(".problem")).to_be_visible()
    line.post(f"/api/inspections/{id}/decisions", json={"verdict": "reject", "operator": "Bo", "reason": "A burr"})
    page.tap("#save")
    expect(page.locator("#notice" if arrived else ".problem")).to_contain_text("Bo")
    assert decisions(line, id) == ["accept"] * arrived + ["reject"]


def test_latest_shows_a_verdict_only_with_its_own_picture(page, line):
    line.make("reject", part="one")
    page.goto(str(line.base_url))
    picture = page.get_attribute("#picture image", "href")
    routes = held(page, "**/views/*")
    slow = line.make("review", part="two")
    expect(page.locator("#banner")).to_contain_text("reviewtwo")
    wait_for(page, routes)
    expect(page.locator("#picture")).to_have_count(0)

    page.route(f"**/inspections/{slow + 1}/views/*", lambda route: route.continue_())
    page.route(f"**/inspections/{slow + 2}/views/*", lambda route: route.abort())
    line.make("reject", part="three")
    expect(page.locator("#name")).to_have_text("three")
    expect(page.locator("#picture")).to_be_visible()
    routes[0].continue_()  # the answer for the part before comes last
    page.wait_for_timeout(200)
    assert page.get_attribute("#picture image", "href") == picture
    line.make("review", part="four")
    expect(page.locator(".failed")).to_contain_text("Could not load the picture. The station does not answer.")
    expect(page.locator("#picture")).to_have_count(0)


def test_a_decision_on_latest_stays_with_its_part_while_others_arrive(page, line):
    id = line.make("review", part="mine")
    page.goto(str(line.base_url))
    decide(page)
    later = line.make("review", part="later")
    with page.expect_response("**/state"):
        pass
    page.tap("#save")
    expect(page.locator("#name")).to_have_text("later")
    assert (decisions(line, id), decisions(line, later)) == (["accept"], [])


def test_a_part_that_is_run_again_has_one_history(page, line):
    id = line.make("review")
    page.goto(f"{line.base_url}/#part/{id}")
    decide(page)
    page.tap("#save")
    page.tap("text=history")
    page.tap("text=Run again")
    expect(page.locator(".part")).to_have_attribute("data-id", str(id + 1))
    expect(page.locator("#decided")).to_contain_text("accept")
    decide(page, "reject", "Other")
    page.fill("[name=note]", "<b>A burr</b>")
    page.tap("#save")
    page.tap("text=history")
    expect(page.locator("#history li")).to_have_count(4)
    assert decisions(line, id) == decisions(line, id + 1) == ["accept", "reject"]
    page.tap("#report")
    expect(page.locator("#decisions")).to_contain_text(re.compile("accept by Shift 2.*reject.*<b>A burr</b>", re.S))
    expect(page.locator("header")).to_contain_text("This part was run again.")
    page.tap("text=Back to the station")
    expect(page.locator(".part")).to_have_attribute("data-id", str(id + 1))


def test_each_finding_zooms_to_its_place_and_the_buttons_stay_in_view(page, line):
    id = line.make("reject")
    display = line.get(f"/api/inspections/{id}/display").json()
    page.route("**/display", lambda route: route.fulfill(json=display | {"findings": display["findings"] * 40}))
    page.goto(str(line.base_url))
    whole = float(page.get_attribute("#picture", "viewBox").split()[2])
    for index, finding in enumerate(display["findings"][:2]):
        page.locator(".finding").nth(index).tap()
        expect(page.locator("#picture")).to_have_attribute("data-frame", str(finding["place"]["frame"]))
        x, y, width, height = map(float, page.get_attribute("#picture", "viewBox").split())
        x0, y0, x1, y1 = finding["place"]["box_px"]
        assert x <= x0 <= x1 <= x + width < x + whole
        assert y <= y0 <= y1 <= y + height
        expect(page.locator("#picture .chosen rect").first).to_be_in_viewport()
    for size in ({"width": 1024, "height": 768}, {"width": 1920, "height": 1080}, {"width": 390, "height": 800}):
        page.set_viewport_size(size)
        for button in ("#accept", "#reject"):
            expect(page.locator(button)).to_be_in_viewport(ratio=1)


def test_the_recipe_box_keeps_its_choice(page, line):
    (chosen := line.data / "recipes" / "b.toml").write_text("format = 1")
    page.goto(str(line.base_url))
    page.select_option("[name=recipe]", "b")
    chosen.rename(chosen.with_stem("a"))
    expect(page.locator("[name=recipe] option")).to_have_text(["a", "b", "default"])
    page.tap("nav >> text=Search")
    page.tap("nav >> text=Latest")
    expect(page.locator("[name=recipe]")).to_have_value("b")
    page.set_input_files("[name=files]", chosen.with_stem("a"))
    page.tap("#send button")
    expect(page.locator("#banner")).to_contain_text("No resultThere is no recipe 'b'.")


def test_a_lot_is_found_exactly(page, line):
    for lot in ("8", "18", "8"):
        line.make("review", lot=lot)
    for tab, total in (("search", "#count"), ("trends", "#yield")):
        page.goto(f"{line.base_url}/#{tab}")
        page.fill("[name=lot]", "8")
        page.tap("#filter button")
        expect(page.locator(total)).to_contain_text(re.compile("^2 parts"))
