"""The connector inspection from a picture to its findings: ring, wires, measurement, judgement."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.connector.judging.findings import Socket, coverage_of, judge_picture, judge_wires, no_floor
from flawline.connector.judging.measure import measure
from flawline.connector.locating.alignment import alignment, bearing_deg, overview, picture_quality
from flawline.connector.locating.ring import Circle, find_ring
from flawline.connector.paper.contours import trace_by_grouping
from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.record import Alignment, Wire
from flawline.connector.tracing.net import SHIPPED_NET, trace_by_net
from flawline.connector.tracing.trace import Traced
from flawline.core.finding import Coverage, Finding
from flawline.vision.nets import shipped_hash

METHODS: dict[str, Callable[[Array, Circle, ConnectorRecipe], Traced]] = {
    "default": trace_by_net,
    "paper": trace_by_grouping,
}


@dataclass(frozen=True)
class ConnectorResult:
    findings: list[Finding]
    alignment: Alignment
    coverage: Coverage = field(default_factory=lambda: Coverage.of(0))
    ring: Circle | None = None
    floor: Circle | None = None
    """Both in px."""
    wires: list[Wire] = field(default_factory=list)
    stages: dict[str, Array] = field(default_factory=dict)
    model_sha256: str | None = None


def examine(image: Array, recipe: ConnectorRecipe) -> ConnectorResult:
    size_px, ring = (image.shape[1], image.shape[0]), find_ring(image)
    rgb = cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if image.shape[2] == 1 else np.ascontiguousarray(image[..., :3])
    crop = overview(rgb, ring)
    quality = picture_quality(crop, white=255 if image.dtype == np.uint8 else float(image.max()))
    if fault := judge_picture(ring, quality, size_px, recipe):
        return ConnectorResult([fault], quality)
    assert ring  # or the picture would have been at fault

    socket, traced = Socket(ring, size_px), METHODS[recipe.method](rgb, ring, recipe)
    if (floor := traced.floor) is None:
        return ConnectorResult([no_floor(socket)], quality)
    traced = replace(traced, wires=sorted(traced.wires, key=lambda trace: bearing_deg(trace.skeleton[0])))
    wires = [measure(trace, ring, floor, crop, recipe) for trace in traced.wires]
    return ConnectorResult(
        findings=list(judge_wires(wires, traced, socket, recipe)),
        alignment=alignment(quality, ring, floor, image.shape, recipe.field_of_view_deg),
        coverage=coverage_of(traced),
        ring=ring,
        floor=Circle(ring.centre + ring.radius * floor.centre, ring.radius * floor.radius),
        wires=wires,
        stages=traced.stages,
        model_sha256=shipped_hash(SHIPPED_NET) if recipe.method == "default" else None,
    )
