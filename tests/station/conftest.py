import itertools
import subprocess
from contextlib import ExitStack

import cv2
import httpx
import numpy as np
import pytest
from peers import FLAWLINE, free_port, running

from flawline.connector.simulate.lots import sample


@pytest.fixture(scope="session")
def sockets():
    good, bad = (sample(3, 5, faults, design=3, is_clean=True)[0] for faults in ([], ["gap"]))
    images = {"good": good, "bad": bad, "blurred": cv2.GaussianBlur(good, (0, 0), 9)}
    images |= {f"good {shift}": np.roll(good, shift, 1) for shift in range(1, 4)}
    return {name: cv2.imencode(".png", image[..., ::-1])[1].tobytes() for name, image in images.items()}


@pytest.fixture
def serve(tmp_path):
    """Starts a station on the test's data folder. Its client has the `process`, and `upload` for a part."""
    logs = (tmp_path / f"{number}.log" for number in itertools.count())
    with ExitStack() as stack:

        def serve(inspection, *options):
            words = [*FLAWLINE, "serve", inspection, "--data", tmp_path / "data", "--port", port := free_port()]
            log = stack.enter_context(next(logs).open("w"))
            room = [] if "--min-free-mb" in options else ["--min-free-mb", 1]
            room += [] if "--jobs" in options else ["--jobs", 1]  # each worker takes seconds to start
            process = stack.enter_context(
                running([*words, *room, *options], port, stdout=log, stderr=subprocess.STDOUT)
            )
            client = stack.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False))
            client.process = process
            client.upload = lambda content, name="a.png", **data: client.post(
                "/api/inspections", files={"files": (name, content)}, data=data
            )
            return client

        yield serve
    assert not any("Traceback" in path.read_text() for path in tmp_path.glob("*.log"))
