"""Time and peak memory of the connector inspection, through Python and through the command, on simulated sockets.

uv run python benchmarks/connector_speed.py
"""

import tempfile
import time
from pathlib import Path

import cv2
from timing import command

import flawline
from flawline.simulate import lots

if __name__ == "__main__":
    cv2.setNumThreads(1)
    samples = list(lots.lot(20, 5, seed=3, defective=0.3))
    for width in (768, 2560):
        images = [cv2.resize(image, (width, width * len(image) // image.shape[1])) for image, _ in samples]
        for method, some in (("default", images), ("paper", images[:3])):
            flawline.connector.inspect(some[0], method=method)
            start = time.perf_counter()
            for image in some:
                flawline.connector.inspect(image, method=method)
            print(f"{width} px wide, method {method}: {1000 * (time.perf_counter() - start) / len(some):.1f} ms")
    for count in (1, 500):
        with tempfile.TemporaryDirectory() as scratch:
            lots.save(Path(scratch), (samples * 25)[:count])
            print("the command on {} pictures: {:.1f} s, {:.0f} MB".format(count, *command("connector", scratch)))
