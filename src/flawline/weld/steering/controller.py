"""From where the weld lies to how sharply to turn."""

import math

from flawline.weld.recipe import WeldRecipe
from flawline.weld.steering.pid import Pid
from flawline.weld.steering.trail import Line

STEEPEST = math.radians(20)  # approach to the weld
SETTLED_MM = 2.0  # within this the offset is summed


class Controller:
    def __init__(self, recipe: WeldRecipe, speed_mm_s: float) -> None:
        # Gains are per mm of travel, so that they hold at any speed. Both poles lie at -pace.
        pace, self._max_turn = 1.7 / recipe.settle_mm, math.radians(recipe.max_turn_deg_s)
        self._pid = Pid(pace**2, pace**3 / 24, 2 * pace, self._max_turn / speed_mm_s, pace**2)
        self._offset_mm, self._gone_mm = recipe.weld_offset_mm, math.nan

    def reset(self) -> None:
        self._pid.reset()
        self._gone_mm = math.nan

    def bend(self, line: Line, drift: float, gone_mm: float) -> float:
        """In radians a mm. `drift` is the angle at which the robot slips, which it must head against."""
        error_mm, step_mm, self._gone_mm = line.offset_mm - self._offset_mm, gone_mm - self._gone_mm, gone_mm
        # Far from the weld the error is capped, or the robot would head at it and lose it from view.
        reach = STEEPEST * self._pid.derivative / self._pid.proportional
        summed_mm = step_mm if step_mm > 0 and abs(error_mm) < SETTLED_MM else 0.0
        return self._pid.update(min(max(error_mm, -reach), reach), line.heading - drift, summed_mm, line.bend)

    def approach(self, error_mm: float) -> float:
        """The angle to the weld from which this offset is best taken out."""
        return min(max(0.7 * self._pid.derivative * error_mm, -STEEPEST), STEEPEST)

    def turn_on_spot(self, angle: float, frame_s: float) -> float:
        """In radians a second: slowing at the end, so that no frame's step goes too far."""
        return min(max(angle / (2 * frame_s), -self._max_turn), self._max_turn)
