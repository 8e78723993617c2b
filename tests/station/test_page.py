import re

import cv2
from playwright.sync_api import expect

from flawline.casting import CastingRecipe
from flawline.station.store.connection import Database
from flawline.station.store.users import User, Users

NAME = "<img src=x onerror=alert(1)>"


def test_an_operator_reviews_searches_and_reads_the_trends(page, serve, sockets):
    station = serve("connector", "--token", token := "t" * 16)
    station.headers["authorization"] = f"Bearer {token}"
    first, *_ = (station.upload(sockets[name]).json() for name in ["bad"] * 5 + ["good"] * 22)
    page.goto(str(station.base_url))
    page.fill("[name=token]", token)
    page.tap("#sign-in .main")
    expect(page.locator("#verdict")).to_have_text("accept")
    station.upload(sockets["blurred"], serial=NAME)
    expect(page.locator("#banner")).to_contain_text(f"review{NAME}")

    page.tap("nav >> text=Review")
    page.tap("#queue .row")
    whole = float(page.get_attribute("#picture", "viewBox").split()[2])
    page.get_by_label("Zoom in").tap()
    assert float(page.get_attribute("#picture", "viewBox").split()[2]) == whole / 2
    page.tap("text=Contrast")
    with page.expect_response("**/*window=0.3"):
        page.fill("[name=window]", "0.3")
    page.tap("#reject")
    page.tap("text=It cannot be judged")
    page.fill("[name=operator]", "Shift 2")
    page.tap("#save")
    expect(page.locator("#queue")).to_contain_text("No part is waiting.")
    expect(page.locator("#waiting")).to_have_text("")

    page.tap("nav >> text=Search")
    page.fill("[name=text]", "onerror")
    page.tap("#filter button")
    expect(page.locator("#found .row")).to_have_text([re.compile("review.*Operator reject")])
    page.tap("nav >> text=Trends")
    expect(page.locator("#yield")).to_have_text("28 parts, yield 78.6%")
    expect(page.locator("#defects")).to_contain_text("wire broken: 5")
    page.locator(".u-over").first.hover(position={"x": 200, "y": 20})
    began = first["inspected_at"][:19].replace("T", " ")
    expect(page.locator(".u-legend").first).to_contain_text(f"from{began}value20.0%")

    page.tap("nav >> text=Latest")
    expect(page.locator("#picture")).to_be_visible()
    station.process.kill()
    expect(page.locator("#verdict")).to_have_text("Not ready")
    expect(page.locator("#picture")).to_have_count(0)


def test_a_zone_is_drawn_on_its_view_ignores_its_flaw_and_is_deleted(page, serve, short, tmp_path):
    (recipe := tmp_path / "wheel.toml").write_text(typed := "# Wheel 17\nmm_per_px = 0.39\n")
    station = serve("casting", "--recipe", recipe)
    files = [("files", (f"{n}.png", cv2.imencode(".png", view)[1].tobytes())) for n, view in enumerate(short.views)]
    flaws = station.post("/api/inspections", files=files).json()["flaws"]
    flaw = max(flaws, key=lambda each: len(each["sightings"]))
    view = flaw["sightings"][2]["view"]
    page.goto(f"{station.base_url}/#part/1/zones")
    page.tap("text=Draw a zone")
    page.fill("#frame", str(view - 1))
    page.get_by_label("Next view").tap()
    expect(page.locator("#picture:not(.stale)")).to_have_attribute("data-frame", str(view))
    box = page.locator(f"#picture g:has(text:has-text('{flaw['id']}')) rect").bounding_box()
    for x, y in ((0, 0), (1, 0), (1, 1), (0, 1)):
        page.touchscreen.tap(box["x"] + x * box["width"], box["y"] + y * box["height"])
    expect(page.get_by_label("Next view")).to_be_disabled()
    page.fill("#zone [name=name]", 'web "A"')
    page.tap("text=Ignore all in it")
    page.route("**/zones", lambda route: (route.fetch(), route.abort()), times=1)
    page.tap("#zone .main")
    expect(page.locator(".problem")).to_have_text("The station does not answer.")
    page.tap("#zone .main")
    expect(page.locator("#zones li")).to_contain_text(['web "A"'])
    (zone,) = CastingRecipe.load(recipe).zones
    assert (zone.name, zone.view, zone.ignore) == ('web "A"', view, True)

    page.tap("text=Try them on this part")
    expect(page.locator(".finding.ignored")).to_have_count(1)
    for sighting in flaw["sightings"]:
        page.fill("#frame", str(sighting["view"]))
        expect(page.locator("#picture")).to_have_attribute("data-frame", str(sighting["view"]))
        expect(page.locator("#picture .ignored rect")).to_have_css("stroke", "rgb(185, 194, 201)")
        is_inside = "(zone, { x_px, y_px }) => zone.isPointInFill(new DOMPoint(x_px, y_px))"
        assert page.locator("#picture .zone polygon").evaluate(is_inside, sighting)

    page.tap(".tabs >> text=zones")
    page.tap("text=Delete")
    page.tap("text=Delete it from the recipe")
    expect(page.locator("#notice")).to_contain_text("deleted")
    assert recipe.read_text().strip() == typed.strip()
    assert [each["change"][-12:] for each in station.get("/api/recipe-changes").json()[:2]] == [
        "was deleted.",
        "' was added.",
    ]
    page.tap("text=history")
    page.tap("#report")
    expect(page.locator("#stage image")).to_be_visible()


def test_a_user_signs_in_to_decide_and_stays_so_beside_another_station(page, serve, sockets, tmp_path):
    stations = {name: serve("connector", data=name) for name in ("Ann", "Bo")}
    for name, station in stations.items():
        station.upload(sockets["blurred"])
        Users(Database(tmp_path / name)).put(User(name, "operator"), "a long password")
        page.goto(f"{station.base_url}/#part/1")
        page.tap("#accept")
        page.fill("[name=name]", name)
        page.fill("[name=password]", "a wrong password")
        page.tap("#sign-in .main")
        expect(page.locator("#sign-in .problem")).to_be_visible()
        page.fill("[name=password]", "a long password")
        page.tap("#sign-in .main")
        page.tap("text=No defect is there")
        expect(page.locator("[name=operator]")).to_have_count(0)
        page.tap("#save")
        page.tap("text=history")
        expect(page.locator("#history")).to_contain_text(f"accept by {name}")
    page.tap("#user")
    expect(page.locator("#user")).to_have_text("Sign in")
    page.goto(str(stations["Ann"].base_url))
    expect(page.locator("#user")).to_have_text("Sign out Ann")
