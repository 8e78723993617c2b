"""Time and peak memory of each feature through each interface, on simulated input, small and ten times larger.

    uv run python benchmarks/speed.py [weld] [casting] [connector] [tools] [scale]

Python is warm and writes nothing. A command's time has its start-up, pictures and report in it, and its memory its
workers'. All use every core.
"""

import shutil
import sys
import tempfile
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import av
import cv2
import psutil
from timing import command, peak_of, seconds, station

import flawline
from flawline.casting.simulate import turntable
from flawline.connector.simulate import lots
from flawline.weld.simulate import footage, laser


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def shown(time_s: float, peak_mb: float = 0) -> str:
    return (
        f"{time_s:.2g} s" if time_s < 1 and not peak_mb else f"{time_s:.1f} s" + f", {peak_mb:.0f} MB" * bool(peak_mb)
    )


def everywhere(name: str, label: str, source: Path, parts: list[list[Path]], settings: str = "") -> None:
    """`parts` is each part's files."""
    (recipe := source.with_name("recipe.toml")).write_text(settings)
    inspect = getattr(flawline, name).inspect
    given = [files if name != "connector" else files[0] for files in parts]
    inspect(given[0] if name != "casting" else parts[0][:3], recipe=recipe)
    python = seconds(lambda: [inspect(each, recipe=recipe) for each in given])
    served = "refused"
    if "paper" not in settings:
        with (
            tempfile.TemporaryDirectory() as data,
            station(name, "--data", data, "--recipe", recipe) as (client, process),
        ):
            forms = [[("files", (path.name, path.read_bytes())) for path in files] for files in parts]
            with peak_of(psutil.Process(process.pid)) as peak:
                taken = seconds(lambda: [client.post("/inspections", files=form).raise_for_status() for form in forms])
            served = shown(taken, peak[0])
    row(label, shown(python), shown(*command(name, source, "--recipe", recipe)), served)


def film(images: list, count: int, path: Path) -> Path:
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 20, {"preset": "veryfast", "crf": "24"})
        stream.cctx.height, stream.cctx.width = images[0].shape[:2]
        for image in islice(cycle(images + images[-2:0:-1]), count):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        container.mux(stream.encode())
    return path


def welds(folder: Path) -> None:
    run = footage.Run(seed=50, frames=60, sun=True)
    run.head.rig.save(folder / "rig.toml")
    images, plain = list(run.images()), "rig = 'rig.toml'\n"
    for method in ("default", "paper"):
        tracker = flawline.weld.Tracker(run.head.rig, method=method)
        each = median(seconds(lambda image=image, tracker=tracker: tracker.update(image)) for image in images * 3)
        row(f"`Tracker.update`, 640×480, {method}", f"{1000 * each:.2g} ms", "", "")
    for count in (300, 3000):
        clip = film(images, count, folder / f"{count}.mp4")
        everywhere("weld", f"weld, {count:,} frames", clip, [[clip]], plain)
        everywhere("weld", "the same, graded", clip, [[clip]], plain + "thickness_mm = 12\nlevel = 'C'")
        everywhere("weld", "the same, `--method paper`", clip, [[clip]], plain + "method = 'paper'")


def wheel(folder: Path, count: int, voids: int, size: tuple[int, int] = (768, 576)) -> Path:
    turn = turntable.simulate(
        seed=50, voids=voids, views=min(count, 72 if size[0] < 1000 else 12), step_deg=5, size=size
    )
    views = turn.views if len(turn.views) == 72 else turn.views + turn.views[-2:0:-1]
    replace(turn, views=list(islice(cycle(views), count))).save(folder)
    return folder / "views"


def castings(folder: Path) -> None:
    for count in (18, 180):
        views = wheel(folder / str(count), count, 6)
        everywhere("casting", f"casting, {count} views of 768×576", views, [sorted(views.iterdir())])
        everywhere("casting", "the same, `--method paper`", views, [sorted(views.iterdir())], "method = 'paper'")
    for path in (views := wheel(folder / "panel", 72, 6, (2048, 2048))).iterdir():
        cv2.imwrite(path, cv2.imread(path, cv2.IMREAD_GRAYSCALE).astype("u2") * 257)
    everywhere("casting", "casting, 72 views of 2048×2048 at 16 bits", views, [sorted(views.iterdir())])


