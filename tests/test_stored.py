"""What format 1 stored still opens whole. The files in tests/stored are never written again."""

import json
import shutil
import sqlite3
from pathlib import Path

from pypdf import PdfReader

import flawline
from flawline.casting.comparison.taught_file import load_taught
from flawline.outputs.folder import read_records
from flawline.registry import INSPECTIONS
from flawline.station.store.charts import trends
from flawline.station.store.connection import DATABASE
from flawline.station.store.database import Store
from flawline.station.store.search import Search
from flawline.station.web.display import Display

STORED = Path(__file__).parent / "stored"


def holds(now, then):
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    return all(holds(*pair) for pair in zip(now, then, strict=True)) if isinstance(then, list) else now == then


def test_records_keep_every_field_and_give_a_report(run, tmp_path):
    lines = (STORED / "results.jsonl").read_text().splitlines()
    assert holds(
        [each.model_dump(mode="json") for each in read_records(STORED, INSPECTIONS)], list(map(json.loads, lines))
    )
    shutil.copytree(STORED, tmp_path / "old")
    assert run("report", "old", "--pdf").status == 0
    assert "Undercut: 1. Pore: 1. Wire broken: 1." in (tmp_path / "old/report.html").read_text()
    assert "<td>0.84 mm</td>" in (tmp_path / "old/parts/0001-a/report.html").read_text()
    text = " ".join(page.extract_text() for page in PdfReader(tmp_path / "old/report.pdf").pages)
    assert all(words in text for words in ("Imperfection 1", "Flaw 2", "is broken"))


def test_recipes_rigs_and_taught_parts_open():
    casting = flawline.casting.CastingRecipe.load(STORED / "casting.toml")
    assert (casting.zones[0].name, load_taught(casting.taught).examples[0].thumbnails.shape) == ("hub", (3, 48, 64))
    tracker = flawline.weld.Tracker(recipe=STORED / "weld.toml")
    assert (tracker.recipe.limits[0].base, tracker.rig.mount.camera_mm[2]) == (0.3, 200)
    assert flawline.connector.ConnectorRecipe.load(STORED / "connector.toml").length == (0.6, 1.1)


def test_a_stations_database_opens(tmp_path):
    sqlite3.connect(tmp_path / DATABASE).executescript((STORED / "station.sql").read_text())
    store = Store(tmp_path, INSPECTIONS)
    assert [(row.serial, row.decision) for row in store.search(Search())] == [("A1", "accept")]
    assert store.get(1).record.inspection == "casting"
    assert not store.get(1).ticket.maybe_incomplete
    assert trends(store.database, Search()).defects == {"pore": 1}
    marks = Display.of(store.get(1).record, INSPECTIONS["casting"]).marks
    assert [(mark.frame, mark.style) for mark in marks if mark.label == "1"] == [(view, "reject") for view in range(3)]


def test_decisions_that_were_split_between_runs_become_one_history(tmp_path):
    with sqlite3.connect(tmp_path / DATABASE) as db:
        db.executescript((STORED / "station.sql").read_text())
        db.executescript(
            """CREATE TEMP TABLE again AS SELECT * FROM parts; UPDATE again SET id = 2, rerun_of = 1;
            INSERT INTO parts SELECT * FROM again; INSERT INTO decisions VALUES (2, '2027', 'reject', 'B', 'Burr')"""
        )
    decisions = Store(tmp_path, INSPECTIONS).decisions
    assert decisions.of(1) == decisions.of(2)
    assert [(each.run_id, each.verdict) for each in decisions.of(1)] == [(1, "accept"), (2, "reject")]


def test_a_part_that_schema_1_doubted_as_incomplete_stays_so(tmp_path):
    doubt = "Nothing shows that all its files were there. Set --views, or write a file named ''done'' last."
    script = (STORED / "station.sql").read_text().replace('"reasons":["', f'"reasons":["{doubt}","')
    sqlite3.connect(tmp_path / DATABASE).executescript(script)
    assert Store(tmp_path, INSPECTIONS).get(1).ticket.maybe_incomplete


def test_a_part_that_schema_1_found_short_of_views_keeps_the_number(tmp_path):
    script = (
        (STORED / "station.sql")
        .read_text()
        .replace('"reasons":["', '"reasons":["It has 3 views, and should have 18.","')
    )
    sqlite3.connect(tmp_path / DATABASE).executescript(script)
    assert Store(tmp_path, INSPECTIONS).get(1).ticket.views == 18
