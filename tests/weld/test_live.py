import json
import signal
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, suppress
from itertools import islice

import numpy as np
import pytest
from peers import FLAWLINE, RailRobot, filming, free_port, program, rtsp_server, running, until

import flawline
from flawline.sources.live.address import without_secrets
from flawline.sources.live.stream import Clock
from flawline.weld.inputs.live import LiveSource
from flawline.weld.simulate import crawler
from flawline.weld.simulate.footage import Run
from flawline.weld.simulate.laser import Head
from flawline.weld.simulate.site import Course, Thing, straight
from flawline.weld.travel.pose import Pose

SIZE = (320, 240)


@pytest.fixture(scope="module")
def picture():
    frames = list(Run(Head(SIZE), frames=12).images())
    return lambda number: (frames + frames[-2:0:-1])[number % 22]


@pytest.fixture
def mediamtx():
    return program("mediamtx")


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://a:s3cret@h/x",
        "rtsp://a:s3/c@r#et@h/x",
        "srt://h:9?passphrase=s3cret",
        "rtsp://h/user=a&password=s3cret&x=1",
    ],
)
def test_no_form_of_password_is_kept(address):
    assert "s3" not in without_secrets(f"It is {address} here")


def test_a_streams_clock_shows_a_backlog_and_passes_over_a_frame_without_a_time():
    clock, now = Clock(), time.monotonic()
    assert clock.taken_s(None, now) == now
    assert clock.taken_s(7.0, now + 0.05) == pytest.approx(now + 0.05)
    assert clock.taken_s(7.05, now + 0.6) == pytest.approx(now + 0.1, abs=0.001)
    assert clock.late_for_s > 0.5


