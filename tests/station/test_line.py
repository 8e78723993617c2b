"""The watched folder, cameras, the PLC and the broker."""

import json
import os
import threading
import time
from pathlib import Path

import cv2
import genicam
import numpy as np
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from peers import filming, free_port, program, rtsp_server, running, until
from pymodbus.client import ModbusTcpClient

from flawline.core.part import Part, PartForm
from flawline.registry import INSPECTIONS
from flawline.station.inputs import watch
from flawline.station.inputs.incoming import is_whole, parts_in
from flawline.station.links.handshake import Error, Status
from flawline.station.settings import StationSettings
from flawline.station.station import Station
from flawline.weld.simulate.footage import Run
from flawline.weld.simulate.laser import Head


def parts(station):
    return [(each["part"], each["verdict"]) for each in station.get("/api/inspections").json()][::-1]


def test_a_watched_picture_is_taken_when_whole_and_once_across_restarts(serve, sockets, tmp_path):
    (inbox := tmp_path / "in").mkdir()
    options = ["--watch", inbox, "--settle-s", 0.2, "--names", "{lot}_{serial}"]
    station = serve("connector", *options)
    (inbox / "L1_A.png").write_bytes(sockets["good"][:9000])
    (inbox / "L1_B.png").write_bytes(sockets["bad"])
    until(lambda: parts(station))
    (inbox / "L1_A.png").write_bytes(sockets["good"])
    until(lambda: len(parts(station)) == 2)
    station.process.kill()
    station.process.wait()
    (inbox / "L1_A.png").touch()
    (inbox / "odd.png").write_bytes(sockets["good"])
    station = serve("connector", *options)
    until(lambda: len(parts(station)) > 2)
    time.sleep(0.6)
    assert parts(station) == [("L1_B", "reject"), ("L1_A", "accept"), ("odd", "error")]
    assert station.get("/api/inspections?serial=A").json()[0]["lot"] == "L1"


def test_a_watched_casting_waits_for_all_its_views(serve, sound, tmp_path):
    (wheel := tmp_path / "in" / "wheel").mkdir(parents=True)
    station = serve("casting", "--watch", wheel.parent, "--settle-s", 0.3, "--views", 8)
    for number, view in enumerate(sound.views):
        cv2.imwrite(wheel / f"{number}.png", view)
        time.sleep(2 * (number == 4))
    until(lambda: parts(station))
    assert parts(station) == [("wheel", "accept")]
    files = [("files", (path.name, path.read_bytes())) for path in sorted(wheel.iterdir())[:5]]
    short = station.post("/api/inspections", files=files).json()
    assert short["verdict"] == "review"
    station.process.terminate()
    station.process.wait()
    assert serve("casting").post(f"/api/inspections/{short['id']}/rerun").json()["reasons"] == short["reasons"]


def test_a_casting_that_may_lack_views_stays_in_review_when_run_again(serve, sound, tmp_path):
    (wheel := tmp_path / "in" / "wheel").mkdir(parents=True)
    for number, view in enumerate(sound.views[:5]):  # a full turn would show that it is whole
        cv2.imwrite(wheel / f"{number}.png", view)
    station = serve("casting", "--watch", wheel.parent, "--settle-s", 0.1)
    until(lambda: parts(station))
    assert parts(station) == [("wheel", "review")]
    again = station.post(f"/api/inspections/{station.get('/api/inspections').json()[0]['id']}/rerun").json()
    assert again["verdict"] == "review"
    assert again["reasons"][0].startswith("Nothing shows that all its files were there.")


