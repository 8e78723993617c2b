"""Verdicts and outlines on simulated sockets of 4 to 8 wires that the net was not trained on.

    uv run python benchmarks/connector_simulated.py [PARTS] [PARTS_FOR_THE_PAPERS_METHOD]

Half are defective, and one in eight has dark, thin, curved wires. Skeleton error is in true wire widths, and a wire
without a match counts 2 and an overlap of 0. Both are taken between the mouth and the floor.
"""

import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

import flawline
from flawline.connector.simulate.lots import lot
from flawline.connector.tracing.curves import even_steps

METHODS = {
    "default": {},
    "paper": {"method": "paper"},
    "paper, without the Brownian stage": {"method": "paper", "without_brownian": True},
}


def on_wall(points: np.ndarray, truth: dict) -> np.ndarray:
    mouth, floor = (
        np.abs(points - complex(c["x_px"], c["y_px"])) < c["radius_px"] for c in (truth["mouth"], truth["floor"])
    )
    return mouth & ~floor


def skeleton_error(found: list, pieces: list[dict], truth: dict) -> float:
    line = np.concatenate([piece["skeleton_px"] for piece in pieces]) @ [1, 1j]
    line, widths = even_steps(line, 1.0, np.concatenate([piece["width_px"] for piece in pieces]))
    (found,) = even_steps(np.array(found) @ [1, 1j], 1.0)
    apart = np.abs(found[:, None] - line)
    there, back = (
        (apart.min(1) / widths[apart.argmin(1)])[on_wall(found, truth)],
        (apart.min(0) / widths)[on_wall(line, truth)],
    )
    return min((there.mean() + back.mean()) / 2, 2.0) if there.size and back.size else 2.0


def overlap(found: list, pieces: list[dict], truth: dict, shape: tuple) -> float:
    masks = np.zeros((2, *shape), np.uint8)
    for mask, polygon in [(masks[0], found), *((masks[1], piece["contour_px"]) for piece in pieces)]:
        cv2.fillPoly(mask, [np.rint(polygon).astype(np.int32)], 1)
    y, x = np.nonzero(masks.any(axis=0))
    return float(masks[:, y, x].all(axis=0)[on_wall(x + 1j * y, truth)].mean())


def score(task: tuple[int, int, dict]) -> dict[str, list[float]]:
    cv2.setNumThreads(1)
    wires, count, settings = task
    figures = defaultdict(list)
    for image, truth in lot(count, wires, seed=wires, defective=0.5, odd_share=0.125):
        record = flawline.connector.inspect(image, wires=wires, **settings)
        figures["reviews"].append(record.verdict == "review")
        if truth["defects"]:
            figures["escapes"].append(record.verdict == "accept")
            figures["defect named"].append(sorted(record.defects) == truth["defects"])
        else:
            figures["false rejects"].append(record.verdict == "reject")
        # A wire with a gap may be given as its outer piece, or whole.
        true = [(each["pieces"][:1], each["pieces"]) for each in truth["wires"]]
        errors = [
            [min(skeleton_error(w.skeleton_px, way, truth) for way in ways) for ways in true] for w in record.wires
        ]
        for i, j in zip(*linear_sum_assignment(np.reshape(errors, (len(record.wires), len(true)))), strict=True):
            figures["skeleton error"].append(errors[i][j])
            figures["overlap"].append(
                max(overlap(record.wires[i].contour_px, way, truth, image.shape[:2]) for way in true[j])
            )
        figures["skeleton error"] += [2.0] * abs(len(true) - len(record.wires))
        figures["overlap"] += [0.0] * abs(len(true) - len(record.wires))
    return figures


if __name__ == "__main__":
    parts, fewer = [*map(int, sys.argv[1:]), *(1000, 100)[len(sys.argv) - 1 :]]
    with ProcessPoolExecutor() as pool:
        for name, settings in METHODS.items():
            if count := fewer if settings else parts:
                lots = list(pool.map(score, [(wires, count // 5, settings) for wires in range(4, 9)]))
                means = {key: np.mean([value for each in lots for value in each[key]]) for key in sorted(lots[0])}
                print(f"{name}, {count} parts:", ", ".join(f"{key} {value:.3f}" for key, value in means.items()))
