"""A connector's pictures."""

from pathlib import Path

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.connector.locating.ring import Circle
from flawline.connector.record import ConnectorRecord
from flawline.core.finding import Outcome
from flawline.report.images import save_jpeg, to_bytes

SIDE, RING_PX, THUMBNAIL_PX = 480, 195.0, 240
COLOURS = {"intact": (70, 255, 110), "broken": (255, 60, 50), "displaced": (255, 80, 255)}
FAINT = (255, 170, 0)
SHIFT = 4  # OpenCV draws to sixteenths of a pixel


def _plain(image: Array, ring: Circle | None) -> Array:
    if ring:
        small = ring.crop(image, SIDE, RING_PX)
    else:
        small = cv2.resize(
            image,
            [max(SIDE * side // max(image.shape[:2]), 1) for side in image.shape[1::-1]],
            interpolation=cv2.INTER_AREA,
        )
    small = small if small.dtype == np.uint8 else to_bytes(small, 0, float(small.max()))
    return cv2.cvtColor(small, cv2.COLOR_GRAY2RGB) if small.ndim == 2 else np.ascontiguousarray(small[..., :3])


def _overlay(picture: Array, record: ConnectorRecord, ring: Circle) -> None:
    def placed(points: list[tuple[float, float]]) -> Array:
        return np.asarray(
            (np.array(points) - (ring.centre.real, ring.centre.imag)) * RING_PX / ring.radius + (SIDE - 1) / 2
        )

    for number, wire in enumerate(record.wires, 1):
        for points, closed, ink in (
            (
                wire.contour_px,
                True,
                FAINT if wire.outcome() == Outcome.REVIEW else COLOURS[wire.state],
            ),
            (wire.skeleton_px, False, (255, 235, 60)),
        ):
            cv2.polylines(
                picture,
                [(placed(points) * 2**SHIFT).astype(np.int32)],
                closed,
                ink,
                1 + (wire.state != "intact" and closed),
                cv2.LINE_AA,
                SHIFT,
            )
        x, y = ((placed(wire.skeleton_px)[0] - SIDE / 2) * 1.16 + SIDE / 2).clip(12, SIDE - 12).astype(int).tolist()
        for ink, thickness in (((0, 0, 0), 4), ((255, 255, 255), 2)):
            cv2.putText(
                picture, str(number), (x - 7, y + 8), cv2.FONT_HERSHEY_SIMPLEX, 0.75, ink, thickness, cv2.LINE_AA
            )


def write_files(record: ConnectorRecord, image: Array, stages: dict[str, Array], folder: Path) -> dict[str, Path]:
    ring = Circle(complex(record.ring.x_px, record.ring.y_px), record.ring.radius_px) if record.ring else None
    pictures = {"picture": _plain(image, ring)}
    marked = pictures["picture"].copy()
    if ring:
        _overlay(marked, record, ring)
        pictures["overlay"] = marked
    pictures["thumbnail"] = cv2.resize(
        marked, [max(side * THUMBNAIL_PX // SIDE, 1) for side in marked.shape[1::-1]], interpolation=cv2.INTER_AREA
    )
    for name, stage in stages.items():
        pictures[f"stage_{name.replace(' ', '_')}"] = to_bytes(cv2.resize(stage, (SIDE, SIDE)), 0, 1)
    return {name: save_jpeg(folder / f"{name}.jpg", picture) for name, picture in pictures.items()}
