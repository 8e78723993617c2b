import compileall
import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings
from peers import program

import flawline
from flawline.casting.simulate.turntable import simulate
from flawline.cli import main

LOCAL = ("file:", "data:", "blob:", "http://127.0.0.1:")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_sessionstart():
    """Where Python is told to keep no bytecode, each of the tests' hundreds of processes would compile the package."""
    compileall.compile_dir(Path(flawline.__file__).parent, quiet=2)


@pytest.fixture(scope="session")
def flawed():
    """A full turn of a wheel with four voids."""
    return simulate(seed=3, voids=4, views=36)


@pytest.fixture(scope="session")
def sound():
    return simulate(seed=3, voids=0, views=8, step_deg=6)


@pytest.fixture(scope="session")
def short():
    """A few views with several voids in them."""
    return simulate(seed=5, voids=8, views=6, step_deg=6)


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Run the command in an empty folder; give its status, what it printed and the records in `out`."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        status = main([str(word) for word in words])
        printed = capfd.readouterr()
        assert "Traceback" not in printed.err
        results = tmp_path / "out" / "results.jsonl"
        lines = results.read_text(encoding="utf-8").splitlines() if results.exists() else []
        return SimpleNamespace(status=status, out=printed.out, err=printed.err, records=list(map(json.loads, lines)))

    return run


@pytest.fixture(scope="session")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


def is_excused(load):
    """A page that was sent on alone lies in a folder of that name."""
    return "ABORTED" in load.failure or "/alone/" in load.url


@pytest.fixture
def page(browser, request):
    """A page on which any script error, failed load or dialog fails the test. Offline, unless it is a station's."""
    is_served = bool({"serve", "line"} & set(request.fixturenames))
    context = browser.new_context(offline=not is_served, has_touch=is_served, viewport={"width": 1024, "height": 768})
    page, problems = context.new_page(), []
    page.on("pageerror", problems.append)
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("requestfailed", lambda load: is_served or is_excused(load) or problems.append(load.url))
    page.on("request", lambda load: load.url.startswith(LOCAL) or problems.append(load.url))
    yield page
    context.close()
    assert not problems


@pytest.fixture(scope="session")
def voids_of():
    """For each reported flaw, the simulated void that most of its sightings lie on, or None."""

    def voids_of(flaws, boxes):
        found = []
        for flaw in flaws:
            hits = [b.flaw for s in flaw.sightings for b in boxes if b.view == s.view and b.holds(s.x_px, s.y_px)]
            found.append(hits[0] if len(set(hits)) == 1 and len(hits) >= 0.7 * len(flaw.sightings) else None)
        return found

    return voids_of
