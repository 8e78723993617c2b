"""The closed loop, on a simulated crawler: 30 mm/s, 20 frames a second, sun, slip, 150 ms of delay.

    uv run python benchmarks/weld_steering.py [RUNS] [WIDTH_PX]

Each run is 1 m long, starts 15 mm and 10° off, and turns at a junction. It counts as settled after 200 mm.
"""

import sys
from concurrent.futures import ProcessPoolExecutor

import cv2
import numpy as np

from flawline.arrays import arc_lengths
from flawline.weld.simulate.crawler import PROBE_MM, Crawler, far_off, steer
from flawline.weld.simulate.laser import Head
from flawline.weld.simulate.site import make_course

LENGTH_MM, SETTLED_MM = 1000, 200
RUNS, WIDTH_PX = [*map(int, sys.argv[1:]), *(20, 640)[len(sys.argv) - 1 :]]


def run(seed: int) -> tuple[float, float, bool]:
    cv2.setNumThreads(1)
    journey = steer(
        Crawler(make_course(seed, LENGTH_MM), Head((WIDTH_PX, WIDTH_PX * 3 // 4)), far_off(seed), seed), LENGTH_MM
    )
    gone = arc_lengths(journey.places)
    errors = journey.errors_mm[gone >= min(SETTLED_MM, gone[-1])]
    rms, worst = float(np.sqrt(np.mean(errors**2))), float(errors.max())
    turned, reason = any(each.state == "turning" for each in journey.messages), journey.messages[-1].reason
    print(f"run {seed}: {gone[-1]:.0f} mm, RMS {rms:.2f} mm, worst {worst:.2f} mm. {reason or ''}", flush=True)
    return rms, worst, turned and reason is None


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        rms, worst, finished = np.transpose(list(pool.map(run, range(RUNS))))
    print(f"{finished.sum():.0f} of {RUNS} turned and finished. RMS {np.sqrt(np.mean(rms**2)):.2f} mm,", end=" ")
    print(f"in the worst run {rms.max():.2f}; at most {worst.max():.2f} mm off, of the probe's {PROBE_MM}.")
