"""The report in a real browser."""

import json
import math
import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from flawline.casting.simulate.turntable import simulate
from flawline.cli import main
from flawline.connector.simulate import lots
from flawline.weld import WeldRecipe
from flawline.weld.report import sections
from flawline.weld.simulate.footage import Run
from flawline.weld.simulate.laser import Head
from flawline.weld.simulate.seam import Flaw, Seam
from flawline.weld.surface.plate import PLATE_COLUMNS
from flawline.weld.surface.section import Cut, Shape
from flawline.weld.surface.unrolling import FACE

LONG = "W" * 120


@pytest.fixture(params=[1280, 360], ids=["desktop", "phone"])
def opened(page, request, tmp_path):
    """Opens a report, in its folder or alone, and checks that it fits and that no picture is broken."""

    def opened(path, alone=False):
        if alone:
            (tmp_path / "alone/a/b").mkdir(parents=True, exist_ok=True)
            path = shutil.copy(path, tmp_path / "alone/a/b")
        page.set_viewport_size({"width": request.param, "height": 800})
        page.goto(Path(path).resolve().as_uri())
        expect(page.locator(".if-alone:visible").first).to_have_count(int(alone))
        assert page.evaluate("[...document.images].every(image => image.src.startsWith('data:image/'))")
        assert page.evaluate("document.documentElement.scrollWidth") == request.param
        assert page.evaluate(
            "[...document.querySelectorAll('table')].every(it => it.scrollWidth <= it.clientWidth + 1)"
        )
        return page

    return opened


@pytest.fixture(scope="module")
def weld(tmp_path_factory):
    """An undercut beyond the video's opening, and fifteen stretches in which the laser is off."""
    folder = tmp_path_factory.mktemp("weld")
    dark = [frame for first in range(10, 160, 10) for frame in (first, first + 1)]
    seam = Seam(flaws=(Flaw("undercut", (262, 274)),))
    clip = Run(Head((480, 360)), seam=seam, frames=190, dark=dark).save(folder / "in").rename(folder / f"{LONG}.mp4")
    limits = ["--rig", folder / "in/rig.toml", "--speed-mm-s", 30, "--thickness-mm", 12, "--level", "C"]
    assert main(list(map(str, ["weld", clip, *limits, "--out", folder / "out"]))) == 1
    return folder / "out"


@pytest.fixture(scope="module")
def sockets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sockets")
    lots.save(folder, [lots.sample(3, 5, each, 3, is_clean=True) for each in ([], ["lacking"], ["gap"], ["lacking"])])
    main(["connector", str(folder), "--out", str(folder / "out"), "--jobs", "1"])
    return folder / "out"


def records_in(out):
    return list(map(json.loads, (out / "results.jsonl").read_text().splitlines()))


def count_of(picture, rgb):
    return int((abs(picture[..., ::-1].astype(int) - rgb).max(axis=2) < 45).sum())


@pytest.mark.parametrize("alone", [False, True])
def test_a_late_undercut_has_its_frame_its_cross_section_and_its_video(weld, opened, alone):
    (record,) = records_in(weld)
    undercut, page = record["findings"][0], opened(weld / "report.html", alone)
    assert (undercut["code"], undercut["place"]["frame"] > 160) == ("undercut", True)
    expect(page.locator("header img")).to_be_in_viewport()
    assert page.locator(".finding img").count() == len(record["findings"])
    assert page.locator(".finding .figure").all_inner_texts()[:2] == [f"{undercut['value']:g} mm", "0.5 mm"]
    section = cv2.imread(weld / undercut["picture"])[-250:-30]
    assert min(count_of(section, ink) for ink in (sections.LIMIT, sections.TOE, sections.PROFILE)) > 30
    if alone:
        expect(page.locator("video:visible")).to_have_count(0)
        expect(page.get_by_text("The video needs this page's folder.")).to_be_visible()
    else:
        page.wait_for_function("document.querySelector('#excerpts').duration > 2")


def test_the_plots_shade_all_that_was_not_graded(weld):
    (record,) = records_in(weld)
    row = cv2.imread(weld / record["files"]["plots"])[45:150, 81:899].reshape(105, -1, 3)
    shaded = ((row == (0xDE, 0xDA, 0xD5)).all(axis=2).mean(axis=0) > 0.3).mean()
    ungraded = {n for each in record["not_graded"] for n in range(each["first_frame"], each["last_frame"] + 1)}
    assert shaded == pytest.approx(len(ungraded) / record["frames"], abs=0.04)


