import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from dicoms import save_dicom
from peers import FLAWLINE, running, until
from pypdf import PdfReader

from flawline.connector.simulate import lots

PARTS = 150


@pytest.fixture(scope="module")
def lot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lot")
    pictures = lots.save(folder, lots.lot(4, 5, seed=1, defective=0.5, design=3))
    for number in range(4, PARTS):
        (folder / "images" / str(number)).mkdir()
        shutil.copy(pictures[number % 4], folder / "images" / str(number) / "same name.jpg")
    return folder / "images"


def stored(out):
    """Without what depends on when it ran."""
    lines = (out / "results.jsonl").read_text().split("\n")[:-1] if (out / "results.jsonl").exists() else []
    return [json.loads(line) | {"seconds": 0, "inspected_at": 0} for line in lines]


@pytest.fixture(scope="module")
def expected(lot, tmp_path_factory):
    subprocess.run([*FLAWLINE, "connector", lot, "--jobs", "1", "--out", out := tmp_path_factory.mktemp("one")])
    assert len(stored(out)) == PARTS
    return stored(out)


def assert_whole(out, expected):
    assert stored(out) == expected
    assert len((out / "results.csv").read_text().splitlines()) == PARTS + 1
    assert len(list((out / "parts").iterdir())) == len(list(out.glob("parts/*/report.html"))) == PARTS


def test_a_killed_run_resumes_with_each_part_once_and_only_with_its_own_recipe(run, lot, expected, tmp_path):
    words, out = ["connector", lot, "--out", "out", "--jobs", 2], tmp_path / "out"
    with running([*FLAWLINE, *words], stdout=subprocess.DEVNULL) as process:
        until(lambda: stored(out))
        (parent := psutil.Process(process.pid)).suspend()
        assert (
            "in use" in subprocess.run([*FLAWLINE, *map(str, words), "--resume"], capture_output=True, text=True).stderr
        )
        workers = parent.children()
    until(lambda: all(not each.is_running() or each.status() == "zombie" for each in workers))
    assert len(stored(out)) < PARTS
    with (out / "results.jsonl").open("a") as file:
        file.write('{"format": 1, "inspec')
    changed = subprocess.run([*FLAWLINE, *map(str, words), "--resume", "--wires", "6"], capture_output=True, text=True)
    assert "another recipe" in changed.stderr
    assert run(*words, "--resume").status == 1
    assert_whole(out, expected)
    assert run(*words, "--resume").status == 1
    assert_whole(out, expected)


def test_a_full_disk_stops_the_run_and_loses_nothing(run, lot, expected, tmp_path):
    resource = pytest.importorskip("resource")
    full = subprocess.run(
        [*FLAWLINE, "connector", lot, "--out", "out"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400_000,) * 2),
    )
    assert (full.returncode, "cannot be written" in full.stderr, "Traceback" in full.stderr) == (2, True, False)
    assert 0 < len(stored(tmp_path / "out")) < PARTS
    run("connector", lot, "--out", "out", "--resume")
    assert_whole(tmp_path / "out", expected)


@pytest.mark.parametrize(("blow", "word"), [("kill", "died"), ("suspend", "no progress")])
def test_a_lost_worker_costs_one_part_which_is_tried_again(run, lot, expected, tmp_path, blow, word):
    words = ["connector", lot, "--out", tmp_path, "--jobs", 2, "--stall-s", 3]
    with running([*FLAWLINE, *words], stdout=subprocess.DEVNULL) as process:
        until(lambda: len(stored(tmp_path)) > 20)
        getattr(max(psutil.Process(process.pid).children(), key=lambda each: each.memory_info().rss), blow)()
        assert process.wait(100) == 2
    (odd,) = [record for record, same in zip(stored(tmp_path), expected, strict=True) if record != same]
    assert (odd["verdict"], word in odd["reasons"][0]) == ("error", True)
    assert run(*words, "--resume").status == 1
    assert [each["location"] for each in stored(tmp_path)[PARTS:]] == [odd["location"]]


def test_resuming_goes_by_content_and_not_by_time(run, lot, expected, tmp_path):
    good, bad = (
        Path(next(each["location"] for each in expected if each["verdict"] == v)) for v in ("accept", "reject")
    )
    (tmp_path / "in").mkdir()
    for name in "ab":
        shutil.copy(good, tmp_path / f"in/{name}.jpg")
    assert run("connector", "in", "--out", "out").status == 0
    (tmp_path / "in/a.jpg").touch()
    shutil.copy2(bad, tmp_path / "in/b.jpg")  # with its old time
    for _ in range(2):
        assert "1 accept, 1 reject" in run("connector", "in", "--out", "out", "--resume").out
    assert [each["part"] for each in stored(tmp_path / "out")] == ["a", "b", "b"]


def test_a_cluster_that_loses_a_worker_gives_the_same_records(lot, expected, tmp_path):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **options) as cluster:
        words = [*FLAWLINE, "connector", lot, "--out", tmp_path, "--scheduler", cluster.scheduler_address]
        with running(words, stdout=subprocess.DEVNULL) as process:
            until(lambda: stored(tmp_path))
            psutil.Process(cluster.workers[0].pid).kill()
            assert process.wait(100) == 1
    assert_whole(tmp_path, expected)


@pytest.mark.skipif(sys.platform == "win32", reason="no such file name")
def test_the_report_is_rebuilt_and_archived_with_names_and_tags_as_text(run, short, tmp_path):
    name, tag = '=1+1 <img src=x> #panic("x")', "<b>$x$ #read(1) Öl"
    save_dicom(tmp_path / f"{name}.dcm", np.array(short.views), PatientID=tag, KVP=120)
    run("casting", f"{name}.dcm", "--out", "out")
    page = (tmp_path / "out/report.html").read_text()
    assert "<img src=x>" not in page
    assert "&lt;b&gt;$x$" in page
    assert "'=1+1" in (tmp_path / "out/results.csv").read_text()
    (tmp_path / "out/report.html").unlink()
    assert run("report", "out", "--pdf").status == 0
    assert (tmp_path / "out/report.html").read_text() == page
    pages = PdfReader(tmp_path / "out/report.pdf").pages
    text = " ".join(" ".join(each.extract_text() for each in pages).split())
    assert all(words in text for words in (name, tag, "REJECT", "Technique", "120", "reject_score", "Signature"))
    assert pages[0].images
    assert "report-2.pdf" in run("report", "out", "--pdf").out
