"""Whole pictures of simulated sockets, with their truth."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.connector.simulate.socket import FAULTS, View, Wire, make_socket, render

Sample = tuple[Array, dict[str, Any]]


def _circle(view: View, centre: complex, radius: float) -> dict[str, float]:
    (place,) = view.to_px(np.array([centre])).tolist()
    return {"x_px": place.real, "y_px": place.imag, "radius_px": radius * view.radius_px}


def _pieces(view: View, wire: Wire) -> list[dict[str, Any]]:
    """Each unbroken stretch, outermost first: its centre line, its width along that, and its outline."""
    pieces = []
    ends = np.flatnonzero(np.diff(wire.present, prepend=False, append=False))
    for first, last in ends.reshape(-1, 2):
        line = view.to_px(wire.centres[first:last])
        only = Wire(
            wire.centres, wire.radii, wire.depths, np.isin(np.arange(len(wire.present)), range(first, last)), ""
        )
        outlines, _ = cv2.findContours(
            (view.splat(only)[0] > 0.5).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )
        if outlines and len(line) > 1:
            piece = {
                "skeleton_px": np.column_stack([line.real, line.imag]).round(2).tolist(),
                "width_px": (2 * view.radius_px * wire.radii[first:last]).round(2).tolist(),
                "contour_px": max(outlines, key=len).reshape(-1, 2).tolist(),
            }
            pieces.append(piece)
    return pieces


def sample(seed: int, wires: int, faults: list[str], design: int | None = None, odd_look: bool = False) -> Sample:
    """An RGB picture and its truth. Parts of one `design` share their shape and metal, and differ in pose.

    With `odd_look` the wires are darker than the wall, thinner and more curved.
    """
    rng = np.random.default_rng([seed, 1, 1])  # apart from the net's training scenes
    same = None if design is None else np.random.default_rng([design, 2, 2])
    socket = make_socket(rng, wires, faults, odd_look, same)
    size = ((400, 368), (640, 480), (768, 576))[rng.integers(3)]
    centre = complex(*(np.array(size) / 2 + rng.uniform(-0.09, 0.09, 2) * size[1]))
    view = View(size, centre, size[1] * rng.uniform(0.27, 0.38), complex(*rng.normal(0, 0.005, 2)))
    image, _ = render(rng, socket, view, odd_look, same)
    truth = {
        "class": "defective" if faults else "sound",
        "defects": sorted({FAULTS[fault] for fault in faults}),
        "notes": faults,
        "ring": _circle(view, 0j, 1.0),
        "mouth": _circle(view, 0j, socket.mouth),
        "floor": _circle(view, *socket.floor),
        "wires": [{"state": wire.state, "pieces": _pieces(view, wire)} for wire in socket.wires],
    }
    return image, truth


def lot(
    count: int, wires: int, seed: int, defective: float, design: int | None = None, odd_share: float = 0.0
) -> Iterable[Sample]:
    rng = np.random.default_rng(seed)
    for _ in range(count):
        faults = [str(rng.choice(list(FAULTS)))] if rng.random() < defective else []
        yield sample(int(rng.integers(2**31)), wires, faults, design, rng.random() < odd_share)


def save(folder: Path, samples: Iterable[Sample]) -> list[Path]:
    """Write images/, truth.json and labels.csv, and give the pictures' paths."""
    (folder / "images").mkdir(parents=True)
    truths = {}
    for number, (image, truth) in enumerate(samples, 1):
        truths[name := f"socket_{number:04d}.jpg"] = truth
        (folder / "images" / name).write_bytes(cv2.imencode(".jpg", image[..., ::-1])[1].tobytes())
    (folder / "truth.json").write_text(json.dumps(truths), encoding="utf-8")
    with (folder / "labels.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [("part", "defects"), *((name, " ".join(t["defects"])) for name, t in truths.items())]
        )
    return [folder / "images" / name for name in truths]
