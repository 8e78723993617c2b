"""Verdicts, outlines, depths and gauges on simulated sockets of 4 to 8 wires.

    uv run python benchmarks/connector_simulated.py [TABLE...]

wires   1,000 parts, each of its own design and finish. Half have one of the five faults of a wire.
metals  The same, 300 parts, in the pairs of metals that the nets were not trained on.
faults  Each other fault, 30 times.
depths  Wires that end at set depths, 40 at each.
taught  Six types, each taught on 12 good parts, and tried on 12 more and on every fault.
paper   50 parts by the paper's method.

Skeleton error is in true wire widths, and a wire without a match counts 2 and an overlap of 0. Both are taken between
the mouth and the floor.
"""

import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

import flawline
from flawline.cli import main
from flawline.connector.simulate.lots import sample, save
from flawline.connector.simulate.socket import FAULTS, WIRE_FAULTS
from flawline.connector.teach.scenes import LEFT_OUT
from flawline.connector.tracing.curves import even_steps

FIRST_SEED = 500_000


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


def outlines(record, truth: dict, shape: tuple, figures: dict) -> None:
    true = [(each["pieces"][:1], each["pieces"]) for each in truth["wires"]]  # a gap may be bridged, or not
    errors = [[min(skeleton_error(w.skeleton_px, way, truth) for way in ways) for ways in true] for w in record.wires]
    for i, j in zip(*linear_sum_assignment(np.reshape(errors, (len(record.wires), len(true)))), strict=True):
        figures["skeleton error"].append(errors[i][j])
        figures["overlap"].append(max(overlap(record.wires[i].contour_px, way, truth, shape) for way in true[j]))
    figures["skeleton error"] += [2.0] * abs(len(true) - len(record.wires))
    figures["overlap"] += [0.0] * abs(len(true) - len(record.wires))


def gauges(record, truth: dict, figures: dict) -> None:
    figures["coverage"].append(record.coverage.share)
    if (found := record.gauges).clear_bore_mm is not None:
        figures["twist error, deg"].append(abs(found.twist_deg - truth["twist_deg"]))
        figures["clear bore error, radii"].append(abs(found.clear_bore_mm - truth["clear_bore_radii"]))
        figures["diameter error, share"] += list(
            np.abs(np.array(found.wire_diameters_mm) / truth["wire_diameter_radii"] - 1)
        )
        figures["roundness, radii"].append(found.roundness_mm)


def one_part(task: tuple[int, bool, dict]) -> dict[str, list[float]]:
    number, is_left_out, settings = task
    wires, faults, figures = 4 + number // 10 % 5, [[*WIRE_FAULTS][number // 2 % 5]] * (number % 2), defaultdict(list)
    image, truth = sample(
        FIRST_SEED + number, wires, faults, metals=sorted(LEFT_OUT)[number % 3] if is_left_out else None
    )
    record = flawline.connector.inspect(image, wires=wires, ring_mm=2, **settings)
    figures["reviews"].append(record.verdict == "review")
    if faults:
        figures["escapes"].append(record.verdict == "accept")
        figures["defect named"].append(sorted(record.defects) == truth["defects"])
    else:
        figures["false rejects"].append(record.verdict == "reject")
        gauges(record, truth, figures)
    outlines(record, truth, image.shape[:2], figures)
    return figures


def one_fault(task: tuple[int, str, float | None]) -> tuple[str, bool]:
    """The verdict, and whether every wire was said to have been followed past the break."""
    number, fault, depth = task
    record = flawline.connector.inspect(sample(FIRST_SEED + number, 5, [fault], break_depth=depth)[0])
    return record.verdict.value, record.verdict == "accept" and min(w.coverage for w in record.wires) > (depth or 1)


def one_type(design: int) -> list[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(StringIO()):
        save(good := Path(scratch), (sample(FIRST_SEED + seed, 5, [], design) for seed in range(12)))
        assert main(["teach", "connector", "--good", str(good), "--out", f"{good}/type.toml", "--jobs", "1"]) == 0
        tried = []
        for seed, fault in enumerate([None] * 12 + list(FAULTS), FIRST_SEED + 100 * design):
            image, _ = sample(seed, 5, [fault] if fault else [], design)
            tried.append(
                ("bad" if fault else "good", flawline.connector.inspect(image, recipe=good / "type.toml").verdict.value)
            )
        return tried


def parts(pool: ProcessPoolExecutor, name: str, count: int, is_left_out: bool = False, **settings: object) -> None:
    pooled = defaultdict(list)
    for figures in pool.map(one_part, [(number, is_left_out, settings) for number in range(count)], chunksize=5):
        for key, values in figures.items():
            pooled[key] += values
    print(
        f"{name}, {count} parts:", ", ".join(f"{key} {np.mean(pooled[key]):.3f}" for key in sorted(pooled)), flush=True
    )


def faults(pool: ProcessPoolExecutor, fault: str, count: int, depth: float | None = None) -> None:
    verdicts, claims = zip(*pool.map(one_fault, [(number, fault, depth) for number in range(count)]), strict=True)
    where = f" at {depth:.0%} of the depth, {sum(claims)} accepted within the depth followed" if depth else ""
    print(f"{fault}{where}:", dict(Counter(verdicts)), flush=True)


if __name__ == "__main__":
    tables = sys.argv[1:] or ["wires", "metals", "faults", "depths", "taught", "paper"]
    with ProcessPoolExecutor(initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        if "wires" in tables:
            parts(pool, "default", 1000)
        if "metals" in tables:
            parts(pool, "metals left out", 300, is_left_out=True)
        for fault in [each for each in FAULTS if FAULTS[each] not in WIRE_FAULTS.values()] * ("faults" in tables):
            faults(pool, fault, 30)
        for depth in (0.2, 0.36, 0.5, 0.7) * ("depths" in tables):
            faults(pool, "stub", 40, depth)
        if "taught" in tables:
            print("taught:", dict(Counter(each for tried in pool.map(one_type, range(11, 17)) for each in tried)))
        if "paper" in tables:
            parts(pool, "paper", 50, method="paper")
            parts(pool, "paper, without the Brownian stage", 50, method="paper", without_brownian=True)
