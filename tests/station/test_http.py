import json
import socket
import sqlite3

import pytest
from peers import until

from flawline import InputError
from flawline.station.store import database


def test_an_answered_part_outlives_a_kill_and_runs_again_with_its_own_recipe(serve, sockets, tmp_path, run):
    (tmp_path / "r.toml").write_text("wires = 5")
    station = serve("connector", "--recipe", tmp_path / "r.toml")
    assert station.get("/api/health").status_code == 200
    assert "/api/inspections" in station.get("/openapi.json").json()["paths"]
    first = station.upload(sockets["good"], "../../x.png", serial="Ö-1", lot="7").json()
    assert (first["verdict"], first["part"], first["serial"], first["lot"]) == ("accept", "x", "Ö-1", "7")
    assert (tmp_path / "data" / first["source"]).read_bytes() == sockets["good"]
    broken = station.upload(b"junk").json()
    assert (broken["verdict"], str(tmp_path) in json.dumps(broken)) == ("error", False)
    (tmp_path / "r.toml").write_text("wires = 6 # edited")
    assert station.upload(sockets["good"]).json()["defects"] == ["wire_lacking"]
    station.process.kill()
    station.process.wait()

    station = serve("connector", "--recipe", tmp_path / "r.toml")
    assert station.get(f"/api/inspections/{first['id']}").json() == first
    again = station.post(f"/api/inspections/{first['id']}/rerun").json()
    assert (again["rerun_of"], again["wires"], again["recipe"]) == (first["id"], first["wires"], first["recipe"])
    assert station.get("/api/statistics").json()["verdicts"] == {"accept": 1, "reject": 1, "error": 1}
    for query, count in (
        ("text=ö-", 2),
        ("text=%25", 0),
        ("verdict=reject", 1),
        ("until=2001-01-01", 0),
        ("since=2001-01-01", 4),
    ):
        assert len(station.get(f"/api/inspections?{query}").json()) == count

    decision = {"verdict": "reject", "operator": "=cmd()", "reason": "A burr"}
    decided = station.post(f"/api/inspections/{first['id']}/decisions", json=decision).json()
    assert (decided["verdict"], decided["decisions"][0]["verdict"]) == ("accept", "reject")
    assert station.post("/api/inspections/1/decisions", json=decision | {"operator": " "}).status_code == 422
    (tmp_path / "labels.csv").write_bytes(labels := station.get("/api/labels.csv").content)
    assert b"'=cmd()" in labels
    assert "bad parts accepted: 1" in run("evaluate", "data", "--labels", "labels.csv").out
    assert "in use" in run("serve", "connector", "--data", "data").err


def test_what_is_unsafe_or_too_much_is_refused(serve, sockets):
    station = serve("connector", "--max-upload-mb", 2, "--max-queue", 1)
    assert station.get("/api/state", headers={"host": "evil.example"}).status_code == 403
    for origin in ("http://evil.example", "null", "http://127.0.0.1:1"):
        assert station.post("/api/trigger", headers={"origin": origin}).status_code == 403
    assert station.upload(sockets["good"], recipe="../../r").status_code == 422
    assert station.post("/api/inspections", data={"files": "/etc/passwd"}).status_code == 422
    assert station.upload(sockets["good"], recipie="2").status_code == 422
    assert station.upload(bytes(2_100_000)).status_code == 413
    number = station.upload(sockets["good"]).json()["id"]
    for path in ("files/..%2F..%2Fstation.db", "files/input", "nothing"):
        assert station.get(f"/api/inspections/{number}/{path}").status_code == 404
    assert station.get(f"/api/inspections/{10**30}").status_code == 422
    with socket.create_connection(("127.0.0.1", station.base_url.port)) as slow:
        head = "POST /api/inspections HTTP/1.1\r\nHost: localhost\r\nContent-Type: multipart/form-data; boundary=x\r\n"
        slow.sendall(f"{head}Expect: 100-continue\r\nContent-Length: 999\r\n\r\n".encode())
        assert slow.recv(99).startswith(b"HTTP/1.1 100")
        assert station.upload(b"x").status_code == 429
    until(lambda: station.upload(b"x").status_code == 200)


def test_a_full_disk_makes_it_not_ready_and_a_token_guards_it(serve, sockets):
    station = serve("connector", "--min-free-mb", 1e12, "--token", token := "t" * 16)
    assert station.get("/api/health").status_code == 503
    assert station.get("/api/inspections").status_code == station.upload(sockets["good"]).status_code == 401
    station.headers["authorization"] = f"Bearer {token}"
    assert station.get("/api/inspections").json() == []
    assert "disk is full" in station.upload(sockets["good"]).json()["detail"]


def test_it_does_not_start_unsafely(run, tmp_path):
    assert "token" in run("serve", "connector", "--data", "data", "--host", "192.0.2.1").err
    assert "Unknown option" in run("serve", "connector", "--data", "data", "--method", "paper").err
    (tmp_path / "r.toml").write_text("method = 'paper'")
    assert "paper" in run("serve", "connector", "--data", "data", "--recipe", "r.toml").err


def test_the_schema_migrates_forward_and_a_later_one_is_refused(tmp_path, monkeypatch):
    database.Store(tmp_path, {}).try_watched("kept")
    with monkeypatch.context() as patch:
        patch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, "ALTER TABLE watched ADD COLUMN note TEXT"])
        assert database.Store(tmp_path, {}).try_watched("kept") == 2
    assert sqlite3.connect(tmp_path / database.DATABASE).execute("SELECT note FROM watched").fetchall() == [(None,)]
    with pytest.raises(InputError, match="later Flawline"):
        database.Store(tmp_path, {})
