"""Time and peak memory of the casting inspection, through Python and through the command. Needs Linux.

    uv run python benchmarks/casting_speed.py

The input is simulated, so it runs anywhere. Time a view should not grow with the number of views.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
from timing import command

import flawline
from flawline.simulate.turntable import simulate

CASES = ((768, 18), (768, 72), (768, 720), (2048, 72))  # width, views


def main() -> None:
    cv2.setNumThreads(1)
    print("| views | Python, one core | command, one core | command, all cores | peak | `--method paper` |")
    print("| --- " * 6 + "|")
    for width, count in CASES:
        turn = simulate(seed=50, voids=6, views=min(count, 72), step_deg=5, size=(width, 3 * width // 4))
        views = (turn.views * 10)[:count]
        flawline.casting.inspect(views[:2])
        python = flawline.casting.inspect(views).seconds
        with tempfile.TemporaryDirectory() as scratch:
            replace(turn, views=views).save(folder := Path(scratch))
            (one, _), (every, peak) = command("casting", folder, "--jobs", "1"), command("casting", folder)
            paper, _ = command("casting", folder, "--method", "paper")
        size = f"{count} of {width}×{3 * width // 4}"
        times = f"{1000 * python / count:.0f} ms a view | {one:.1f} s | {every:.1f} s"
        print(f"| {size} | {times} | {peak:.0f} MB | {paper:.1f} s |")


if __name__ == "__main__":
    main()
