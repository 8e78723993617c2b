"""From a decoded frame to its UDP message, and from the last frame to *stop*. Needs mediamtx, and uses loopback.

uv run python benchmarks/weld_latency.py
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import psutil

from flawline.weld.simulate import crawler, site
from flawline.weld.simulate.laser import Head
from flawline.weld.travel.pose import Pose

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from peers import FLAWLINE, RailRobot, filming, free_port, program, rtsp_server, running, until

CUTS, FRAMES_EACH = 5, 200

if __name__ == "__main__":
    camera = crawler.Crawler(site.Course([site.straight(-10, 550)], []), Head(), Pose(), 0)
    frames, port, stops = [], free_port(), []
    for number in range(FRAMES_EACH + 20):
        camera.pose = Pose(1.5 * number)
        frames.append(camera.look())
    with tempfile.TemporaryDirectory() as scratch, socket.socket(type=socket.SOCK_DGRAM) as link:
        robot = RailRobot(link, frames)
        crawler.mounted(camera.head).save(Path(scratch, "rig.toml"))
        words = [
            "--rig",
            "rig.toml",
            "--thickness-mm",
            12,
            "--level",
            "C",
            "--max-speed-mm-s",
            30,
            "--steer",
            robot.address,
        ]
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "bufsize": 0}
        with (
            filming(port, robot.picture, camera.head.size) as address,
            running([*FLAWLINE, "weld", address, *words], cwd=scratch, **pipes) as steering,
        ):
            for thread in psutil.Process().threads():  # a real camera and its server would not share these cores
                os.setpriority(os.PRIO_PROCESS, thread.id, 19)
            for _ in range(CUTS):
                with rtsp_server(program("mediamtx"), Path(scratch), port) as server:
                    while robot.place < FRAMES_EACH or not robot.is_driving():
                        if not robot.is_driving():
                            steering.stdin.write(b"start\n")
                        time.sleep(0.1)
                    server.kill()
                    until(lambda: not robot.is_driving())
                last = max(number for number, each in enumerate(robot.heard) if each["command"] == "drive")
                drive, stop = robot.heard[last : last + 2]
                stops.append(1000 * (stop["heard_s"] - drive["heard_s"]) + drive["age_ms"])
                robot.place = 0
    latencies = [each["work_ms"] for each in robot.heard if each["command"] == "drive"]
    print("Stops:", *(now["code"] for before, now in pairwise(robot.heard) if now["code"] and not before["code"]))
    median, slow = np.percentile(latencies, [50, 99])
    print(
        f"Frame to message, of {len(latencies)}: {median:.1f} ms at the median, {slow:.1f} ms at the 99th percentile."
    )
    print(f"Last frame to stop, of {CUTS}: at most {max(stops):.0f} ms.")
