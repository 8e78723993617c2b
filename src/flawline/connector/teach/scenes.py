"""The rendered sockets that both nets are trained on, and the many pictures that are made of each."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from flawline.arrays import Array
from flawline.connector.comparison.unwrapped import points_of, unwrap
from flawline.connector.locating.circle import Circle
from flawline.connector.locating.pose import Pose
from flawline.connector.simulate.assembly import make_socket
from flawline.connector.simulate.camera import Camera, Light, blemished, render
from flawline.connector.simulate.finish import Finish
from flawline.connector.simulate.socket import DEBRIS, ODD_WIRES, RING_FAULTS, Design, Socket
from flawline.vision.random_fields import log_uniform, smooth_field

SCENES = 12_000
LEFT_OUT = {("silver", "nickel"), ("nickel", "gold"), ("gold", "silver")}  # wire and sleeve: kept for measuring
ODDS = [
    *{"gap": 0.45, "stub": 0.25, "deep_stub": 0.3, "lacking": 0.15, "bent": 0.15, "extra": 0.04}.items(),
    *{"gap": 0.2, "touching": 0.07, "uneven": 0.05}.items(),
    *((fault, 0.12) for fault in DEBRIS),
    *((fault, 0.085) for fault in (*RING_FAULTS, *ODD_WIRES)),
]


class Scene(NamedTuple):
    socket: Socket
    light: Light
    is_flat: bool


def draw_scene(seed: int, number: int) -> Scene:
    rng = np.random.default_rng([seed, number])
    while ((finish := Finish.draw(rng)).wire_metal, finish.sleeve_metal) in LEFT_OUT:
        pass
    design = Design.draw(rng, int(rng.choice([3, 4, 4, 5, 5, 5, 5, 5, 5, 6, 6, 6, 6, 7, 8, 8, 9, 10, 12])))
    badness = rng.choice([0.45, 1.0])
    faults = [fault for fault, chance in rng.permutation(np.array(ODDS, object)) if rng.random() < chance * badness]
    socket = make_socket(rng, design, faults)
    return Scene(socket, render(rng, socket, finish, rng.uniform(72, 108)), finish.is_flat)


def _retouched(rng: Generator, light: Light, rgb: Array) -> Array:
    """Wires, ring and floor get another tint, and the bore another fading, than any of the simulator's metals give."""
    tints = rng.normal(0, [0.35, 0.35, 0.4, 0.6]) + rng.normal(0, 0.08, (3, 4))
    tints[:, 3] *= 255 / 200
    return cv2.multiply(rgb, cv2.exp(cv2.transform(light.parts.astype(np.float32), tints / 255)))


def photographed(rng: Generator, scene: Scene) -> tuple[Array, float]:
    """A square RGB picture with the ring in its middle, and the ring's radius in it."""
    rgb, camera = blemished(rng, scene.light, scene.socket), Camera.draw(rng, scene.is_flat)
    if rng.random() < 0.5:
        rgb = _retouched(rng, scene.light, rgb)
    if rng.random() < (0.8 if scene.is_flat else 0.15):  # a wire darkens towards its edges
        wire = scene.light.parts[..., 0] / np.float32(255)
        inner = cv2.GaussianBlur(wire, (0, 0), rng.uniform(1, 4))
        rgb = cv2.multiply(rgb, cv2.merge([1 - wire * np.minimum(rng.uniform(0.7, 2.0) * (1 - inner), 0.8)] * 3))
    side = round(len(rgb) * (rng.uniform(0.6, 0.9) if rng.random() < 0.15 else 1))
    radius_px = scene.light.radius_px * side / len(rgb)
    picture = camera.develop(rng, cv2.resize(rgb, (side, side)), camera.white(rgb), radius_px)
    if rng.random() < 0.15:
        picture = cv2.addWeighted(picture, 1 + (more := rng.uniform(0.3, 1.5)), cv2.blur(picture, (3, 3)), -more, 0)
    if rng.random() < 0.3:
        packed = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 95))])[1]
        picture = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    return picture, radius_px


def clutter(rng: Generator, side: int) -> Array:
    """A grey picture of no socket."""
    canvas = np.float32(log_uniform(rng, 5, 160)) * np.exp(
        0.5 * rng.random() ** 2 * smooth_field(rng, side, log_uniform(rng, 5, 150))
    )
    canvas = np.minimum(canvas, 255).astype(np.uint8)
    for _ in range(int(rng.choice([0, 0, 3, 10, 40]))):
        start, end = (tuple(each) for each in rng.integers(0, side, (2, 2)).tolist())
        ink, kind = (rng.uniform(0, 255),), rng.integers(4)
        if kind == 0:
            cv2.circle(canvas, start, int(log_uniform(rng, 3, 70)), ink, -1)
        elif kind == 1:
            cv2.rectangle(canvas, start, end, ink, int(rng.choice([-1, 2])))
        elif kind == 2:
            cv2.line(canvas, start, end, ink, int(rng.integers(1, 12)))
        else:
            cv2.putText(
                canvas, "".join(rng.choice(list("AEKMRSTXZ234578#*"), 4)), start, 0, rng.uniform(0.4, 2), ink, 2
            )
    return np.asarray(canvas, np.float32)


def unwrapped_picture(rng: Generator, scene: Scene) -> Array:
    """As the feature net gets it."""
    picture, radius_px = photographed(rng, scene)
    pose = Pose(Circle((len(picture) - 1) / 2 * (1 + 1j), radius_px), scene.socket.lens)
    return unwrap(pose.crop(picture), points_of(5, pose.lens))[None, ..., 0]
