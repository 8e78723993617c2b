"""A PID controller with a limit and anti-windup."""

from dataclasses import dataclass


@dataclass
class Pid:
    proportional: float
    integral: float
    derivative: float
    limit: float
    max_integral: float
    """Of the output."""
    _sum: float = 0.0

    def reset(self) -> None:
        self._sum = 0.0

    def update(self, error: float, rate: float, step: float, feed: float = 0.0) -> float:
        """`rate` is the error's own derivative, and `feed` is added before the limit."""
        rest = feed + self.proportional * error + self.derivative * rate
        if abs(rest + self._sum) < self.limit or error * (rest + self._sum) < 0:  # it does not wind up at the limit
            self._sum = min(max(self._sum + self.integral * error * step, -self.max_integral), self.max_integral)
        return min(max(rest + self._sum, -self.limit), self.limit)
