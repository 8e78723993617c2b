import cv2
from playwright.sync_api import expect

from flawline.casting import CastingRecipe
from flawline.station.store.connection import Database
from flawline.station.store.users import User, Users

NAME = "<img src=x onerror=alert(1)>"


def test_an_operator_reviews_searches_and_reads_the_trends(page, serve, sockets):
    station = serve("connector", "--token", token := "t" * 16)
    station.headers["authorization"] = f"Bearer {token}"
    for name in ["good"] * 20 + ["bad"] * 5:
        station.upload(sockets[name])
    page.goto(str(station.base_url))
    page.fill("[name=token]", token)
    page.tap("text=Open")
    expect(page.locator("#verdict")).to_have_text("reject")
    station.upload(sockets["blurred"], serial=NAME)
    expect(page.locator("#banner")).to_contain_text(f"review{NAME}")

    page.tap("nav >> text=Review")
    page.tap("#queue .row")
    page.wait_for_selector("#marks[viewBox]")
    width = page.locator("#picture").bounding_box()["width"]
    page.tap("#larger")
    assert page.locator("#picture").bounding_box()["width"] > 1.5 * width
    with page.expect_response("**/*window=0.3"):
        page.fill("#window", "0.3")
    page.fill("[name=operator]", "Shift 2")
    page.fill("[name=reason]", "Seen by eye")
    page.press("[name=reason]", "Enter")
    page.tap("button[value=reject]")
    expect(page.locator("#decisions li")).to_have_count(1)
    expect(page.locator("#decisions")).to_contain_text("reject by Shift 2")
    expect(page.locator("#title")).to_contain_text("review")
    expect(page.locator("#waiting")).to_have_text("")

    page.tap("nav >> text=Search")
    page.fill("#query [name=text]", "onerror")
    page.tap("#query button")
    expect(page.locator("#found .row")).to_have_count(1)
    page.tap("nav >> text=Trends")
    expect(page.locator("#yield")).to_have_text("26 parts, yield 76.9%")
    expect(page.locator("#defects")).to_contain_text("wire broken: 5")
    expect(page.locator("#charts")).to_contain_text("share rejected")

    page.tap("nav >> text=Latest")
    page.tap("#send button")
    expect(page.locator("#banner")).to_contain_text("Send one part's files")
    station.process.kill()
    expect(page.locator("#verdict")).to_have_text("Not ready")


def test_a_zone_drawn_on_a_view_goes_into_the_recipe(page, serve, short, tmp_path):
    (tmp_path / "wheel.toml").write_text("# Wheel 17\nmm_per_px = 0.39")
    station = serve("casting", "--recipe", tmp_path / "wheel.toml")
    files = [("files", (f"{n}.png", cv2.imencode(".png", view)[1].tobytes())) for n, view in enumerate(short.views)]
    assert station.post("/api/inspections", files=files).json()["verdict"] == "reject"
    page.goto(f"{station.base_url}/#part/1")
    page.wait_for_selector("#marks rect")
    page.fill("#view", "1")
    page.tap("#next")
    page.tap("summary")
    box = page.locator("#marks").bounding_box()
    for x, y in ((0.02, 0.02), (0.98, 0.02), (0.98, 0.98), (0.02, 0.98)):
        page.touchscreen.tap(box["x"] + x * box["width"], box["y"] + y * box["height"])
    page.fill("#zone [name=name]", 'web "A"')
    page.fill("#zone [name=max_length_mm]", "20")
    page.tap("text=Save to the recipe")
    expect(page.locator("#message")).to_contain_text("saved")

    (zone,) = CastingRecipe.load(tmp_path / "wheel.toml").zones
    assert (zone.name, zone.view, zone.max_length_mm) == ('web "A"', 2, 20)
    assert abs(zone.polygon_px[2][0] - 627) < 3
    assert (tmp_path / "wheel.toml").read_text().startswith("# Wheel 17")
    later = station.post("/api/inspections", files=files).json()
    assert "allowed" in {flaw["outcome"] for flaw in later["flaws"]}
    page.tap("#report")
    expect(page.locator("#stage image")).to_be_visible()


def test_a_user_signs_in_to_decide(page, serve, sockets, tmp_path):
    station = serve("connector")
    station.upload(sockets["blurred"])
    Users(Database(tmp_path / "data")).put(User("Ann", "operator"), "a long password")
    page.goto(f"{station.base_url}/#part/1")
    expect(page.locator("#typed-name")).to_be_hidden()
    page.fill("[name=reason]", "Seen by eye")
    page.tap("button[value=accept]")
    expect(page.locator("#message")).to_have_text("Sign in first.")
    page.fill("#sign-in [name=name]", "Ann")
    page.fill("[name=password]", "a long password")
    page.tap("#sign-in button")
    expect(page.locator("#user")).to_have_text("Sign out Ann")
    page.fill("[name=reason]", "Seen by eye")
    page.tap("button[value=accept]")
    expect(page.locator("#decisions")).to_contain_text("accept by Ann")
    page.tap("#user")
    expect(page.locator("#user")).to_have_text("Sign in")
