"""Time and peak memory of the weld inspection, live and through the command, on simulated video.

    uv run python benchmarks/weld_speed.py

The longest case is an hour of video; its memory should be that of the shorter ones.
"""

import tempfile
import time
from pathlib import Path

import av
import cv2
import numpy as np
from timing import command

import flawline
from flawline.simulate.laser import Head
from flawline.simulate.weld import RATE, Run

CASES = (((640, 480), (80, 6000, 72_000)), ((1920, 1080), (80, 1200)))


def live_ms(run: Run, frames: list[np.ndarray], **settings: object) -> np.ndarray:
    times = []
    for _ in range(3):
        tracker, times = flawline.weld.Tracker(run.head.rig, **settings), []
        for index, frame in enumerate(frames):
            start = time.perf_counter()
            tracker.update(frame, index / RATE)
            times.append(1000 * (time.perf_counter() - start))
    return np.array(times)


def repeat(clip: Path, target: Path, times: int) -> None:
    with av.open(target, "w") as out:
        stream = None
        for turn in range(times):
            with av.open(clip) as video:
                source = video.streams.video[0]
                stream = stream or out.add_stream_from_template(source)
                for packet in filter(lambda packet: packet.size, video.demux(source)):
                    packet.pts, packet.dts = packet.pts + turn * source.duration, packet.dts + turn * source.duration
                    packet.stream = stream
                    out.mux(packet)


def main() -> None:
    cv2.setNumThreads(1)
    for size, lengths in CASES:
        run = Run(Head(size), seed=7, junction="+", sun=True)
        frames = list(run.images())
        default, paper = live_ms(run, frames), live_ms(run, frames, method="paper")
        print(f"{size}: Tracker.update {np.median(default):.2f} ms, {default[0]:.1f} ms on the first frame", end="")
        print(f"; method paper {np.median(paper):.1f} ms")
        with tempfile.TemporaryDirectory() as scratch:
            clip = run.save(Path(scratch))
            for length in lengths:
                repeat(clip, long := Path(scratch, "long.mp4"), length // run.frames)
                seconds, peak = command("weld", long, "--rig", clip.with_name("rig.toml"))
                print(f"  the command on {length} frames: {seconds:.1f} s, {peak:.0f} MB")


if __name__ == "__main__":
    main()
