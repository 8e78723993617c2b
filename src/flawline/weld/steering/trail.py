"""Where the weld lies about the robot.

A stripe shows one point of it, ahead of the wheels and a moment ago. The robot's motion carries those points back
under the robot. Points are complex: x + iy, in mm.
"""

import cmath
import math
from collections import deque
from typing import NamedTuple

import numpy as np

from flawline.weld.travel.pose import Pose

NEAR_MM = 14.0  # the weld's shape at the robot is fitted over about this much to each side
SPACING_MM = 0.7
HEADING_SPREAD, BEND_SPREAD = 0.25, 1 / 400  # what is expected of them before any is seen


class Line(NamedTuple):
    offset_mm: float
    heading: float
    bend: float
    """Per mm. All three are positive to the left."""


class Trail:
    def __init__(self) -> None:
        self.points: deque[complex] = deque(maxlen=4000)

    def add(self, point: complex) -> None:
        if self.points and abs(point - self.points[-1]) < SPACING_MM:
            return  # standing still must not push out what was seen
        self.points.append(point)

    def forget_behind(self, pose: Pose) -> None:
        while len(self.points) > 1 and pose.to_robot(self.points[0]).real < -5 * NEAR_MM:
            self.points.popleft()

    def line(self, pose: Pose, ahead_mm: float = 0.0) -> Line | None:
        if not self.points:
            return None
        points = (np.array(self.points) - pose.place) * cmath.exp(-1j * pose.heading) - ahead_mm
        x, y = points.real, points.imag
        near = 1 / (1 + ((np.abs(x) - np.abs(x).min()) / NEAR_MM) ** 4)
        terms, weight = np.array([np.ones_like(x), x, x * x / 2]), near
        doubt = 1 + (np.abs(x).min() / NEAR_MM) ** 2  # a bend is not carried far beyond what was seen
        priors = np.diag([1e-6, HEADING_SPREAD**-2, BEND_SPREAD**-2 * doubt**3])
        for _ in range(2):
            fit = np.linalg.solve((terms * weight) @ terms.T + priors, (terms * weight) @ y)
            weight = near / (1 + (y - fit @ terms) ** 2)
        return Line(float(fit[0]), math.atan(fit[1]), float(fit[2]))
