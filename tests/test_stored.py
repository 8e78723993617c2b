"""What format 1 stored still opens whole. The files in tests/stored are never written again."""

import json
import shutil
import sqlite3
from pathlib import Path

import flawline
from flawline.casting.comparison.examples import load_examples
from flawline.outputs.folder import read_records
from flawline.station.store.database import DATABASE, Search, Store

STORED = Path(__file__).parent / "stored"


def holds(now, then):
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    return all(holds(*pair) for pair in zip(now, then, strict=True)) if isinstance(then, list) else now == then


def test_records_keep_every_field_and_give_a_report(run, tmp_path):
    lines = (STORED / "results.jsonl").read_text().splitlines()
    assert holds([each.model_dump(mode="json") for each in read_records(STORED)], list(map(json.loads, lines)))
    shutil.copytree(STORED, tmp_path / "old")
    assert run("report", "old", "--pdf").status == 0


def test_recipes_rigs_and_taught_parts_open():
    casting = flawline.casting.CastingRecipe.load(STORED / "casting.toml")
    assert (casting.zones[0].name, load_examples(casting.taught)[0].thumbnails.shape) == ("hub", (3, 48, 64))
    tracker = flawline.weld.Tracker(recipe=STORED / "weld.toml")
    assert (tracker.recipe.limits[0].base, tracker.rig.mount.camera_mm[2]) == (0.3, 200)
    assert flawline.connector.ConnectorRecipe.load(STORED / "connector.toml").length == (0.6, 1.1)


def test_a_stations_database_opens(tmp_path):
    sqlite3.connect(tmp_path / DATABASE).executescript((STORED / "station.sql").read_text())
    store = Store(tmp_path)
    assert [(row["serial"], row["decision"]) for row in store.search(Search())] == [("A1", "accept")]
    assert store.get(1).record.inspection == "casting"
