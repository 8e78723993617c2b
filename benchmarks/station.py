"""The station's overhead, its records through ten kills, its memory, and its search among up to a million records.

uv run python benchmarks/station.py [PARTS]
"""

import itertools
import sys
import tempfile
import threading
import time
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path
from statistics import median

import cv2
import httpx
from timing import free_port, memory_mb, seconds, station

import flawline
from flawline.connector.simulate import lots
from flawline.station.store.connection import Database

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
                    answer = client.post("/inspections", files={"files": ("a.jpg", picture)}, data={"lot": number})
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


def search(data: Path, count: int) -> None:
    """Only the tables that are searched are filled, with copies: 2,000 parts a day, and 500 to a lot."""
    with Database(data).link as db:
        (last,) = db.execute("SELECT max(id) FROM parts").fetchone()
        db.execute(
            """WITH RECURSIVE numbers(n) AS (SELECT ? + 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)
            INSERT INTO parts
                (at, inspection, part, serial, lot, recipe_name, verdict, reason, defects, measures, folded)
            SELECT date('now', (n / 2000) || ' days'), inspection, part, 's' || n, n / 500, recipe_name,
                replace(verdict, 'review', 'accept'), reason, defects, measures, 's' || n
            FROM numbers CROSS JOIN parts ON id = n % 20 + 1""",
            (last, count),
        )
        db.execute("INSERT INTO snippets (rowid, text) SELECT id, snippets_of(folded) FROM parts WHERE id > ?", (last,))
    with station("connector", "--data", data) as (client, _):

        def slowest(*paths: str) -> float:
            return 1000 * max(
                min(seconds(lambda p=p: client.get(p).raise_for_status()) for _ in range(5)) for p in paths
            )

        month = f"since={date.today() + timedelta(10)}&until={date.today() + timedelta(40)}"
        queries = (
            "text=nowhere",
            "text=z",
            "text=s54321",
            "serial=none",
            "lot=30",
            "verdict=error",
            "waiting=true",
            month,
        )
        searching = slowest(*(f"/inspections?{each}" for each in queries), "/inspections?until=2001-01-01", "/state")
        trends = slowest("/statistics", f"/statistics?{month}", "/statistics?lot=30")
    print(f"Among {count:,} records a search takes up to {searching:.0f} ms, the trends {trends:.0f} ms.")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        pictures = lots.save(folder := Path(scratch), lots.lot(20, 5, seed=50, defective=0.3))
        overhead(pictures, folder / "data")
        kills(pictures, folder / "data")
        for count in (100_000, 1_000_000):
            search(folder / "data", count)
