"""The usual shape of a type's wires."""

from collections.abc import Sequence

import numpy as np

from flawline.connector.paper.contours import RING_PX
from flawline.connector.pipeline import SocketResult
from flawline.connector.recipe import Range
from flawline.connector.tracing.curves import curvature, even_steps, smooth

# A few pictures understate the spread, so each measure has a least one.
MIN_SPREAD = {"length": 0.035, "width": 0.008, "twist_deg": 4.0, "contrast": 0.1}
SPREADS = 4.5  # to each side of the middle
MARGIN = 1.5  # spreads beyond the furthest good wire


def ranges_of(sockets: Sequence[SocketResult]) -> dict[str, Range]:
    ranges = {}
    for name, least in MIN_SPREAD.items():
        each_socket = [np.array([wire.shape[name] for wire in socket.wires]) for socket in sockets]
        if name == "twist_deg":  # a mirror makes no other type
            each_socket = [each if np.median(each) * np.median(each_socket[0]) >= 0 else -each for each in each_socket]
        values = np.concatenate(each_socket)
        middle = float(np.median(values))
        spread = max(1.4826 * float(np.median(np.abs(values - middle))), least)
        low, high = (
            min(middle - SPREADS * spread, values.min() - MARGIN * spread),
            max(middle + SPREADS * spread, values.max() + MARGIN * spread),
        )
        ranges[name] = round(float(low), 3), round(float(high), 3)
    return ranges


def turn_statistics(sockets: Sequence[SocketResult]) -> dict[str, float]:
    """Eq. 14: the mean and spread of the turn of the wires' smoothed edges, in degrees a pixel at the paper's size."""
    turns = []
    for socket in sockets:
        assert socket.ring
        for wire in socket.wires:
            (points,) = even_steps(np.array(wire.contour_px) @ [1, 1j] * RING_PX / socket.ring.radius, 4.0)
            bends = np.degrees(curvature(smooth(points, 10.0)))
            turns.append(bends[np.abs(bends) < 8])  # the wire's two ends are not part of its run
    every = np.concatenate(turns)
    return {"turn_mean_deg": round(float(every.mean()), 3), "turn_sd_deg": round(max(float(every.std()), 0.3), 3)}
