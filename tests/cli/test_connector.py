import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from sockets import DARK, PLAIN, holds, moved, socket, stamp_place, stamped, tile

from flawline.connector import ConnectorRecipe, inspect
from flawline.connector.simulate import lots
from flawline.core.finding import Place
from flawline.core.verdict import Verdict
from flawline.report.pages import Entry, write_front_page


def test_a_folder_is_a_batch_and_the_gallery_has_the_worst_first(run, page):
    lots.save(Path("lot"), [socket(), socket("stub"), socket()])
    Path("lot/images/socket_0004.jpg").write_bytes(b"")
    done = run("connector", "lot", "--save-stages", "--out", "out")
    assert (done.status, [each["verdict"] for each in done.records]) == (2, ["accept", "reject", "accept", "error"])
    assert Path(done.records[1]["source"]) == Path("lot/images/socket_0002.jpg")

    page.goto(Path("out/report.html").resolve().as_uri())
    assert page.locator(".gallery b").all_inner_texts() == ["socket_0004", "socket_0002", "socket_0001", "socket_0003"]
    assert page.locator("#yield").inner_text().strip() == "Yield: 50.0% accepted. Wire broken: 1."
    page.locator(".gallery a").nth(1).click()
    assert page.locator("#wires td:nth-child(2)").all_inner_texts().count("broken") == 1
    assert page.locator(".plates img").count() == 4


def test_a_gallery_of_ten_thousand_shows_a_page_at_a_time(tmp_path, page):
    entries = [
        Entry(str(n), "", Verdict.ACCEPT if n < 9999 else Verdict.REJECT, [""], [], "p", None) for n in range(10_000)
    ]
    write_front_page(entries, 10_000, tmp_path, {})
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("details[open] a").count() == 200
    assert page.locator(".gallery b").first.inner_text() == "9999"


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    folder = tmp_path_factory.mktemp("good")
    lots.save(folder, [socket(None, 6, DARK, seed) for seed in range(11, 20)])
    return folder


def test_teaching_learns_a_type_and_names_the_odd_ones_out(run, good, page):
    lots.save(Path("odd"), [socket("lacking", 6, DARK), socket(None, 6, PLAIN)])
    done = run("teach", "connector", "--good", good, "odd", "--out", "type.toml")
    assert done.status == 0
    assert "socket_0001.jpg: It has 5 wires" in done.out
    assert "socket_0002.jpg: It differs from the rest" in done.out
    assert "Left out in turn, 0 of 9" in done.out
    assert ConnectorRecipe.load("type.toml").wires == 6

    sound, truth = socket(None, 6, DARK)
    handled = [moved(sound, truth, True, 40, 2), cv2.cvtColor(sound, cv2.COLOR_RGB2GRAY), sound]
    assert [inspect(each, recipe="type.toml").verdict for each in handled] == ["accept"] * 3
    assert inspect(socket("stub", 6, DARK)[0], recipe="type.toml").defects == ["wire_broken"]
    assert inspect(socket(None, 6, PLAIN)[0], recipe="type.toml").verdict != "accept"

    lots.save(Path("new"), [(stamped(sound, truth), truth)])
    (record,) = run("connector", "new", "--recipe", "type.toml", "--out", "out").records
    assert record["deviation"] > record["recipe"]["review_deviation"]
    (deviation,) = [each for each in record["findings"] if each["code"] == "deviation"]
    assert holds(Place(**deviation["place"]), stamp_place(truth))
    page.goto(Path("out/report.html").resolve().as_uri())
    assert page.locator("img[alt^='Heat map']").count() == 1
    assert "are needed" in run("teach", "connector", "--good", "new", "--out", "x.toml").err


def test_a_doubt_that_the_good_parts_share_is_no_doubt(run, good):
    Path("strict.toml").write_text("wires = 6\nmin_coverage = 1")
    sound, stub = socket(None, 6, DARK)[0], socket("stub", 6, DARK)[0]
    assert inspect(sound, recipe="strict.toml").verdict == "review"
    assert (
        "wire_unseen" in run("teach", "connector", "--good", good, "--recipe", "strict.toml", "--out", "type.toml").out
    )
    record = inspect(sound, recipe="type.toml")
    assert (record.verdict, {each.outcome for each in record.findings}) == ("accept", {"allowed"})
    assert inspect(stub, recipe="type.toml").verdict == "reject"


def test_bad_parts_and_decisions_place_the_limits(run, good):
    sound, truth = socket(None, 6, DARK)
    (bad,) = lots.save(Path("bad"), [(stamped(sound, truth), truth)])
    done = run("teach", "connector", "--good", good, "--bad", "bad", "--out", "given.toml")
    assert "Bad parts that are rejected: 1 of 1." in done.out

    run("connector", good, shutil.copy(bad, "stamped.jpg"), "--wires", "6", "--out", "out")
    rows = [f"socket_{number:04d},accept" for number in range(1, 10)]
    Path("labels.csv").write_text("\n".join(["part,verdict", *rows, "stamped,reject"]))
    assert run("teach", "connector", "--labels", "labels.csv", "--results", "out", "--out", "decided.toml").status == 0
    given, decided = (ConnectorRecipe.load(name).reject_deviation for name in ("given.toml", "decided.toml"))
    assert given == decided
    assert "go together" in run("teach", "connector", "--labels", "labels.csv").err
    assert "both good and bad" in run("teach", "connector", "--good", good, "--bad", good).err
    Path("given.npz").write_bytes(b"PK")
    assert "given.npz cannot be read" in run("connector", bad, "--recipe", "given.toml").err


def test_several_sockets_each_have_their_table(run, page):
    cv2.imwrite("pair.png", np.hstack([tile(), tile("lacking")])[..., ::-1])
    assert run("connector", "pair.png", "--ring-mm", "1.1", "--out", "out").status == 1
    page.goto(Path("out/report.html").resolve().as_uri())
    assert page.locator("h2:has-text('Socket')").all_inner_texts() == ["Socket 1: accept", "Socket 2: reject"]
    assert [table.locator("tr").count() - 1 for table in page.locator("table.wires").all()] == [5, 4]


def test_the_aid_shows_focus_centring_and_tilt(run):
    (picture,) = lots.save(Path("lot"), [socket()])
    done = run("align", picture)
    assert done.status == 0
    assert all(word in done.out for word in ("blur 0.0", "off the axis", "tilt"))
