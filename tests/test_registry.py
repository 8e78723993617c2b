"""One registration gives an inspection all the rest, and the rest names no inspection."""

import json
import re
import subprocess
import sys
from pathlib import Path

import cv2
import httpx
import numpy as np
import pytest
from peers import free_port, running
from playwright.sync_api import expect
from pypdf import PdfReader

import flawline
from flawline.registry import INSPECTIONS

WITH_WASHERS = [sys.executable, Path(__file__).with_name("washer.py")]
SOURCE = Path(flawline.__file__).parent


@pytest.fixture
def washers(tmp_path):
    (folder := tmp_path / "washers").mkdir()
    for name, lengths in {"a-clean": [], "b-speck": [3], "c-stained": [9, 14, 4]}.items():
        image = np.full((120, 160), 220, np.uint8)
        for number, length in enumerate(lengths):
            image[20 + 30 * number : 23 + 30 * number, 40 : 40 + length] = 20
        cv2.imwrite(folder / f"{name}.png", image)
    return folder


def test_a_fourth_inspection_gets_its_command_a_batch_reports_and_scores(washers, tmp_path):
    def command(*words):
        return subprocess.run([*WITH_WASHERS, *words], cwd=tmp_path, capture_output=True, text=True)

    assert "Look for stains" in command("--help").stdout
    assert "--max-stain-px" in command("washer", "--help").stdout
    (tmp_path / "r.toml").write_text(command("recipe", "washer").stdout.replace("= 5", "= 8"))
    (washers / "d-empty.png").touch()
    assert command("washer", "washers", "--recipe", "r.toml", "--jobs", "2", "--out", "out").returncode == 2
    records = list(map(json.loads, (tmp_path / "out/results.jsonl").read_text().splitlines()))
    assert [each["verdict"] for each in records] == ["accept", "accept", "reject", "error"]
    assert records[2]["reasons"] == ["2 stains are past the limit of 8 px; the largest is 14 px."]
    assert all((tmp_path / "out" / each["picture"]).is_file() for each in records[2]["findings"])
    assert "Stain: 1" in (tmp_path / "out/report.html").read_text()
    assert (tmp_path / "out" / records[2]["files"]["report"]).read_text().count("data:image/jpeg") == 1 + 3

    assert command("report", "out", "--pdf").returncode == 0
    assert "A stain is 14 px long." in "".join(
        page.extract_text() for page in PdfReader(tmp_path / "out/report.pdf").pages
    )
    (tmp_path / "labels.csv").write_text("part,verdict\nb-speck,bad\nc-stained,bad\n")
    assert "bad parts accepted: 1" in command("evaluate", "out", "--labels", "labels.csv").stdout


def test_a_fourth_inspection_gets_the_station(washers, tmp_path, page):
    page.context.set_offline(False)
    words = ["serve", "washer", "--data", tmp_path / "data", "--watch", washers, "--settle-s", 0.1, "--min-free-mb", 1]
    with running([*WITH_WASHERS, *words, "--port", port := free_port()], port):
        page.goto(address := f"http://127.0.0.1:{port}")
        expect(page.locator(".finding.reject")).to_contain_text(["limit 5 px"] * 2, timeout=30_000)
        expect(page.locator("#picture .reject rect")).to_have_count(2)
        expect(page.locator("#picture .allowed rect")).to_have_count(1)
        page.goto("about:blank")
        files = {"files": ("a.png", (washers / "b-speck.png").read_bytes())}
        assert httpx.post(f"{address}/api/inspections", files=files, trust_env=False).json()["verdict"] == "accept"
        assert httpx.get(f"{address}/api/statistics", trust_env=False).json()["defects"] == {"stain": 1}


@pytest.mark.parametrize("folder", ["station", "batch", "report", "evaluate", "outputs", "core"])
def test_what_is_shared_names_no_inspection(folder):
    files = [path for path in (SOURCE / folder).rglob("*.*") if path.suffix != ".pyc"]
    named = re.compile(rf"\b({'|'.join(INSPECTIONS)})s?\b", re.IGNORECASE)
    assert files
    assert [path.name for path in files if named.search(path.read_text("utf-8"))] == []


def test_every_code_is_in_the_manual():
    manual = (Path(__file__).parents[1] / "docs/findings.md").read_text("utf-8")
    listed = {
        code
        for cell in re.findall(r"^\| (`[^|]*)\|", manual.split("## Codes")[1], re.M)
        for code in cell.split("`")[1::2]
    }
    assert listed == {code for each in INSPECTIONS.values() for code in each.record.CODES}