def test_a_casting_is_found_at_any_depth_and_passes_only_as_one_whole_shot(serve, sound, tmp_path):
    (wheel := tmp_path / "in" / "2027-01-08" / "W1").mkdir(parents=True)
    os.mkfifo(tmp_path / "in" / "hung.png")
    modbus = free_port()
    station = serve(
        "casting",
        "--watch",
        tmp_path / "in",
        "--settle-s",
        0.1,
        "--names",
        "{serial}",
        "--modbus",
        f"127.0.0.1:{modbus}",
    )

    def shoot(views, shift, marker=wheel / "done"):
        for number, view in enumerate(views):
            cv2.imwrite(wheel / f"{number}.png", np.roll(view, shift, 1))
        marker.write_text("")

    shoot(sound.views, 0)
    until(lambda: parts(station))
    assert "hung.png, as it is no plain file" in station.get("/api/state").json()["warnings"][0]
    with Plc("127.0.0.1", port=modbus) as plc:
        plc.trigger("W1")
        time.sleep(0.3)
        shoot(sound.views[:1], 1)
        until(lambda: len(parts(station)) == 2)
        assert not plc.status().result_valid
        shoot(sound.views, 2)
        assert plc.result() == (1, 1, 1, Error.NONE)

        plc.trigger("W2")
        time.sleep(0.3)
        cv2.imwritemulti(str(tmp_path / "in/W2.tif"), list(sound.views[:5]))
        assert plc.result() == (2, 0, 3, Error.NONE)
    assert parts(station) == [("W1", "accept"), ("W1", "error"), ("W1", "accept"), ("W2", "review")]
    files = [("files", (path.name, path.read_bytes())) for path in sorted(wheel.glob("*.png"))[1:]]
    assert (
        "serial number W1" in station.post("/api/inspections", files=files, data={"serial": "W3"}).json()["reasons"][0]
    )
    (tmp_path / "in").rename(tmp_path / "gone")
    until(lambda: station.get("/api/health").status_code == 503)


def test_a_marker_proves_nothing_if_it_was_copied_first_or_views_are_missing(tmp_path):
    views, part = [tmp_path / f"{number}.png" for number in range(8)], Part((tmp_path,))
    (tmp_path / "done").touch()
    time.sleep(0.02)
    for view in views:
        view.touch()
        os.utime(view, (0, 0))
    assert is_whole(part, views, PartForm.VIEWS, None) is None
    (tmp_path / "done").touch()
    assert is_whole(part, views, PartForm.VIEWS, None)
    assert is_whole(part, views[:3] + views[5:], PartForm.VIEWS, None) is None


def test_a_preview_beside_a_folder_of_views_is_not_the_part(tmp_path):
    (views := tmp_path / "W1" / "views").mkdir(parents=True)
    for path in (views / "0.png", views / "1.png", views.with_name("preview.jpg")):
        path.touch()
    assert list(parts_in(tmp_path, PartForm.VIEWS, lambda *_: None)) == [Part((views,))]


def test_a_watch_that_hangs_is_not_ready(tmp_path, monkeypatch):
    for name in ("in", "data"):
        (tmp_path / name).mkdir()
    station = Station(INSPECTIONS["connector"], StationSettings(data=tmp_path / "data", min_free_mb=0), INSPECTIONS)
    closing, share = threading.Event(), threading.Event()
    monkeypatch.setattr(watch, "STUCK_S", 0.5)
    monkeypatch.setattr(watch, "parts_in", lambda *_: [] * share.wait())
    threading.Thread(target=watch.Watcher(station, tmp_path / "in").run, args=(closing,), daemon=True).start()
    assert "does not answer" in until(station.why_not_ready)
    share.set()
    until(lambda: not station.why_not_ready())
    closing.set()


class Plc(ModbusTcpClient):
    def status(self):
        return Status(*self.read_holding_registers(100, count=11).registers)

    def trigger(self, serial=""):
        self.write_registers(10, np.frombuffer(serial.encode().ljust(32, b"\0"), ">u2").tolist())
        self.write_register(0, 1)
        assert self.status().trigger_ack
        self.write_register(0, 0)

    def result(self):
        status = until(lambda: (status := self.status()).result_valid and status)
        self.write_register(1, 1)
        assert not self.status().passed
        self.write_register(1, 0)
        return status.number, status.passed, status.verdict, status.error


