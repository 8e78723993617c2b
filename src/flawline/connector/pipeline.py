"""The connector inspection from a picture to a record: ring, wires, measurement, verdict."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.connector.judging.findings import judge, why_unjudgeable
from flawline.connector.judging.measure import alignment, measure, overview, picture_quality
from flawline.connector.locating.ring import Circle, find_ring
from flawline.connector.paper.contours import trace_by_grouping
from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.record import Ring
from flawline.connector.tracing.net import SHIPPED_NET, trace_by_net
from flawline.connector.tracing.trace import Traced
from flawline.core.verdict import Verdict
from flawline.vision.nets import shipped_hash

METHODS: dict[str, Callable[[Array, Circle, ConnectorRecipe], Traced]] = {
    "default": trace_by_net,
    "paper": trace_by_grouping,
}


def _ring(centre: complex, radius: float) -> Ring:
    return Ring(x_px=round(centre.real, 1), y_px=round(centre.imag, 1), radius_px=round(radius, 1))


def examine(image: Array, recipe: ConnectorRecipe) -> tuple[dict[str, Any], dict[str, Array]]:
    """The fields of a ConnectorRecord that come from the picture, and each stage's picture."""
    ring = find_ring(image)
    rgb = cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if image.shape[2] == 1 else np.ascontiguousarray(image[..., :3])
    crop = overview(rgb, ring)
    quality = picture_quality(crop, white=255 if image.dtype == np.uint8 else float(image.max()))
    if (cause := why_unjudgeable(ring, quality, image.shape, recipe)) or ring is None:
        return {"verdict": Verdict.REVIEW, "reasons": [cause], "alignment": quality}, {}

    traced = METHODS[recipe.method](rgb, ring, recipe)
    if (floor := traced.floor) is None:
        return {"verdict": Verdict.REVIEW, "reasons": traced.doubts, "alignment": quality}, {}
    wires = sorted(
        (measure(trace, ring, floor, crop, recipe) for trace in traced.wires), key=lambda wire: wire.angle_deg
    )
    verdict, defects, reasons = judge(wires, traced.unsure_starts, traced.doubts, recipe)
    findings = {
        "verdict": verdict,
        "reasons": reasons,
        "defects": defects,
        "ring": _ring(ring.centre, ring.radius),
        "inner_ring": _ring(ring.centre + ring.radius * floor.centre, ring.radius * floor.radius),
        "alignment": alignment(quality, ring, floor, image.shape, recipe.field_of_view_deg),
        "wires": wires,
        "model_sha256": shipped_hash(SHIPPED_NET) if recipe.method == "default" else None,
    }
    return findings, traced.stages