@pytest.mark.parametrize("code", ["undercut", "excess_metal", "underfill", "insufficient_throat"])
def test_a_profile_crosses_the_drawn_limit_only_if_it_is_past_it(code):
    heights = np.zeros(FACE.stop + PLATE_COLUMNS)
    heights[FACE.stop + 10 if code == "undercut" else FACE.start + 128] = 1 if code == "excess_metal" else -1
    rise = math.pi / 4 * (code == "insufficient_throat")
    joint = sections._Joint(Cut(heights, Shape(10, rise, rise, *[0] * 7), 1))
    recipe = WeldRecipe(joint="fillet", throat_mm=5) if rise else WeldRecipe()
    for limit in (0.8, 1.2):
        level = sections._limit_lines(joint, code, limit, recipe)[-1][0].imag
        low, high = (extreme(joint.profile(7).imag) for extreme in (min, max))
        assert (low < level < high) == (limit < 1)


def test_a_signed_copy_leaves_nothing_out(weld, run, tmp_path):
    shutil.copytree(weld, tmp_path / "out")
    (record,) = records_in(weld)
    (tmp_path / "out" / record["findings"][1]["picture"]).unlink()
    (tmp_path / "out" / record["files"]["plots"]).write_bytes(b"torn")
    assert run("report", "out", "--pdf").status == 0
    assert "A picture is missing: The place of finding 2" in (tmp_path / "out/report.html").read_text()
    pages = PdfReader(tmp_path / "out/report.pdf").pages
    text = " ".join(" ".join(each.extract_text() for each in pages).split())
    assert text.count("Not graded, frame") == len(record["not_graded"]) > 12
    assert text.count("The picture is missing.") == 2
    assert LONG in text.replace(" ", "")
    starts = []
    pages[0].extract_text(
        visitor_text=lambda words, matrix, *_: "W" in words and starts.append((len(words.strip()), matrix[4]))
    )
    assert all(count < 60 and x < 545 for count, x in starts)


def test_the_gallery_filters_and_leads_from_part_to_part(sockets, opened):
    page = opened(sockets / "report.html")
    page.select_option("[name=defect]", "wire_lacking")
    assert page.locator(".tile:visible b").all_inner_texts() == ["socket_0002", "socket_0004"]
    page.locator(".tile:visible a").first.click()
    page.click("text=Next")
    assert page.inner_text("h1") == "REJECT socket_0004"
    assert not page.locator("a[rel=next]").count()
    page.click("text=All parts (2 of 2)")
    assert page.locator(".tile:visible").count() == 2


def test_a_batch_and_a_socket_show_their_findings_alone(sockets, opened):
    page = opened(sockets / "report.html", alone=True)
    assert page.locator(".tile img").count() == 4
    assert "It has 4 wires" in page.inner_text(".gallery")
    lacking = records_in(sockets)[1]
    page = opened(sockets / lacking["files"]["report"], alone=True)
    assert page.locator(".finding .figure").all_inner_texts()[:2] == ["4 wires", "5 wires"]
    x0, _, x1, _ = lacking["findings"][0]["place"]["box_px"]
    assert x1 - x0 < lacking["ring"]["radius_px"] / 2
    assert count_of(cv2.imread(sockets / lacking["findings"][0]["picture"]), (255, 60, 50)) > 100


def test_a_readers_decisions_are_labels_for_evaluate_and_teach(run, opened):
    simulate(seed=3, voids=3, views=8, step_deg=6).save(Path("=wheel"))
    (record,) = run("casting", "=wheel", "--out", "out").records
    flaws = record["flaws"] + record["undecided"]
    assert record["flaws"]

    def save(decisions, verdict):
        for flaw, decision in zip(flaws, decisions, strict=False):
            page.check(f"#flaw-{flaw['id']} [value={decision}]")
        page.check(f"[value={verdict}]")
        with page.expect_download() as saved:
            page.click("text=Save labels")
        return saved.value.path()

    page = opened("out/report.html", alone=True)
    run("evaluate", "out", "--labels", save(["confirmed", *["struck"] * 9], "bad"), "--out", "scores")
    figures = json.loads(Path("scores/evaluation.json").read_text())["figures"]
    assert (figures["labelled flaws"], figures["false flaws"]) == (1, len(record["flaws"]) - 1)
    labels = save(["struck"], "good")
    assert "good parts rejected: 1 of 1" in run("evaluate", "out", "--labels", labels, "--out", "again").out
    assert run("teach", "casting", "--labels", labels, "--results", "out", "--out", "wheel.toml").status == 0
    assert run("casting", "=wheel", "--recipe", "wheel.toml", "--out", "taught").status == 0
    opened("scores/evaluation.html")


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
    assert page.locator(".tile b").all_inner_texts() == [name, "1"]
    page.locator(".tile a").first.click()
    assert page.locator("h1").inner_text() == f"REJECT {name}"
    page.locator("#slider").fill("0")
    assert page.locator("#caption").inner_text().endswith("0<!--<script>.png")