def test_a_trigger_takes_what_the_stream_shows_after_it(serve, sockets, tmp_path):
    shown = {name: cv2.imdecode(np.frombuffer(each, np.uint8), cv2.IMREAD_COLOR_RGB) for name, each in sockets.items()}
    port, modbus, scene = free_port(), free_port(), ["good"]
    with (
        rtsp_server(program("mediamtx"), tmp_path, port) as server,
        filming(port, lambda _: shown[scene[0]], shown["good"].shape[1::-1]) as address,
    ):
        station = serve("connector", "--camera", address, "--modbus", f"127.0.0.1:{modbus}", "--camera-delay-s", 0.7)
        station.get("/api/health")
        with Plc("127.0.0.1", port=modbus) as plc:
            until(lambda: plc.status().ready)
            plc.trigger("S1")
            assert plc.result() == (1, 1, 1, Error.NONE)
            scene[0] = "bad"
            plc.trigger("S2")
            assert plc.result() == (2, 0, 2, Error.NONE)
            plc.trigger("S3")  # with the picture as it was
            assert plc.result() == (3, 0, 4, Error.NOT_INSPECTED)
            scene[0] = "good"
            plc.trigger()
            plc.trigger()
            until(lambda: len(parts(station)) == 4)
            assert plc.result() == (5, 0, 4, Error.OVERRUN)
            assert plc.write_register(104, 1).isError()
            server.kill()
            until(lambda: not plc.status().ready)
            plc.trigger()
            assert plc.result() == (6, 0, 4, Error.NOT_READY)
    assert parts(station)[:2] == [("S1", "accept"), ("S2", "reject")]
    assert "s3cret" not in station.get("/api/state").text + (tmp_path / "0.log").read_text()


def test_without_a_camera_a_trigger_waits_for_its_own_serial_number(serve, sockets, tmp_path):
    station = serve("connector", "--modbus", f"127.0.0.1:{(modbus := free_port())}", "--timeout-s", 3)
    station.upload(sockets["good"], serial="A")
    with Plc("127.0.0.1", port=modbus) as plc:
        plc.trigger("A")
        assert station.upload(sockets["good 1"], serial="B").json()["plc"] is None
        assert plc.result() == (1, 0, 4, Error.TIMEOUT)
        plc.trigger("A")
        station.upload(sockets["good"], serial="A")
        assert plc.result() == (2, 1, 1, Error.NONE)
        (tmp_path / "data/recipes/2.toml").write_text("wires = 6")
        plc.write_register(2, 2)
        plc.trigger("C")
        assert station.upload(sockets["good 2"], serial="C").json()["recipe_name"] == "2"
        assert plc.result() == (3, 0, 2, Error.NONE)
        told = station.get("/api/inspections/4").json()["plc"]
        assert (told["number"], told["passed"], told["verdict"], bool(told["acknowledged_at"])) == (
            3,
            False,
            "reject",
            True,
        )
        assert [each["error"] for each in station.get("/api/triggers").json()] == [None, None, "timeout"]
        assert station.upload(sockets["good 2"], serial="C").json()["recipe_name"] == "default"
        (tmp_path / "data/recipes/default.toml").write_text("wires = = 5")
        assert not plc.status().ready
        beat = plc.status().heartbeat
        until(lambda: plc.status().heartbeat != beat)


