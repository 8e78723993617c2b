"""Draw the manual's examples: the demo's input, its reports, good and bad input, the station and a study.

uv run python docs/pictures/draw_examples.py

It needs Chromium on the PATH. Every verdict in a picture is the one that Flawline gives.
"""

import shutil
import socket
import subprocess
import sys
import tempfile
import textwrap
from contextlib import chdir
from pathlib import Path

import cv2
import httpx
import numpy as np
from matplotlib.figure import Figure
from playwright.sync_api import Page, sync_playwright

import flawline
from flawline.casting.simulate import turntable
from flawline.connector.simulate import lots
from flawline.sources.frames import frames_at
from flawline.weld.simulate.footage import Run

HERE = Path(__file__).resolve().parent
FLAWLINE = [sys.executable, "-m", "flawline"]
INKS = {"accept": "#1b6e3c", "reject": "#b3261e", "review": "#8a5a00"}


def run(line: str) -> None:
    assert subprocess.run([*FLAWLINE, *line.split()], stdout=subprocess.DEVNULL).returncode in (0, 1, 3)


def side_by_side(name: str, pictures: dict[str, np.ndarray], records: list | None = None) -> None:
    height, width = next(iter(pictures.values())).shape[:2]
    figure = Figure((11, 11 / len(pictures) * height / width + (1.3 if records else 0.4)), 100, layout="constrained")
    for number, (plot, (title, picture)) in enumerate(
        zip(figure.subplots(1, len(pictures)), pictures.items(), strict=True)
    ):
        plot.imshow(picture, "gray", vmin=0, vmax=255)
        plot.set(title=title, xticks=[], yticks=[])
        if records:
            verdict, reason = records[number].verdict, records[number].reasons[0]
            plot.set_xlabel(textwrap.fill(f"{verdict.upper()}: {reason}", 38, max_lines=5), color=INKS[verdict], size=9)
    figure.savefig(HERE / f"{name}.jpg", pil_kwargs={"quality": 85})


def brighter(picture: np.ndarray, gain: float) -> np.ndarray:
    return cv2.convertScaleAbs(picture, alpha=gain)


def moved(picture: np.ndarray, across_px: float) -> np.ndarray:
    return cv2.warpAffine(picture, np.array([[1.0, 0, across_px], [0, 1, 0]]), picture.shape[1::-1])


def draw_input() -> None:
    frames = frames_at([Path("demo/simulated-weld/clip.mp4")], {13, 34, 73})
    side_by_side("weld-input", {f"frame {number}": frame for number, frame in frames})
    views = frames_at(sorted(Path("demo/simulated-wheel/views").iterdir()), {0, 2, 4}, grey=True)
    side_by_side("casting-input", {f"view {number}": view for number, view in views})
    sockets = sorted(Path("demo/simulated-sockets/images").iterdir())
    side_by_side("connector-input", {path.stem: cv2.imread(path, cv2.IMREAD_COLOR_RGB) for path in sockets})


def draw_good_and_bad() -> None:
    weld = Run(seed=2, frames=30)
    frames = list(weld.images())
    videos = {
        "good": frames,
        "burnt out": [brighter(each, 8) for each in frames],
        "plate on one side only": [moved(each, 235) for each in frames],
        "out of focus": [cv2.GaussianBlur(each, (0, 0), 6) for each in frames],
    }
    limits = {"thickness_mm": 12, "level": "C", "speed_mm_s": 30, "frames_per_s": 20}
    records = [flawline.weld.inspect(each, rig=weld.head.rig, **limits) for each in videos.values()]
    side_by_side("weld-good-and-bad", {name: each[15] for name, each in videos.items()}, records)

    views = turntable.simulate(seed=1, voids=0, views=8, step_deg=7).views
    sequences = {
        "good": views,
        "overexposed": [brighter(each, 2.6) for each in views],
        "underexposed": turntable.simulate(seed=1, voids=0, views=8, step_deg=7, photons=6).views,
        "a negative, not stated": [255 - each for each in views],
    }
    records = [flawline.casting.inspect(each) for each in sequences.values()]
    side_by_side("casting-good-and-bad", {name: each[0] for name, each in sequences.items()}, records)

    good = cv2.imread("demo/simulated-sockets/images/socket_0001.jpg", cv2.IMREAD_COLOR_RGB)
    sockets = {
        "good": good,
        "out of focus": cv2.GaussianBlur(good, (0, 0), 7),
        "cut off": moved(good, 0.32 * good.shape[1]),
        "too much light": brighter(good, 4),
    }
    side_by_side("connector-good-and-bad", sockets, [flawline.connector.inspect(each) for each in sockets.values()])


def photograph(page: Page, name: str, address: str, height: int) -> None:
    page.set_viewport_size({"width": 1100, "height": height})
    page.goto(address if address.startswith("http") else Path(address).resolve().as_uri())
    page.wait_for_timeout(1500)
    page.screenshot(path=HERE / f"{name}.jpg", quality=85)


def draw_reports(page: Page) -> None:
    limits = "--speed-mm-s 30 --thickness-mm 12 --level C"
    run(f"weld demo/simulated-weld/clip.mp4 --rig demo/simulated-weld/rig.toml {limits} --out seam")
    run("casting demo/simulated-wheel/views --mm-per-px 0.39 --max-length-mm 3 --out wheel")
    run("connector demo/simulated-sockets/images --wires 5 --out sockets")
    photograph(page, "demo", "demo/report.html", 900)
    photograph(page, "weld-report", "seam/report.html", 555)
    photograph(page, "casting-report", "wheel/report.html", 860)
    photograph(page, "connector-report", "sockets/parts/0003-socket_0003/report.html", 920)
    shutil.copy("wheel/parts/0001-simulated-wheel/finding-1.jpg", HERE / "finding.jpg")


def draw_study(page: Page) -> None:
    parts = list(lots.lot(10, 5, seed=4, defective=0.4, design=9))
    Path("type.toml").write_text("ring_mm = 1.1\nwire_diameter_limits_mm = [0.08, 0.16]")
    for take in range(4):
        lots.save(Path(f"take-{take}"), ((np.rot90(image, take), truth) for image, truth in parts))
        run(f"connector take-{take}/images --recipe type.toml --out round-{take}")
    run("qualify round-0 round-1 round-2 round-3 --labels take-0/labels.csv --appraisers Ann Ann Bo Bo --out study")
    photograph(page, "qualification", "study/qualification.html", 740)


def draw_station(page: Page) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    Path("wheel.toml").write_text("mm_per_px = 0.39\nmax_length_mm = 3")
    words = f"serve casting --data station --recipe wheel.toml --port {port}".split()
    with subprocess.Popen([*FLAWLINE, *words], stdout=subprocess.PIPE) as station:
        try:
            station.stdout.readline()  # it says where it listens
            files = [("files", (path.name, path.read_bytes())) for path in Path("demo/simulated-wheel/views").iterdir()]
            told = {"part": "wheel", "serial": "W-2210", "lot": "8"}
            address = f"http://127.0.0.1:{port}"
            httpx.post(f"{address}/api/inspections", files=files, data=told, timeout=60, trust_env=False)
            photograph(page, "station", address, 768)
        finally:
            station.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), sync_playwright() as playwright:
        run("demo --out demo")
        draw_input()
        draw_good_and_bad()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for draw in (draw_reports, draw_study, draw_station):
            draw(browser.new_page())
