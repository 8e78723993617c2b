"""The examples in the README and the manual run. Those that need a camera, a robot or PyTorch are only parsed."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import cv2
import numpy as np
import pytest

import flawline
from flawline.casting.simulate import turntable
from flawline.cli import main, make_app
from flawline.connector.simulate import lots
from flawline.station.store.decisions import Reasons
from flawline.weld.simulate import crawler, footage, laser, seam

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCKS = [
    pytest.param(kind, text, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, (kind, text) in enumerate(re.findall(r"```(sh|python|toml)\n(.*?)```", page.read_text("utf-8"), re.S))
]
TRAINING = "train (net|features|quantised)"
ONLY_PARSED = re.compile(r"rtsp:|camera:|flawline (serve|demo|qualify|user|backup|restore)|" + TRAINING)


@pytest.fixture(scope="module")
def files(tmp_path_factory, short, sound):
    """Everything that the examples name."""
    folder, run = tmp_path_factory.mktemp("docs"), footage.Run(frames=20)
    shutil.copy(run.save(folder).rename(folder / "run.mp4"), folder / "drive.mp4")
    crawler.mounted(run.head).save(folder / "mounted.toml")
    laser.save_board_pictures(laser.board_pictures(run.head, 0), folder / "board")
    (folder / "frames").mkdir()
    cv2.imwrite(folder / "frames/0.png", next(run.images())[..., ::-1])
    x = np.arange(-20, 20, 0.2)
    rows = [(each, y, 2 * max(1 - (each / 8) ** 2, 0)) for y in range(6) for each in x]
    np.savetxt(folder / "scan.csv", rows, "%.3f", ",", header="x_mm,y_mm,z_mm", comments="")
    seam.save_scan(seam.Seam("fillet", height_mm=0.5).scan(6), folder / "fillet.csv")
    for name, sequence in {"wheel-17": short, "wheel-18": sound, "wheel-19": sound, "todays-wheels/1": short}.items():
        turntable.Sequence(sequence.views[:4], [], [box for box in sequence.boxes if box.view < 4], 1).save(
            folder / name
        )
    run.save(folder / "demo/simulated-weld")
    turntable.Sequence(short.views[:3], [], [], 1).save(folder / "demo/simulated-wheel")
    lots.save(folder / "demo/simulated-sockets", lots.lot(1, 5, 0, 0, design=3))
    lots.save(folder / "good-parts", lots.lot(4, 5, 0, 0, design=3))
    lots.save(folder / "pictures", lots.lot(1, 5, 0, 0, design=3))
    lots.save(folder / "bad-parts", lots.lot(1, 5, 0, 1, design=3))
    (folder / "labels.csv").write_text("part,verdict\nsocket_0001,good\n")
    (folder / "type-a.toml").write_text("wires = 5")
    (folder / "wheel.toml").write_text("min_views = 3")
    main(["connector", str(folder / "pictures"), "--out", str(folder / "results")])
    return folder


def run_line(line, run):
    words = shlex.split(line.split(" > ")[0], comments=True)
    if "flawline" not in words:
        return
    words = words[words.index("flawline") + 1 :]
    if ONLY_PARSED.search(line):
        make_app(words).parse_args(words, exit_on_error=False)
        return
    if "--out" in words:
        Path(words[words.index("--out") + 1]).unlink(missing_ok=True)
    done = run(*words)
    assert done.status in (0, 1, 3), done.err


@pytest.mark.parametrize(("kind", "text"), BLOCKS)
def test_an_example_works(kind, text, files, run, tmp_path):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    if kind == "sh":
        for line in text.splitlines():
            run_line(line, run)
    elif kind == "python":
        exec(text, {"frame_rgb": cv2.imread("frames/0.png", cv2.IMREAD_COLOR_RGB)})
    else:
        keys = set(values := tomllib.loads(text)) - {"format"}
        kinds = (flawline.weld.WeldRecipe, flawline.casting.CastingRecipe, flawline.connector.ConnectorRecipe, Reasons)
        recipe = next((each for each in kinds if keys <= set(each.model_fields)), None)
        assert recipe.load(values) if recipe else flawline.weld.Rig.model_validate(values)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