def test_the_plcs_recipe_outlasts_a_restart_and_its_text_may_be_low_byte_first(serve, sockets, tmp_path):
    options = ["--modbus", f"127.0.0.1:{(modbus := free_port())}", "--modbus-text", "low-first"]
    station = serve("connector", *options)
    (tmp_path / "data/recipes/2.toml").write_text("wires = 6")
    with Plc("127.0.0.1", port=modbus) as plc:
        plc.write_register(2, 2)
        plc.trigger("1A")
    station.process.kill()
    station.process.wait()
    station = serve("connector", *options)
    assert station.upload(sockets["good"], serial="A1").json()["recipe_name"] == "2"
    with Plc("127.0.0.1", port=modbus) as plc:
        assert not plc.status().result_valid
        plc.trigger("2A")
        station.upload(sockets["good 1"], serial="A2")
        assert plc.result() == (1, 0, 2, Error.NONE)
        plc.trigger("3A")
        (tmp_path / "data/recipes/2.toml").write_text("")  # an editor is saving it
        station.upload(sockets["good 2"], serial="A3")
        assert plc.result() == (2, 0, 2, Error.NONE)
        plc.trigger("4A")
        assert plc.result() == (3, 0, 4, Error.NO_RECIPE)
        late = [station.upload(sockets["good 3"], serial="A4").json()["verdict"] for _ in range(2)]
        assert late == ["error", "accept"]


def test_wrong_credentials_for_the_broker_are_named(serve, tmp_path):
    (tmp_path / "broker.conf").write_text(f"listener {(port := free_port())} 127.0.0.1\nlog_type none\n")
    with running([program("mosquitto"), "-c", tmp_path / "broker.conf"], port):
        station = serve("connector", "--mqtt", f"mqtt://line:s3cret@127.0.0.1:{port}/line")
        until(lambda: "refuses the user name or the password" in station.get("/api/state").text)
    assert "s3cret" not in (tmp_path / "0.log").read_text()


def test_a_genicam_camera_gives_a_new_frame_for_each_trigger(serve, tmp_path):
    station = serve("connector", "--camera", f"genicam:{Path(genicam.__file__).with_name('viky.cti')}#0")
    for serial in "AB":
        record = station.post("/api/trigger", data={"serial": serial}).json()
        assert (record["verdict"], record["serial"]) == ("review", serial)
        assert cv2.imread(tmp_path / "data" / record["source"]).shape == (400, 400, 3)


def test_a_weld_is_filmed_on_a_trigger_and_shown_live(serve, tmp_path, page):
    frames, port = list(Run(Head((320, 240)), frames=10).images()), free_port()
    with (
        rtsp_server(program("mediamtx"), tmp_path, port),
        filming(port, lambda n: frames[n % 10], (320, 240)) as address,
    ):
        station = serve("weld", "--camera", address, "--capture-s", 1)
        until(lambda: station.get("/api/health").status_code == 200)
        page.goto(str(station.base_url))
        page.wait_for_selector("#live img")
        page.click("#send button")
        page.wait_for_selector("#banner.measured")
    assert station.get("/api/inspections/1").json()["frames"] > 5


def test_results_made_while_the_broker_was_down_are_sent_when_it_returns(serve, sockets, tmp_path):
    port, heard = free_port(), {}
    (tmp_path / "broker.conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\nlog_type none\n")
    broker, options = (
        [program("mosquitto"), "-c", tmp_path / "broker.conf"],
        ["--mqtt", f"mqtt://127.0.0.1:{port}/line/7"],
    )
    station = serve("connector", *options)
    station.upload(sockets["good"], serial="A")
    assert "broker" in station.get("/api/state").json()["warnings"][0]
    station.process.kill()
    station.process.wait()

    client = Client(CallbackAPIVersion.VERSION2)
    client.on_message = lambda _, __, message: heard.update({(sent := json.loads(message.payload))["serial"]: sent})
    with running(broker, port):
        client.connect("127.0.0.1", port)
        client.subscribe("line/7", 1)
        client.loop_start()
        serve("connector", *options).upload(sockets["bad"], serial="B")
        until(lambda: len(heard) == 2)
        client.disconnect()
    assert [(each["verdict"], each["defects"]) for each in heard.values()] == [
        ("accept", []),
        ("reject", ["wire_broken"]),
    ]
