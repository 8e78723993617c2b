"""The report in a real browser."""

import os
from pathlib import Path

import pytest


def test_an_inspector_steps_through_a_flaw(run, short, page):
    short.save(Path("wheel"))
    (record,) = run("casting", "wheel", "--out", "out").records
    Path("out").rename("moved")
    page.goto(Path("moved/report.html").resolve().as_uri())

    assert page.locator("h1").inner_text() == "REJECT wheel"
    assert page.locator("h2").all_inner_texts()[:2] == ["Findings", "Flaws"]
    assert page.locator(".finding img").count() == len(record["findings"])
    assert page.locator(".flaw").count() == len(record["flaws"] + record["undecided"])
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 100)")
    assert page.locator("#stages tr").count() == 1 + len(record["stages"])

    sighting = record["flaws"][0]["sightings"][0]
    page.locator("#flaw-1 a").first.click()
    assert page.locator("#caption").inner_text().startswith(f"View {sighting['view']} ")
    picture, box = (page.locator(name).bounding_box() for name in ("#picture", "rect.chosen"))
    x_px = (box["x"] + box["width"] / 2 - picture["x"]) * 640 / picture["width"] - 0.5
    assert x_px == pytest.approx((sighting["box_px"][0] + sighting["box_px"][2]) / 2, abs=0.5)

    page.keyboard.press("ArrowRight")
    assert page.locator("#picture").get_attribute("href").endswith(f"view-{sighting['view'] + 1}.jpg")
    assert page.locator("#marks rect").count() > 0
    page.uncheck("#overlays")
    assert page.locator("#marks *").count() == 0


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such names")
def test_a_batch_lists_the_worst_first_and_names_stay_text(run, short, sound, page):
    name = "<img src=x onerror=alert(1)> #50% ü"
    sound.save(Path("lot/1"))
    short.save(Path("lot", name))
    Path("lot", name, "views/000.png").rename(Path("lot", name, "views/0<!--<script>.png"))
    run("casting", "lot", "--out", "out")
    page.goto(Path("out/report.html").resolve().as_uri())
    assert page.locator("td a").all_inner_texts() == [name, "1"]
    page.locator("td a").first.click()
    assert page.locator("h1").inner_text() == f"REJECT {name}"
    page.locator("#slider").fill("0")
    assert page.locator("#caption").inner_text().endswith("0<!--<script>.png")
