"""Distance from the picture alone, on simulated H.264 video of 180 mm of weld, with a rig that has no mount.

uv run python benchmarks/weld_travel.py [SEEDS]
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cv2
import numpy as np

import flawline
from flawline.weld.simulate.footage import STEP_MM, run_along
from flawline.weld.simulate.seam import Branch, Seam

FRAMES, FIRST_SEED = 121, 100
KINDS = {
    "butt, indoors": (Seam(), {}),
    "butt with a crossing, in sun": (Seam(branch=Branch(90, crosses=True)), {"sun": True}),
    "butt, a single green line, in sun": (Seam(), {"sun": True, "cross": False, "colour": "green"}),
    "along a pipe of 100 mm radius": (Seam(radius_mm=100), {}),
    "lap, a single line": (Seam("lap", height_mm=0.5), {}),
    "fillet, a single line": (Seam("fillet", height_mm=0.5), {}),
}


def error_percent(kind: str, seed: int) -> float:
    cv2.setNumThreads(1)
    seam, look = KINDS[kind]
    run = run_along(seam, seed, FRAMES, **look)
    with tempfile.TemporaryDirectory() as folder:
        record = flawline.weld.inspect(run.save(Path(folder)), rig=run.head.rig, joint=seam.joint, measure_travel=True)
    return 100 * ((record.length_mm or np.nan) / (STEP_MM * (FRAMES - 1)) - 1)


if __name__ == "__main__":
    seeds = range(FIRST_SEED, FIRST_SEED + int((sys.argv[1:] or [4])[0]))
    with ProcessPoolExecutor() as pool:
        for kind in KINDS:
            errors = list(pool.map(error_percent, [kind] * len(seeds), seeds))
            print(f"{kind}: {min(errors):+.1f}% to {max(errors):+.1f}%", flush=True)
