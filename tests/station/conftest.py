import itertools
import subprocess
from contextlib import ExitStack, contextmanager

import cv2
import httpx
import numpy as np
import pytest
from peers import FLAWLINE, free_port, running

from flawline.connector.simulate.lots import sample
from flawline.weld.simulate.seam import Seam, save_scan


@pytest.fixture(scope="session")
def sockets():
    good, bad = (sample(3, 5, faults, design=3, is_clean=True)[0] for faults in ([], ["gap"]))
    images = {"good": good, "bad": bad, "blurred": cv2.GaussianBlur(good, (0, 0), 9)}
    images |= {f"good {shift}": np.roll(good, shift, 1) for shift in range(1, 4)}
    return {name: cv2.imencode(".png", image[..., ::-1])[1].tobytes() for name, image in images.items()}


@contextmanager
def serving(tmp_path):
    """Starts stations on one data folder. A client has the `process`, and `upload` for a part."""
    logs = (tmp_path / f"{number}.log" for number in itertools.count())
    with ExitStack() as stack:

        def serve(inspection, *options, data="data"):
            words = [*FLAWLINE, "serve", inspection, "--data", tmp_path / data, "--port", port := free_port()]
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


@pytest.fixture
def serve(tmp_path):
    with serving(tmp_path) as serve:
        yield serve


def as_files(views):
    return [("files", (f"{n}.png", cv2.imencode(".png", view)[1].tobytes())) for n, view in enumerate(views)]


@pytest.fixture(scope="module", params=["connector", "casting", "weld"])
def line(request, tmp_path_factory):
    """A station of each inspection. `make` gives it a part that gets this verdict, and answers with the id."""
    folder, recipe = tmp_path_factory.mktemp("line"), "format = 1"
    if request.param == "connector":
        pictures = request.getfixturevalue("sockets")
        parts = [[("files", ("a.png", pictures[name]))] for name in ("bad", "blurred")]
    elif request.param == "casting":
        parts = [as_files(request.getfixturevalue("short").views), as_files(request.getfixturevalue("sound").views[:2])]
    else:
        recipe, parts = "thickness_mm = 12\nlevel = 'C'", []
        for seam in (Seam().with_fault("pore", 20), Seam("lap", height_mm=0.5)):
            save_scan(seam.scan(20), folder / "scan.csv")
            parts.append([("files", ("scan.csv", (folder / "scan.csv").read_bytes()))])
    (folder / "recipe.toml").write_text(recipe)
    (folder / "reasons.toml").write_text("accept = ['Seen by eye']")
    with serving(folder) as serve:
        station = serve(request.param, "--recipe", folder / "recipe.toml", "--reasons", folder / "reasons.toml")

        def make(verdict, **data):
            files = parts[["reject", "review"].index(verdict)]
            record = station.post("/api/inspections", files=files, data=data).json()
            assert record["verdict"] == verdict
            return record["id"]

        station.make, station.data = make, folder / "data"
        yield station