def test_a_reconnected_stream_never_moves_the_robot_by_itself(mediamtx, picture, tmp_path):
    crawler.mounted(Head(SIZE)).save(tmp_path / "rig.toml")
    port, wheels, heard = free_port(), free_port(), []
    with socket.socket(type=socket.SOCK_DGRAM) as robot, filming(port, picture, SIZE) as address:
        robot.bind(("127.0.0.1", 0))

        def listen():
            with suppress(OSError):
                while True:
                    heard.append(json.loads(robot.recv(2048)))
                    robot.sendto(json.dumps({"distance_mm": len(heard)}).encode(), ("127.0.0.1", wheels))

        def start():
            process.stdin.write("start\n")
            process.stdin.flush()
            time.sleep(0.2)
            return heard and heard[-1]["command"] == "drive"

        threading.Thread(target=listen, daemon=True).start()
        steer = ["--steer", f"udp://127.0.0.1:{robot.getsockname()[1]}", "--max-speed-mm-s", 20]
        words = [
            *FLAWLINE,
            "weld",
            address,
            "--rig",
            "rig.toml",
            "--out",
            "out",
            "--odometry-udp",
            f"127.0.0.1:{wheels}",
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with (
            rtsp_server(mediamtx, tmp_path, port) as server,
            running([*words, *steer], cwd=tmp_path, **pipes) as process,
        ):
            until(lambda: heard and heard[-1]["offset_mm"] is not None, 120)
            assert {each["command"] for each in heard} == {"stop"}
            until(start)
            server.kill()
            until(lambda: heard[-1]["command"] == "stop" and heard[-1]["age_ms"] > 500)
            stopped = len(heard)
            assert not start()
            with rtsp_server(mediamtx, tmp_path, port):
                until(lambda: sum(each["age_ms"] < 200 for each in heard[stopped:]) > 25)
                assert {each["command"] for each in heard[stopped:]} == {"stop"}
                until(start)
                process.send_signal(signal.SIGINT)
                printed = process.communicate(timeout=60)[0]
    assert (process.returncode, heard[-1]["command"]) == (0, "stop"), printed
    assert [each["seq"] for each in heard] == list(range(1, len(heard) + 1))
    record = json.loads((tmp_path / "out/results.jsonl").read_text())
    assert (record["verdict"], record["live"]["reconnections"]) == ("measured", 1)
    assert record["length_mm"] > 10
    assert flawline.weld.inspect(tmp_path / "out" / record["files"]["live_2"]).verdict == "measured"
    written = [path.read_bytes() + bytes(path) for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert b"s3cret" not in b"".join(written) + printed.encode()


def test_a_steered_runs_report_shows_its_path_and_the_frame_of_each_stop(mediamtx, tmp_path, page):
    course, head = Course([straight(-10, 200)], [], things=(Thing(100 - 25j, 160 - 25j, 10, 30),)), Head(SIZE)
    camera, frames, port = crawler.Crawler(course, head, Pose(), 1, sun=False), [], free_port()
    for number in range(36):
        camera.pose = Pose(1.5 * number)
        frames.append(camera.look())
    crawler.mounted(head).save(tmp_path / "rig.toml")
    with socket.socket(type=socket.SOCK_DGRAM) as link, rtsp_server(mediamtx, tmp_path, port):
        robot = RailRobot(link, frames)
        words = ["--rig", "rig.toml", "--out", "out", "--steer", robot.address, "--max-speed-mm-s", 30]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "bufsize": 0}
        with (
            filming(port, robot.picture, SIZE) as address,
            running([*FLAWLINE, "weld", address, *words], cwd=tmp_path, **pipes) as process,
        ):
            # A busy machine may stop it on the way, so the word is given again and again.
            until(
                lambda: process.stdin.write(b"start\n") and any(each["code"] == "obstacle" for each in robot.heard), 120
            )
            time.sleep(0.5)
            process.stdin.write(b"start\n")
            time.sleep(0.5)
            assert not robot.is_driving()
            process.send_signal(signal.SIGINT)
            assert b"Not started. Something" in process.communicate(timeout=60)[0]
    record = json.loads((tmp_path / "out/results.jsonl").read_text())
    *_, halt = halts = record["live"]["halts"]
    assert (halt["code"], halt["x_mm"], record["travel_by"]) == ("obstacle", pytest.approx(43, abs=8), "texture")
    assert record["live"]["stops"] == [each["reason"] for each in halts]
    table = (tmp_path / "out" / record["files"]["steering"]).read_text()
    assert 0 < table.index(",following,,30") < table.index(",stopped,obstacle,0")
    page.goto((tmp_path / "out/report.html").as_uri())
    assert "stands in the way" in page.inner_text("#stops")
    widths = page.eval_on_selector_all("#steering img", "images => images.map(each => each.naturalWidth)")
    assert widths == [1000, *[SIZE[0]] * len(halts)]


def test_a_slow_reader_gets_the_newest_frame_and_a_count_of_the_rest(mediamtx, picture, tmp_path, run):
    port, times = free_port(), []
    with rtsp_server(mediamtx, tmp_path, port), filming(port, picture, SIZE) as address:
        record = flawline.weld.inspect(
            address, duration_s=1.5, on_reading=lambda r: (times.append(r.time_s), time.sleep(0.2))
        )
        refused = run("weld", address.replace("s3cret", "s3cond"), "--out", "out")
    assert record.live.dropped_frames > record.frames
    assert times[-1] > 0.1 * record.frames
    assert (refused.status, "s3cond" in refused.err + str(refused.records)) == (2, False)
    assert "gives no video" in refused.err


def test_a_live_frame_is_found_again_in_the_kept_video(mediamtx, tmp_path):
    port, shown = free_port(), {}
    with (
        rtsp_server(mediamtx, tmp_path, port),
        filming(port, lambda number: np.full((*SIZE[::-1], 3), 20 + 7 * number % 200, np.uint8), SIZE) as address,
        ExitStack() as stack,
    ):
        source = LiveSource(address, None, flawline.weld.WeldRecipe(), tmp_path, stack)
        for frame, capture in enumerate(islice(source.captures(), 6)):
            shown[frame] = capture.image.mean()
            time.sleep(0.13)  # so that frames are dropped
    assert source.stream.dropped
    assert {frame: image.mean() for frame, image in source.images(shown)} == pytest.approx(shown, abs=1)
