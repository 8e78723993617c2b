"""Where the weld lies about the robot.

A stripe shows one point of it, ahead of the wheels and a moment ago. The robot's motion carries those points back
under the robot. Points are complex: x + iy, in mm.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from flawline.weld.travel.pose import Pose

NEAR_MM = 16.0  # the weld's shape at the robot is fitted over about this much to each side
SPACING_MM = 0.7
HEADING_SPREAD, BEND_SPREAD = 0.25, 1 / 120  # what is expected of them before any is seen


class Line(NamedTuple):
    offset_mm: float
    heading: float
    bend: float
    """Per mm. All three are positive to the left."""


class Trail:
    def __init__(self) -> None:
        self._points = np.zeros(0, complex)

    def restart(self, points: ArrayLike) -> None:
        self._points = np.array(points, complex, ndmin=1)

    def add(self, point: complex, pose: Pose) -> None:
        """What lies well behind the pose is dropped."""
        if len(self._points) and abs(point - self._points[-1]) < SPACING_MM:
            return  # standing still must not push out what was seen
        is_near = ((self._points - pose.place) * cmath.exp(-1j * pose.heading)).real > -4 * NEAR_MM
        self._points = np.append(self._points[is_near], point)

    def reaches(self, pose: Pose) -> bool:
        """Whether the weld has been seen as far back as the robot, and not only ahead of it."""
        return bool(len(self._points)) and pose.to_robot(self._points[0]).real < NEAR_MM

    def line(self, pose: Pose, ahead_mm: float = 0.0) -> Line | None:
        if not len(self._points):
            return None
        points = (self._points - pose.place) * cmath.exp(-1j * pose.heading) - ahead_mm
        x, y = points.real, points.imag
        nearest_mm = np.abs(x).min()
        near = 1 / (1 + np.square(np.square((np.abs(x) - nearest_mm) / NEAR_MM)))
        terms, weight = np.array([np.ones_like(x), x, x * x / 2]), near
        doubt = 1 + (nearest_mm / NEAR_MM) ** 2  # a bend is not carried far beyond what was seen
        priors = np.diag([1e-6, HEADING_SPREAD**-2, BEND_SPREAD**-2 * doubt**5])
        for _ in range(2):
            fit = np.linalg.solve((weighted := terms * weight) @ terms.T + priors, weighted @ y)
            weight = near / (1 + (y - fit @ terms) ** 2)
        return Line(float(fit[0]), math.atan(fit[1]), float(fit[2]))
