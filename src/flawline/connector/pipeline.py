"""The connector inspection from a picture to its findings: sockets, wires, measurement, judgement."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from flawline.arrays import Array
from flawline.connector.comparison.findings import Heat, compare, with_comparison
from flawline.connector.comparison.taught import load_taught
from flawline.connector.judging.chords import chords_of
from flawline.connector.judging.findings import coverage_of, judge_suspects, judge_wires
from flawline.connector.judging.gauges import gauge, judge_gauges
from flawline.connector.judging.measure import measure_wires
from flawline.connector.judging.peers import judge_peers
from flawline.connector.judging.picture import judge_picture, no_floor, no_wires
from flawline.connector.judging.places import Places
from flawline.connector.judging.seats import judge_seats
from flawline.connector.judging.sectors import judge_sectors
from flawline.connector.locating.alignment import alignment, overview, picture_quality
from flawline.connector.locating.circle import Circle, Halves
from flawline.connector.locating.finder import find_sockets
from flawline.connector.locating.pose import Pose
from flawline.connector.paper.contours import trace_by_grouping
from flawline.connector.paper.ring import find_ring, ring_near
from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.record import Alignment, Gauges, Wire
from flawline.connector.tracing.by_net import trace_by_net
from flawline.connector.tracing.trace import Bore
from flawline.core.finding import Coverage, Finding, Outcome


@dataclass(frozen=True)
class SocketResult:
    ring: Circle | None
    """As it was found, in px."""
    findings: list[Finding]
    alignment: Alignment
    bore: Bore | None = None
    """None if the socket cannot be judged."""
    coverage: Coverage = field(default_factory=lambda: Coverage.of(0))
    wires: list[Wire] = field(default_factory=list)
    gauges: Gauges = field(default_factory=Gauges)
    heat: Heat | None = None
    stages: dict[str, Array] = field(default_factory=dict)


def _shows_a_whole_wire(wires: list[Wire], findings: list[Finding]) -> bool:
    """Only that tells a socket from any other round thing, which must not be rejected."""
    codes = ("wire_broken", "wire_displaced", "wire_faint", "wire_unseen")
    faulty = {
        number for each in findings if each.code in codes and each.outcome != Outcome.ALLOWED for number in each.ids
    }
    return len(wires) > len(faulty)


def examine_socket(
    halves: Halves, white: float, pose: Pose | None, recipe: ConnectorRecipe, is_socket: bool = False
) -> SocketResult:
    rgb = halves[0]
    size_px, ring, is_paper = (rgb.shape[1], rgb.shape[0]), pose.ring if pose else None, recipe.method == "paper"
    quality = picture_quality(overview(halves, ring), white)
    if fault := judge_picture(ring, quality, size_px, recipe):
        return SocketResult(ring, [fault], quality)
    assert pose  # or the picture would have been at fault

    traced = trace_by_grouping(rgb, pose.ring, recipe) if is_paper else trace_by_net(halves, pose, recipe)
    if traced is None:
        return SocketResult(ring, [no_floor(Places(pose.ring, size_px))], quality)
    bore, chords = traced.bore, chords_of(traced)
    crop, places, heat = bore.pose.crop(halves), Places(bore.ring, size_px), None
    wires, gauges = measure_wires(traced, chords, crop, recipe), gauge(traced, chords, recipe.ring_mm)
    findings = [
        *judge_seats(traced, places, recipe),
        *judge_wires(wires, traced, places, recipe),
        *judge_suspects(traced, places),
        *(() if is_paper else judge_peers(traced, chords, crop, places)),
        *judge_gauges(gauges, traced, places, recipe),
    ]
    if not is_paper and not any(each.outcome == Outcome.REJECT for each in findings):  # any fault makes sectors differ
        findings += judge_sectors(traced, crop, places, recipe)
    if recipe.taught and not is_paper:
        heat = compare(crop, bore.lens, taught := load_taught(recipe.taught))
        findings = with_comparison(findings, heat, taught, places, recipe)
    if not (is_paper or is_socket) and not _shows_a_whole_wire(wires, findings):
        return SocketResult(ring, [no_wires(places)], quality)
    placed = alignment(quality, bore.pose, rgb.shape, recipe.field_of_view_deg)
    return SocketResult(
        bore.ring, findings, placed, bore, coverage_of(wires, traced), wires, gauges, heat, traced.stages
    )


def _in_rows(sockets: list[tuple[Circle, SocketResult]]) -> list[SocketResult]:
    rows: list[list[tuple[Circle, SocketResult]]] = []
    for ring, socket in sorted(sockets, key=lambda each: each[0].centre.imag):
        if not rows or ring.centre.imag - rows[-1][0][0].centre.imag > ring.radius:
            rows.append([])
        rows[-1].append((ring, socket))
    return [socket for row in rows for _, socket in sorted(row, key=lambda each: each[0].centre.real)]


def as_rgb(image: Array) -> Array:
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if image.shape[2] == 1 else np.ascontiguousarray(image[..., :3])


def examine(image: Array, recipe: ConnectorRecipe, is_socket: bool = False) -> list[SocketResult]:
    """Each socket in a (height, width, channels) picture, or one result that says why there is none.

    `is_socket` takes it on trust that each ring is a socket's, as teaching may.
    """
    halves, white = Halves(as_rgb(image)), 255 if image.dtype == np.uint8 else float(image.max())
    poses = find_sockets(halves)
    if recipe.method == "paper":
        if not (first := find_ring(image)):
            return [examine_socket(halves, white, None, recipe)]
        # The paper knows one socket a picture. A second must not pass unseen beside it.
        others = [pose.ring for pose in poses if abs(pose.ring.centre - first.centre) > first.radius + pose.ring.radius]
        poses = [Pose(ring, 0j) for ring in (first, *(ring_near(image, other) for other in others))]
    found: list[tuple[Circle, SocketResult]] = []
    for pose in poses:
        if not any(socket.bore and ring.holds(pose.ring) for ring, socket in found):  # its floor is a ring too
            found.append((pose.ring, examine_socket(halves, white, pose, recipe, is_socket)))
    judged = [ring for ring, socket in found if socket.bore]
    found = [(ring, socket) for ring, socket in found if not any(map(ring.holds, judged))]  # the housing round them
    found = [(ring, socket) for ring, socket in found if not any(other.holds(ring) for other, _ in found)]
    return _in_rows(found) or [examine_socket(halves, white, None, recipe)]