def sockets(folder: Path, count: int, defective: float = 0.3) -> list[Path]:
    pictures = lots.save(folder, lots.lot(min(count, 20), 5, seed=50, defective=defective, design=3))
    for number in range(len(pictures), count):
        pictures.append(Path(shutil.copy(pictures[number % 20], folder / "images" / f"copy-{number}.jpg")))
    return pictures


def connectors(folder: Path) -> None:
    for count, method in ((1, ""), (50, ""), (500, ""), (1, "method = 'paper'"), (10, "method = 'paper'")):
        pictures = sockets(folder / f"{count}{method[:1]}", count)
        label = f"connector, {count} picture{'s' * (count > 1)}" + ", `--method paper`" * bool(method)
        everywhere("connector", label, pictures[0].parent, [[each] for each in pictures], method)


def tools(folder: Path) -> None:
    row("`--help`", "", shown(command("--help")[0]), "")
    row("`demo`", "", shown(*command("demo")), "")
    for times in (1, 10):
        (own := folder / str(times)).mkdir()
        laser.save_board_pictures(laser.board_pictures(laser.Head(), 50, poses=8 * times), board := own / "board")
        python = seconds(lambda board=board: flawline.weld.calibrate(board, (7, 6), 15))
        row(
            f"`calibrate`, {8 * times} poses",
            shown(python),
            shown(*command("calibrate", board, "--corners", "7x6", "--square-mm", 15)),
            "",
        )
        command(
            "connector", (good := sockets(own / "lot", 20 * times, 0))[0].parent, "--out", results := own / "results"
        )
        (labels := own / "labels.csv").write_text("part,verdict\n" + "".join(f"{each.name},good\n" for each in good))
        (turned := own / "turned").mkdir()
        for each in good:
            cv2.imwrite(turned / each.name, cv2.flip(cv2.imread(each), -1))
        command("connector", turned, "--out", again := own / "again")
        for label, words in {
            f"`teach casting`, {7 * times} views": ["teach", "casting", "--good", wheel(own / "wheel", 7 * times, 0)],
            f"`teach connector`, {20 * times} pictures": ["teach", "connector", "--good", good[0].parent],
            f"`simulate connector`, {10 * times} parts": ["simulate", "connector", "--out", "a", "--parts", 10 * times],
            f"`simulate casting`, {7 * times} views": ["simulate", "casting", "--out", "a", "--views", 7 * times],
            f"`simulate weld`, {20 * times} frames": ["simulate", "weld", "--out", "a", "--frames", 20 * times],
            f"`evaluate`, {20 * times} parts": ["evaluate", results, "--labels", labels],
            f"`qualify`, {20 * times} parts taken twice": ["qualify", results, again, "--labels", labels],
            f"`report`, {20 * times} parts": ["report", results],
            f"`report --pdf`, {20 * times} parts": ["report", results, "--pdf"],
        }.items():
            row(label, "", shown(*command(*words)), "")


def scale(folder: Path) -> None:
    for count, jobs in ((1000, 1), (1000, 2), (10_000, 2)):
        pictures = sockets(folder / f"{count}-{jobs}", count)
        row(
            f"connector, {count:,} pictures, {jobs} core{'s' * (jobs > 1)}",
            "",
            shown(*command("connector", pictures[0].parent, "--jobs", jobs, cores=jobs)),
            "",
        )


if __name__ == "__main__":
    groups = {"weld": welds, "casting": castings, "connector": connectors, "tools": tools, "scale": scale}
    row("", "Python", "command", "station, one client")
    row(*["---"] * 4)
    for name in sys.argv[1:] or groups:
        with tempfile.TemporaryDirectory() as scratch:
            groups[name](Path(scratch))
