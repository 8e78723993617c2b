from pathlib import Path

from flawline.connector import ConnectorRecipe
from flawline.connector.simulate import lots
from flawline.core.verdict import Verdict
from flawline.report.pages import Entry, write_front_page


def test_a_folder_is_a_batch_and_the_gallery_has_the_worst_first(run, page):
    sound, hard_stub = lots.sample(3, 5, [], design=2), lots.sample(11, 5, ["stub"], design=1)
    lots.save(Path("lot"), [sound, hard_stub, sound])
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
        Entry(str(n), "", Verdict.ACCEPT if n < 9999 else Verdict.REJECT, "", [], "p", "data:,") for n in range(10_000)
    ]
    write_front_page([entry._replace(picture="") for entry in entries], 10_000, tmp_path, {})
    page.goto((tmp_path / "report.html").as_uri())
    assert page.locator("details[open] a").count() == 200
    assert page.locator(".gallery b").first.inner_text() == "9999"


def test_teaching_learns_a_type_and_names_the_odd_one_out(run):
    good = [lots.sample(seed, 6, [], design=1, odd_look=True) for seed in range(8)]
    lots.save(
        Path("good"), [*good, lots.sample(9, 6, ["lacking"], design=1, odd_look=True), lots.sample(9, 6, [], design=2)]
    )
    done = run("teach", "connector", "--good", "good", "--out", "type.toml")
    assert done.status == 0
    assert "socket_0009.jpg: It has 5 wires" in done.out
    assert "socket_0010.jpg: Its wires differ from the rest" in done.out
    assert "Left out in turn, 0 of" in done.out
    recipe = ConnectorRecipe.load("type.toml")
    assert (recipe.wires, recipe.contrast[0] < 0) == (6, True)

    kinds = (([], 1, True), (["stub"], 1, True), ([], 2, False))
    lots.save(Path("new"), [lots.sample(20, 6, *kind) for kind in kinds])
    records = run("connector", "new", "--recipe", "type.toml", "--out", "out").records
    assert [record["verdict"] for record in records] == ["accept", "reject", "review"]
    assert "are needed" in run("teach", "connector", "--good", "new/images/socket_0001.jpg", "--out", "x.toml").err


def test_the_aid_shows_focus_centring_and_tilt(run):
    (picture,) = lots.save(Path("lot"), [lots.sample(11, 5, [], design=1)])
    done = run("align", picture)
    assert done.status == 0
    assert all(word in done.out for word in ("blur 0.0", "off the axis", "tilt"))
