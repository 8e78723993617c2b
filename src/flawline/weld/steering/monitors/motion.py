"""Is the motion that is seen the motion that was commanded?

Forward, sideways and in turning, each step may lie in a range round the commands. What lies beyond that is summed, and
what lies within it is taken off again (Page's CUSUM), so one slow frame stops nothing and a steady fault soon does.
"""

import math

import numpy as np

from flawline.arrays import Array
from flawline.weld.steering.reckoning import Step
from flawline.weld.steering.stop import Stop
from flawline.weld.travel.pose import Move

RESPONSE_S = 0.3  # in which motors reach a commanded speed
SLIP, SIDE_SLIP, TURN_SLIP = 0.3, 0.15, 0.5  # shares of the commanded motion; tracks skid as they turn
VEER, TRACK_MM = 0.001, 100.0  # radians a mm that unequal wheels may turn it; and from its middle to a wheel
SLACK_MM, SLACK_TURN, JITTER_S = 3.0, math.radians(6), 0.05  # the last is of a frame's time
UNSEEN_MM = 10.0
FAULTS = (
    ("The robot has stalled, or slides backwards.", "The robot runs faster than it is told."),
    ("The robot slides to the right.", "The robot slides to the left."),
    ("The robot does not turn as it is told.",) * 2,
)


def _allowed(speeds: list[float], turn_rates: list[float]) -> Array:
    """(3, 2): the least and the most rate forward, sideways and in turning."""
    fastest, least, most = max(speeds), min(turn_rates), max(turn_rates)
    skid, veer = SIDE_SLIP * TRACK_MM * max(most, -least), VEER * fastest
    return np.array(
        [
            [(1 - SLIP) * min(speeds) - skid, (1 + SLIP) * fastest + skid],
            [-SIDE_SLIP * fastest - skid, SIDE_SLIP * fastest + skid],
            [least - TURN_SLIP * abs(least) - veer, most + TURN_SLIP * abs(most) + veer],
        ]
    )


class MotionMonitor:
    def __init__(self, speed_mm_s: float) -> None:
        self._slack = np.array([[SLACK_MM + JITTER_S * speed_mm_s]] * 2 + [[SLACK_TURN]])
        self.reset()

    def reset(self) -> None:
        self._sums, self._unseen_mm = np.zeros((2, 3, 2)), 0.0  # for the picture, and for the wheels

    def _differs(self, sums: Array, move: Move, allowed: Array) -> Stop | None:
        beyond = (np.array([[move.shift.real], [move.shift.imag], [move.turn]]) - allowed) * (-1, 1)
        shares = np.maximum(sums + beyond, 0, out=sums) / self._slack
        way, side = divmod(int(shares.argmax()), 2)
        return Stop("motion_differs", FAULTS[way][side]) if shares[way, side] > 1 else None

    def check(
        self, step: Step, commands: tuple[list[float], list[float]], sweep_mm: float, is_new_metal: bool
    ) -> Stop | None:
        """`commands` are the speeds and turn rates that may be acting. `is_new_metal` is by the stripe's speckle."""
        # Wheels may spin, so without the texture the stripe must bear them out.
        self._unseen_mm = 0.0 if step.seen or (step.rolled and is_new_metal) else self._unseen_mm + sweep_mm
        allowed = step.seconds * _allowed(*commands)
        for sums, move in zip(self._sums, (step.seen, step.rolled), strict=True):
            if move and (stop := self._differs(sums, move, allowed)):
                return stop
        if self._unseen_mm <= UNSEEN_MM:
            return None
        if step.rolled:
            return Stop("motion_differs", "The wheels turn, and the picture shows no travel.")
        return Stop(
            "motion_unseen", "The picture does not show the robot's motion. Has it stalled, or is the plate too dark?"
        )
