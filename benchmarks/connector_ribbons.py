"""The tracer on real ribbons: the widest vessels of retinal photographs.

    uv run python benchmarks/connector_ribbons.py FOLDER    # images/EYE.jpg and masks/EYE_1.png

The mask gives only the starts, and their direction. The evidence is a ridge filter's, not the wire net's, which
knows only sockets. The tracer runs both ways until it stops by itself.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from flawline.connector.locating.circle import look_up
from flawline.connector.tracing.beam_search import trace

STARTS, STEP_PX = 4, 4.0


def dark_ridges(image: np.ndarray) -> np.ndarray:
    light, best = np.log(image[..., 1].astype(np.float32) + 10), 0
    for sigma in (3, 4.5, 6):
        smooth = cv2.GaussianBlur(light, (0, 0), sigma)
        xx, yy, xy = (cv2.Sobel(smooth, -1, *order) for order in ((2, 0), (0, 2), (1, 1)))
        best = np.maximum(best, sigma**2 * (xx + yy + np.hypot(xx - yy, 2 * xy)))
    best *= cv2.erode((image[..., 0] > 20).astype(np.uint8), np.ones((41, 41), np.uint8))
    return np.clip(best / np.percentile(best, 99), 0, 1).astype(np.float32)


if __name__ == "__main__":
    inside = []
    for path in sorted(Path(sys.argv[1]).glob("images/*.jpg")):
        evidence = dark_ridges(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))
        mask = cv2.imread(str(path.parents[1] / "masks" / f"{path.stem}_1.png"), 0)
        depth = cv2.distanceTransform(mask, cv2.DIST_L2, 5)
        for _ in range(STARTS):
            start = complex(*cv2.minMaxLoc(depth)[3])
            ways = np.exp(1j * np.linspace(0, np.pi, 36, endpoint=False))
            way = ways[look_up(depth, start + np.outer(ways, np.arange(-20, 21))).sum(axis=1).argmax()]
            for sign in (1, -1):
                found, _ = trace(evidence, start, sign * STEP_PX * way, 150, 0.65, 1.0, 0j, 0.0)
                inside.append(look_up(mask, found) > 127)
            cv2.circle(depth, (int(start.real), int(start.imag)), 60, 0, -1)
    length = STEP_PX * np.mean([len(each) for each in inside])
    print(f"{len(inside)} traces of {length:.0f} px on average; {np.concatenate(inside).mean():.1%} inside the mask")
