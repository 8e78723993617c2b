"""Whole pictures of simulated sockets, with their truth."""

import csv
import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from flawline.arrays import Array
from flawline.connector.simulate.assembly import make_socket
from flawline.connector.simulate.camera import REACH, Camera, blemished, plane_of, render
from flawline.connector.simulate.finish import Finish
from flawline.connector.simulate.socket import FAULTS, WIRE_FAULTS, Design, Socket, Strand
from flawline.connector.tracing.beam_search import outline
from flawline.connector.tracing.curves import even_steps

Sample = tuple[Array, dict[str, Any]]
SIZES = ((400, 368), (640, 480), (768, 576))
TRIAL_PX, MIN_CONTRAST = 40.0, 0.05
FINEST_PX = 110.0  # radius at which light is traced. A larger picture is enlarged, since the lens blurs it anyway


@dataclass(frozen=True)
class _View:
    """Where the ring lies in a picture."""

    centre: complex
    radius_px: float
    squash: complex
    """A tilt makes the ring a slight ellipse."""

    def to_px(self, points: Array) -> Array:
        return np.asarray(self.centre + self.radius_px * (points + self.squash * np.conj(points)))

    def circle(self, centre: complex, radius: float) -> dict[str, float]:
        place = complex(self.to_px(np.array(centre)))
        return {"x_px": place.real, "y_px": place.imag, "radius_px": radius * self.radius_px}

    def placed(self, light: Array, size: tuple[int, int]) -> Array:
        """The square of light in a whole picture, whose rest is like its corners."""
        plane = plane_of(len(light))
        beyond = np.clip((np.abs(plane) - REACH + 0.04) * 25, 0, 1)[..., None]
        surround = (light * beyond).sum(axis=(0, 1)) / beyond.sum()
        first, right, below = self.to_px(plane[[0, 0, 1], [0, 1, 0]].astype(complex))
        steps = np.array([right - first, below - first, first])
        return np.asarray(
            cv2.warpAffine((light - surround) * (1 - beyond), np.array([steps.real, steps.imag]), size) + surround
        )


def _piece(view: _View, socket: Socket, strand: Strand) -> dict[str, Any]:
    """An unbroken stretch of wire: its centre line, its width along that, and its outline."""
    centres, radii = socket.seen(strand)
    line, halves = even_steps(view.to_px(centres), 2.0, radii * view.radius_px)
    pairs = [np.column_stack([each.real, each.imag]).round(2).tolist() for each in (line, outline(line, halves))]
    return {"skeleton_px": pairs[0], "width_px": (2 * halves).round(2).tolist(), "contour_px": pairs[1]}


def _lit_well(rng: Generator, design: Design, metals: tuple[str, str] | None) -> Finish:
    """One in which the wires show. A user would change a lamp under which they do not."""
    while True:
        finish = Finish.draw(rng)
        if metals:
            finish = replace(finish, wire_metal=metals[0], sleeve_metal=metals[1])
        if render(rng, make_socket(rng, design, []), finish, TRIAL_PX).wire_contrast() > MIN_CONTRAST:
            return finish


def sample(
    seed: int,
    wires: int,
    faults: list[str],
    design: int | None = None,
    metals: tuple[str, str] | None = None,
    break_depth: float | None = None,
    is_clean: bool = False,
) -> Sample:
    """An RGB picture and its truth. Parts of one `design` share their shape, finish and camera, and differ in pose.

    `metals` are the wires' and the sleeve's, and `break_depth` is a share of the bore's depth. A clean part
    has no harmless tarnish or shadow.
    """
    rng = np.random.default_rng([seed, 1, 1])  # apart from the nets' training scenes
    same = np.random.default_rng([seed, 2, 1] if design is None else [design, 2, 2])
    shape = Design.draw(same, wires)
    finish = _lit_well(same, shape, metals)
    camera = Camera.draw(same, finish.is_flat)
    size, radius_share = SIZES[same.integers(len(SIZES))], same.uniform(0.27, 0.35)
    socket = make_socket(rng, shape, faults, break_depth)
    centre = complex(*(np.array(size) / 2 + rng.uniform(-0.07, 0.07, 2) * size[1]))
    view = _View(centre, size[1] * radius_share * rng.normal(1, 0.02), complex(*rng.normal(0, 0.004, 2)))
    traced = render(rng, socket, finish, min(view.radius_px, FINEST_PX))
    light = traced.rgb.astype(np.float32) if is_clean else blemished(rng, traced, socket)
    truth = {
        "class": "defective" if faults else "sound",
        "defects": sorted({FAULTS[fault] for fault in faults}),
        "notes": faults,
        "ring": view.circle(0j, 1.0),
        "mouth": view.circle(0j, shape.mouth),
        "floor": view.circle(*socket.floor),
        "is_grooved": shape.is_grooved,
        "twist_deg": math.degrees(shape.twist),
        "wire_diameter_radii": 2 * shape.wire_radius,
        "clear_bore_radii": shape.clear_bore,
        "wires": [
            {"state": wire.state, "fault": wire.fault, "pieces": [_piece(view, socket, each) for each in wire.pieces]}
            for wire in socket.wires
        ],
    }
    return camera.develop(rng, view.placed(light, size), camera.white(light), view.radius_px), truth


def lot(
    count: int,
    wires: int,
    seed: int,
    defective: float,
    design: int | None = None,
    kinds: Sequence[str] = (*WIRE_FAULTS,),
) -> Iterable[Sample]:
    rng = np.random.default_rng(seed)
    for _ in range(count):
        faults = [str(rng.choice(kinds))] if rng.random() < defective else []
        yield sample(int(rng.integers(2**31)), wires, faults, design)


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
            [("part", "defects"), *((name, " ".join(t["defects"]) or "none") for name, t in truths.items())]
        )
    return [folder / "images" / name for name in truths]
