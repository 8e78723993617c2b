"""The defects and doubts of a socket, each with its place."""

import cmath
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from flawline.connector.locating.ring import Circle
from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.record import Alignment, Wire
from flawline.connector.tracing.trace import Trace, Traced
from flawline.core.finding import Coverage, Finding, Outcome, Place, doubt
from flawline.core.wording import counted

MIN_RING_PX = 50
IN_VIEW = 0.88  # radii that must lie in the picture: the whole bore
SPOT, MARGIN = 0.16, 0.04  # radii to each side of a point, and beyond an outline
EMPTY_SEAT, CROWDED = 1.4, 0.75  # of the usual angle between wires: a gap that singles out a place


@dataclass(frozen=True)
class Socket:
    """Turns points in ring radii into places in the picture."""

    ring: Circle
    size_px: tuple[int, int]

    def place(self, points: Iterable[complex], margin: float = MARGIN) -> Place:
        pixels = self.ring.centre + self.ring.radius * np.array(list(points))
        return Place.around(0, zip(pixels.real, pixels.imag, strict=True), margin * self.ring.radius, self.size_px)

    def whole(self) -> Place:
        return self.place([0j], 1 + SPOT)


def judge_picture(
    ring: Circle | None, quality: Alignment, size_px: tuple[int, int], recipe: ConnectorRecipe
) -> Finding | None:
    """Why no wire can be traced in it, if none can."""
    place = Socket(ring, size_px).whole() if ring else Place.whole(0, size_px)
    if (quality.glare or 0) > recipe.most_glare:
        glare = doubt("glare", f"Glare burns out {quality.glare:.0%} of the bore. Turn the light down.", place)
        return glare.measured(quality.glare, recipe.most_glare, "share")
    if (quality.blur or 0) > recipe.most_blur and (ring or (quality.blur or 0) < 0.2):
        blur = doubt("blur", "The picture is out of focus or smeared, or the whole ring is not in view.", place)
        return blur.measured(quality.blur, recipe.most_blur, "radii")
    if ring is None:
        message = "No socket's ring was found. Is a part in front of the endoscope, and wholly in view?"
        return doubt("no_ring", message, place)
    x, y = ring.centre.real, ring.centre.imag
    if min(x, y, size_px[0] - 1 - x, size_px[1] - 1 - y) < IN_VIEW * ring.radius:
        return doubt("ring_out_of_view", "The ring is partly out of view. Centre the part.", place)
    if ring.radius < MIN_RING_PX:
        message = f"The ring is only {2 * ring.radius:.0f} px across, and {2 * MIN_RING_PX} are needed."
        return doubt("ring_too_small", message, place).measured(round(2 * ring.radius), 2 * MIN_RING_PX, "px")
    return None


def no_floor(socket: Socket) -> Finding:
    return doubt("no_floor", "The floor of the bore cannot be seen. Is the whole ring in view?", socket.whole())


def _odd_seat(traces: list[Trace], wanted: int, socket: Socket) -> Place:
    """The empty seats, or the wire too many. Where the wires are evenly spaced, only the count is wrong."""
    if len(traces) < 2:
        return socket.whole()
    angles = np.angle([trace.skeleton[0] for trace in traces])
    gaps, pitch = (np.roll(angles, -1) - angles) % math.tau, math.tau / wanted
    if len(traces) < wanted and gaps.max() > EMPTY_SEAT * gaps.min():
        pitches = np.rint(gaps / pitch).astype(int)
        pitches[gaps.argmax()] = max(pitches.max(), 2)
        seats = [
            start + gap * seat / count
            for start, gap, count in zip(angles, gaps, pitches, strict=True)
            for seat in range(1, count)
        ]
        return socket.place([cmath.rect(0.95, seat) for seat in seats], SPOT)
    if len(traces) > wanted and gaps.min() < CROWDED * gaps.max():
        return socket.place(traces[int((gaps + np.roll(gaps, 1)).argmin())].contour)
    return socket.whole()


def _judge_wire(number: int, wire: Wire, trace: Trace, socket: Socket, recipe: ConnectorRecipe) -> Iterator[Finding]:
    def found(code: str, outcome: Outcome, text: str, place: Place) -> Finding:
        message = f"Wire {number}, at {round(wire.angle_deg) % 360}°, {text}."
        return Finding(code=code, outcome=outcome, message=message, place=place, ids=[number])

    weakest = trace.skeleton[-1] if trace.weakest_at is None else trace.weakest_at
    if wire.state == "displaced":
        yield found("wire_displaced", Outcome.REJECT, "is bent across the bore", socket.place(trace.contour))
    elif wire.state == "broken":
        broken = found("wire_broken", Outcome.REJECT, "is broken", socket.place([weakest], SPOT))
        yield broken if wire.support is None else broken.measured(wire.support, recipe.broken_support, "support")
    else:
        if wire.margins.get("review_support", 0) < 0:
            text = "is faint in one place, and may be broken there"
            faint = found("wire_faint", Outcome.REVIEW, text, socket.place([weakest], SPOT))
            yield faint.measured(wire.support, recipe.review_support, "support")
        if odd := {name: bounds for name, bounds in recipe.ranges().items() if wire.margins[name] < 0}:
            text = ", and ".join(f"a {name} of {wire.shape[name]:g}, outside {list(odd[name])}" for name in odd)
            yield found("wire_out_of_range", Outcome.REVIEW, f"has {text}", socket.place(trace.contour))


def judge_wires(wires: list[Wire], traced: Traced, socket: Socket, recipe: ConnectorRecipe) -> Iterator[Finding]:
    """`wires` are the traced ones, measured, in order of angle."""
    if not len(wires) <= recipe.wires <= len(wires) + len(traced.unsure_starts):
        yield Finding(
            code="wire_lacking" if len(wires) < recipe.wires else "wire_extra",
            outcome=Outcome.REJECT,
            message=f"It has {counted(len(wires), 'wire')}, and should have {recipe.wires}.",
            place=_odd_seat(traced.wires, recipe.wires, socket),
        ).measured(len(wires), recipe.wires, "wires")
    if traced.stray:
        message = "There is wire in the bore that does not belong to any wire from the ring."
        yield doubt("stray_wire", message, socket.place(traced.stray))
    if traced.maybe_displaced:
        yield doubt("wire_maybe_displaced", "A wire may be bent across the bore.", socket.place(traced.maybe_displaced))
    for start in traced.unsure_starts:
        yield doubt("wire_uncertain", "Something on the ring may or may not be a wire.", socket.place([start], SPOT))
    for number, (wire, trace) in enumerate(zip(wires, traced.wires, strict=True), 1):
        yield from _judge_wire(number, wire, trace, socket, recipe)


def coverage_of(traced: Traced) -> Coverage:
    """A mark that may be a wire counts as one of which nothing was judged."""
    shares = [trace.judged_share for trace in traced.wires] + [0.0] * len(traced.unsure_starts)
    return Coverage.of(sum(shares) / max(len(shares), 1))
