"""What the net marks that is no wire in its place."""

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.connector.locating.circle import Circle
from flawline.connector.locating.pose import RADIUS
from flawline.connector.tracing.frame import Frame, places_in
from flawline.connector.tracing.net import fine
from flawline.connector.tracing.trace import Suspect, Trace

LEAST_EVIDENCE = 0.05
MARGIN = cv2.circle(np.zeros((7, 7), np.uint8), (3, 3), 3, (1,), cv2.FILLED)  # round a traced wire
MIN_STRAY_PX = 30  # of wire that belongs to no traced one


def _blobs(frame: Frame, code: str, marks: Array) -> list[Suspect]:
    if marks.max() < LEAST_EVIDENCE:
        return []
    count, labels = cv2.connectedComponents(cv2.dilate((marks > LEAST_EVIDENCE).astype(np.uint8), np.ones((3, 3))))
    own = [marks * (labels == label) for label in range(1, count)]
    return [Suspect(code, float(each.max()), frame.radii(fine(places_in(each > each.max() / 2)))) for each in own]


def _stray(frame: Frame, wires: list[Trace], floor: Circle) -> list[Suspect]:
    shapes = frame.look.shapes
    traced = np.zeros(shapes.body.shape, np.uint8)
    for wire in wires:
        points = frame.pixels(wire.contour)
        cv2.fillPoly(traced, [np.rint([points.real, points.imag]).astype(np.int32).T], (1,))
    unexplained = ((shapes.body > 0.5) & (RADIUS < 0.8) & (cv2.dilate(traced, MARGIN) == 0)).astype(np.uint8)
    cv2.circle(unexplained, (round(floor.centre.real), round(floor.centre.imag)), int(floor.radius + 5), (0,), -1)
    suspects = []
    if np.count_nonzero(unexplained) > MIN_STRAY_PX and not any(wire.state == "broken" for wire in wires):
        suspects.append(
            Suspect("stray_wire", float(shapes.body[unexplained > 0].mean()), frame.radii(places_in(unexplained)))
        )
    if not any(wire.state == "displaced" for wire in wires):
        suspects += _blobs(frame, "wire_maybe_displaced", cv2.resize(shapes.displaced_body, None, fx=0.5, fy=0.5))
    return suspects


def find_suspects(frame: Frame, wires: list[Trace], floor: Circle) -> list[Suspect]:
    """`floor` is in pixels of the view."""
    signs = frame.look.signs
    return [
        *_blobs(frame, "foreign_matter", signs.foreign),
        *_blobs(frame, "ring_damaged", signs.damaged),
        *_stray(frame, wires, floor),
    ]
