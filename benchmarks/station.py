"""The station's overhead, its records through ten kills, its memory, and its search among 100,000 records.

uv run python benchmarks/station.py [PARTS]
"""

import itertools
import sqlite3
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import cv2
import httpx
from timing import free_port, memory_mb, seconds, station

import flawline
from flawline.connector.simulate import lots

PARTS, CLIENTS, KILLS = int(sys.argv[1]) if sys.argv[1:] else 5000, 8, 10


def overhead(pictures: list[Path], data: Path) -> None:
    with station("connector", "--data", data) as (client, process):
        times, memory = [], []
        for number, path in enumerate(pictures * 50):
            files = {"files": (path.name, path.read_bytes())}
            served = seconds(lambda files=files: client.post("/inspections", files=files).raise_for_status())
            times.append((served, seconds(lambda path=path: flawline.connector.inspect(path))))
            memory += [memory_mb(process)] * (number in (199, 999))
    served, python = (1000 * median(each) for each in zip(*times, strict=True))
    print(f"A verdict takes {served:.1f} ms over HTTP and {python:.1f} ms in Python.")
    print("Memory after 200 and 1,000 parts: {:.0f} and {:.0f} MB.".format(*memory))


def kills(pictures: list[Path], data: Path) -> None:
    answered, port, numbers = {}, free_port(), itertools.count()

    def send() -> None:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}/api", timeout=60, trust_env=False) as client:
            while len(answered) < PARTS:
                picture = pictures[(number := next(numbers)) % len(pictures)].read_bytes()
                with suppress(httpx.TransportError):
                    answer = client.post("/inspections", files={"files": ("a.jpg", picture)}, data={"serial": number})
                    answered[answer.raise_for_status().json()["id"], number] = hash(answer.content)
                    continue
                time.sleep(0.2)

    clients = [threading.Thread(target=send) for _ in range(CLIENTS)]
    for life in range(KILLS + 1):
        with station("connector", "--data", data, port=port) as (client, _):
            for each in clients if not life else ():
                each.start()
            while len(answered) < PARTS * (life + 1) // (KILLS + 1):
                time.sleep(0.02)
            if life == KILLS:
                for each in clients:
                    each.join()
                lost = sum(hash(client.get(f"/inspections/{id}").content) != was for (id, _), was in answered.items())
                print(f"{len(answered):,} answered through {KILLS} kills, {lost} lost.")


def search(data: Path) -> None:
    """Only the table that is searched is filled, with copies."""
    with sqlite3.connect(data / "station.db") as db:
        columns = "at, inspection, part, serial, lot, recipe_name, verdict, reason, defects, measures, folded"
        while (short := 100_000 - db.execute("SELECT count(*) FROM parts").fetchone()[0]) > 0:
            db.execute(f"INSERT INTO parts ({columns}) SELECT {columns} FROM parts LIMIT ?", (short,))
    with station("connector", "--data", data) as (client, _):
        queries = ("text=nowhere", "serial=none", "verdict=error", "until=2001-01-01", "waiting=true")
        slowest = max(seconds(lambda q=q: client.get(f"/inspections?{q}").raise_for_status()) for q in queries)
        trends = seconds(lambda: client.get("/statistics").raise_for_status())
    print(f"Among 100,000 records a search takes up to {1000 * slowest:.0f} ms, the trends {1000 * trends:.0f} ms.")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        pictures = lots.save(folder := Path(scratch), lots.lot(20, 5, seed=50, defective=0.3))
        overhead(pictures, folder / "data")
        kills(pictures, folder / "data")
        search(folder / "data")
