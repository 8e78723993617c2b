"""Searching, retention, and backing up."""

import shutil
import sqlite3
import threading
from collections import Counter
from datetime import date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from peers import until

from flawline.batch.part import Job, error_record
from flawline.core.part import Part
from flawline.registry import INSPECTIONS
from flawline.station.settings import StationSettings
from flawline.station.store.charts import trends
from flawline.station.store.connection import DATABASE, Database
from flawline.station.store.database import Store, Stored, Ticket
from flawline.station.store.decisions import Decision
from flawline.station.store.recipes import Recipes
from flawline.station.store.retention import Retention
from flawline.station.store.search import Search

NAMES, DAYS = ["8", "18", "Ö-8", "a%b", 'x "OR" y', "88-ab"], [date(2027, 1, day) for day in (3, 1, 2, 5)]
VERDICTS = ["accept", "review", "reject", "accept", "review"]


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    store = Store(folder := tmp_path_factory.mktemp("data"), INSPECTIONS)
    record = error_record(Job(connector := INSPECTIONS["connector"], Part((folder,)), connector.recipe()), "")
    for n in range(60):
        at = datetime.combine(DAYS[n // 15], datetime.min.time()).astimezone()
        own = record.model_copy(update={"inspected_at": at, "verdict": type(record.verdict)(VERDICTS[n % 5])})
        store.add(
            Stored(own, Ticket(f"p{n}", NAMES[n % 6], NAMES[n % 7 % 6], rerun_of=1 if n % 11 == 10 else None), [], None)
        )
    store.decisions.add(2, Decision(verdict="accept", operator="A", reason="B"))
    return store, store.search(Search(limit=100))


def maybe(values):
    return st.none() | st.sampled_from(values)


@settings(max_examples=300)
@given(
    st.builds(
        Search,
        text=st.sampled_from(["", "8", "ö", "P1", "8-A", "88-ab", '"or"', "%", "none"]),
        serial=maybe(NAMES),
        lot=maybe(NAMES),
        verdict=maybe(VERDICTS),
        since=maybe(DAYS),
        until=maybe(DAYS),
        waiting=st.booleans(),
        before_id=maybe([30]),
        limit=st.just(100),
    )
)
def test_the_indexes_find_and_count_what_reading_every_part_would(filled, search):
    store, parts = filled
    expected = [
        each
        for each in parts
        if any(search.text.casefold() in name.casefold() for name in (each.part, each.serial, each.lot))
        and all(getattr(search, name) in (None, getattr(each, name)) for name in ("serial", "lot", "verdict"))
        and str(search.since or date.min) <= each.at[:10] <= str(search.until or date.max)
        and not (search.waiting and (each.verdict != "review" or each.decision or each.rerun_of))
        and each.id < (search.before_id or 99)
    ]
    assert store.search(search) == expected
    found = trends(store.database, search)
    assert [chart.centre for chart in found.charts[:1]] == [
        found.verdicts.get("reject", 0) / parts for parts in [found.parts] if parts
    ]
    assert found.verdicts == Counter(each.verdict for each in expected if not each.rerun_of)


def test_the_p_chart_holds_every_part_by_groups_or_by_days(filled, monkeypatch):
    database = filled[0].database
    (chart,) = trends(database, Search()).charts
    assert chart.values == [5 / 25, 5 / 25, 1 / 5]
    assert chart.limits[2][1] > chart.limits[0][1] == chart.high
    monkeypatch.setattr("flawline.station.store.charts.MOST_READ", 50)
    (by_days,) = trends(database, Search()).charts
    assert (by_days.at, by_days.centre) == (sorted(map(str, DAYS)), chart.centre)


def test_a_backup_of_a_running_station_restores_whole(serve, sockets, tmp_path, run):
    station, answered, enough = serve("connector"), [], threading.Event()

    def send():
        while not enough.is_set():
            answered.append(station.upload(sockets["bad"]).json())

    (client := threading.Thread(target=send)).start()
    before = list(until(lambda: len(answered) > 3 and answered))
    statuses = [run("backup", "data", "--out", "kept").status for _ in range(2)]
    enough.set()
    client.join()
    assert statuses == [0, 0]
    alone = sqlite3.connect(shutil.copy(tmp_path / "data" / DATABASE, tmp_path / "alone.db"))
    assert alone.execute("SELECT count(*) FROM parts").fetchone() == (len(answered),)
    assert "never written over" in run("restore", "kept", "--data", "data").err
    assert "is a backup" in run("serve", "connector", "--data", "kept").err
    station.process.kill()
    station.process.wait()

    shutil.rmtree(tmp_path / "data")
    (tmp_path / "data").mkdir()
    Database(tmp_path / "data").link.close()
    assert "holds parts that" in run("backup", "data", "--out", "kept").err
    shutil.rmtree(tmp_path / "data")
    assert run("restore", "kept", "--data", "data").status == 0
    station = serve("connector")
    assert [station.get(f"/api/inspections/{each['id']}").json() for each in before] == before
    assert station.post("/api/inspections/1/rerun").json()["wires"] == before[0]["wires"]


def test_retention_drops_pictures_by_age_size_and_verdict_and_never_a_record(serve, sockets, tmp_path):
    station = serve("connector")
    records = [station.upload(sockets[name]).json() for name in ("good", "bad", "blurred", "good", "good", "good")]
    station.post("/api/inspections/4/decisions", json={"verdict": "reject", "operator": "A", "reason": "B"})
    data, now = tmp_path / "data", datetime.now().astimezone()

    def kept(days_on, **options):
        Retention(Database(data), data, StationSettings(data=data, **options)).step(now + timedelta(days_on))
        return [each["id"] for each in records if (data / each["source"]).exists()]

    size = sum(path.stat().st_size for path in (data / "parts").rglob("*") if path.is_file())
    assert kept(1, keep_days=2) == [1, 2, 3, 4, 5, 6]
    assert kept(1, keep_gb=(size - 1) / 1e9) == [2, 3, 4, 5, 6]
    assert kept(3, keep_days=2) == [2, 3, 4]
    assert kept(3, keep_days=2, drop_verdicts=["reject", "review"]) == [3, 4]
    first = station.get("/api/inspections/1").json()
    assert (first | {"dropped_at": None}, bool(first["dropped_at"])) == (records[0], True)
    assert (
        station.get("/api/inspections/1/views/0").status_code
        == station.post("/api/inspections/1/rerun").status_code
        == 410
    )
    assert station.get("/api/inspections/1/files/report.html").status_code == 200


def test_deleting_a_zone_leaves_the_rest_as_it_was_typed(tmp_path):
    def table(name):
        return f"[[Zones]]\nName = '{name}'\nsize_px = [9, 9]\npolygon_px = [[0, 0], [9, 0], [9, 9]]\n"

    (path := tmp_path / "wheel.toml").write_text(f"{table('a')}# Drawing 7\n{table('b')}{table('a')}")
    recipes = Recipes(INSPECTIONS["casting"].recipe, tmp_path, path, Store(tmp_path, INSPECTIONS).database)
    recipes.delete_zone("default", "a", None)
    assert path.read_text().strip() == f"# Drawing 7\n{table('b')}".strip()
    recipes.delete_zone("default", "b", None)
    assert recipes.zones("default") == []
