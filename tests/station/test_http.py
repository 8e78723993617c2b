import asyncio
import json
import socket
import sqlite3
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import cv2
import httpx
import psutil
import pytest
from fastapi import HTTPException
from peers import FLAWLINE, program, until

from flawline import InputError
from flawline.station.settings import StationSettings
from flawline.station.store import schema
from flawline.station.store.connection import DATABASE, Database
from flawline.station.store.watched import Watched
from flawline.station.web import guard


def test_an_answered_part_outlives_a_kill_and_runs_again_with_its_own_recipe(serve, sockets, tmp_path, run):
    (tmp_path / "r.toml").write_text("wires = 5")
    station = serve("connector", "--recipe", tmp_path / "r.toml", "--jobs", 2)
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
        assert (station.upload(b"x").status_code, station.get("/api/health").status_code) == (429, 503)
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
    Watched(Database(tmp_path)).begin("kept")
    with monkeypatch.context() as patch:
        patch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, "ALTER TABLE watched ADD COLUMN note TEXT"])
        assert Watched(Database(tmp_path)).begin("kept") == 2
    assert sqlite3.connect(tmp_path / DATABASE).execute("SELECT note FROM watched").fetchall() == [(None,)]
    with pytest.raises(InputError, match="later Flawline"):
        Database(tmp_path)


def test_a_request_counts_once_an_input_serves_one_serial_number_and_a_lost_worker_costs_one_part(serve, sockets):
    station = serve("connector", "--stall-s", 2)

    def send(key, content=sockets["good"], serial="A"):
        return station.post(
            "/api/inspections",
            files={"files": ("a.png", content)},
            data={"serial": serial},
            headers={"idempotency-key": key},
        )

    with ThreadPoolExecutor(4) as clients:
        assert {each.json()["id"] for each in clients.map(send, ["k"] * 4)} == {1}
    assert send("k", sockets["bad"]).status_code == send("k", serial="B").status_code == 422
    again = send("other", serial="B").json()
    assert (again["verdict"], "serial number A" in again["reasons"][0]) == ("error", True)
    assert send("third").json()["verdict"] == "accept"

    max(psutil.Process(station.process.pid).children(), key=lambda each: each.memory_info().rss).suspend()
    assert "no progress" in station.upload(sockets["good"]).json()["reasons"][0]
    assert station.upload(sockets["good"]).json()["verdict"] == "accept"


def test_a_silent_upload_gives_up_its_place(tmp_path, monkeypatch):
    async def reads_its_body(scope, receive, send):
        await receive()

    monkeypatch.setattr(guard, "SILENCE_S", 0.05)
    scope = {"type": "http", "path": "/api/inspections", "headers": [(b"host", b"localhost")]}
    guarded = guard.Guard(reads_its_body, StationSettings(data=tmp_path), None)
    with ThreadPoolExecutor(1) as thread, pytest.raises(HTTPException, match="408"):  # a browser's loop may run here
        thread.submit(asyncio.run, guarded(scope, lambda: asyncio.sleep(60), None)).result()


def test_users_sign_in_over_tls_and_only_an_engineer_changes_a_recipe(serve, sound, tmp_path, run):
    words = [
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=station",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
    ]
    subprocess.run(
        [program("openssl"), *words, "-keyout", "key.pem", "-out", "own.pem"],
        cwd=tmp_path,
        capture_output=True,
        check=True,
    )
    assert "cannot be used" in run("serve", "casting", "--data", "data", "--certificate", "own.pem").err
    for name, role in (("Ann", "operator"), ("Bo", "engineer")):
        words = [*FLAWLINE, "user", "add", name, "--role", role, "--data", tmp_path / "data"]
        subprocess.run(words, input=f"{name}'s password\n", text=True, check=True, capture_output=True)
    plain = serve(
        "casting", "--certificate", tmp_path / "own.pem", "--key", tmp_path / "key.pem", "--token", token := "t" * 16
    )
    trust = ssl.create_default_context(cafile=tmp_path / "own.pem")
    with httpx.Client(
        base_url=plain.base_url.copy_with(scheme="https"), verify=trust, trust_env=False, timeout=60
    ) as station:

        def sign_in(name, password=None):
            return station.post("/api/sign-in", json={"name": name, "password": password or f"{name}'s password"})

        machine, decision = (
            {"authorization": f"Bearer {token}"},
            {"verdict": "accept", "operator": "Bo", "reason": "Seen"},
        )
        files = [
            ("files", (f"{n}.png", cv2.imencode(".png", view)[1].tobytes())) for n, view in enumerate(sound.views[:3])
        ]
        zone = {"name": "hub", "view": 0, "polygon_px": [[100, 100], [200, 100], [200, 200]], "ignore": True}
        assert station.post("/api/inspections", files=files, headers=machine).status_code == 200
        assert station.post("/api/inspections/1/decisions", json=decision, headers=machine).status_code == 401
        assert station.get("/api/inspections").status_code == sign_in("Ann", "wrong").status_code == 401
        assert "Secure" in sign_in("Ann").headers["set-cookie"]
        assert token not in str(station.post("/api/session").headers)
        assert station.post("/api/inspections/1/decisions", json=decision).json()["decisions"][0]["operator"] == "Ann"
        assert station.post("/api/inspections/1/zones", json=zone).status_code == 403
        sign_in("Bo")
        assert station.post("/api/inspections/1/zones", json=zone).status_code == 200
        (tmp_path / "data/recipes/default.toml").write_text("mm_per_px = 0.5")
        station.get("/api/health")
        assert [each["user"] for each in station.get("/api/recipe-changes").json()] == [None, "Bo", None]
        assert run("user", "remove", "Bo", "--data", "data").out == "Ann: operator\n"
        assert station.get("/api/inspections").status_code == 401
        assert [sign_in("Ann", "wrong") for _ in range(5)]
        assert "Too many" in sign_in("Ann").text
    assert b"password" not in (tmp_path / "data" / DATABASE).read_bytes()
