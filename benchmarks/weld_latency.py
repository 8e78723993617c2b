"""From a decoded frame to its UDP message, and from the last frame to *stop*. Needs mediamtx, and uses loopback.

uv run python benchmarks/weld_latency.py
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from flawline.weld.simulate import crawler, footage

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from peers import FLAWLINE, filming, free_port, program, rtsp_server, running

CUTS, FRAMES_EACH = 5, 200

if __name__ == "__main__":
    frames = list((run := footage.Run(frames=40, sun=True)).images())
    frames, port, latencies, stops = frames + frames[-2:0:-1], free_port(), [], []
    with (
        tempfile.TemporaryDirectory() as scratch,
        socket.socket(type=socket.SOCK_DGRAM) as robot,
        filming(port, lambda number: frames[number % len(frames)], run.head.size) as address,
    ):
        crawler.mounted(run.head).save(Path(scratch, "rig.toml"))
        robot.bind(("127.0.0.1", 0))
        robot.settimeout(30)
        words = ["weld", address, "--rig", "rig.toml", "--thickness-mm", 12, "--level", "C", "--max-speed-mm-s", 30]
        words += ["--steer", f"udp://127.0.0.1:{robot.getsockname()[1]}"]
        with running(
            [*FLAWLINE, *words], cwd=scratch, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0
        ) as steering:
            for thread in psutil.Process().thread_pool():  # a real camera and its server would not share these cores
                os.setpriority(os.PRIO_PROCESS, thread.id, 19)
            for _ in range(CUTS):
                with rtsp_server(program("mediamtx"), Path(scratch), port) as server:
                    driven, message = 0, {}
                    while driven < FRAMES_EACH or message["command"] != "drive":
                        message = json.loads(robot.recv(2048))
                        if message["command"] == "stop":
                            steering.stdin.write(b"start\n")
                        else:
                            driven, last_s = driven + 1, time.monotonic() - message["age_ms"] / 1000
                            latencies.append(message["work_ms"])
                    server.kill()
                    while (message := json.loads(robot.recv(2048)))["command"] == "drive":
                        last_s = time.monotonic() - message["age_ms"] / 1000
                    stops.append(1000 * (time.monotonic() - last_s))
    median, slow = np.percentile(latencies, [50, 99])
    print(
        f"Frame to message, of {len(latencies)}: {median:.1f} ms at the median, {slow:.1f} ms at the 99th percentile."
    )
    print(f"Last frame to stop, of {CUTS}: at most {max(stops):.0f} ms.")
