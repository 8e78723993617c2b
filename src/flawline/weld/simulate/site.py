"""What a simulated crawler drives on: welds with things that lie about, or a fillet. Points are x + iy, in mm."""

import cmath
import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from flawline.arrays import Array
from flawline.weld.simulate.laser import Head, Relief
from flawline.weld.simulate.seam import bead

MAP_MM, MARGIN_MM = 0.4, 110.0  # a pixel of the wall's map, and its reach beyond the welds
FAR_MM, GLINT_MM = 99.0, 32.0  # from any weld; and right of the stripes' cross, beyond which flanks face the sun


class View(NamedTuple):
    """For each of the camera's pixels, the spot that it sees."""

    x: Array
    y: Array
    """In the head's frame."""
    lit: Array
    u: Array
    v: Array
    """In the plate's texture."""
    from_flank_mm: Array


class Thing(NamedTuple):
    """A round hose, or with square sides a lug, or below 0 a hole."""

    start: complex
    end: complex
    width_mm: float
    height_mm: float
    is_round: bool = False

    def heights(self, places: Array) -> Array:
        on = (places - self.start) / cmath.rect(1, cmath.phase(self.end - self.start))
        across = 2 * on.imag / self.width_mm
        shape = 0.5 + 0.5 * np.sqrt(np.maximum(1 - across**2, 0)) if self.is_round else 1
        return np.asarray(
            self.height_mm * shape * ((np.abs(across) < 1) & (on.real > 0) & (on.real < abs(self.end - self.start)))
        )


@dataclass(frozen=True)
class Course:
    welds: list[Array]
    """Centre lines: the first is followed, and the others branch from it."""
    route: list[str]
    width_mm: float = 20.0
    height_mm: float = 2.5
    branch_scale: float = 1.0
    things: tuple[Thing, ...] = ()

    @cached_property
    def _maps(self) -> tuple[complex, Array, Array]:
        """Their corner, the heights, and the distance to the nearest weld."""
        points = np.concatenate(self.welds)
        corner = complex(points.real.min(), points.imag.min()) - MARGIN_MM * (1 + 1j)
        far = (complex(points.real.max(), points.imag.max()) + MARGIN_MM * (1 + 1j) - corner) / MAP_MM
        y, x = np.indices((int(far.imag), int(far.real)))
        heights, nearest = np.zeros(x.shape, np.float32), np.full(x.shape, FAR_MM, np.float32)
        for number, weld in enumerate(self.welds):
            cells, scale, near = (
                (weld - corner) / MAP_MM,
                self.branch_scale if number else 1,
                np.zeros(x.shape, np.uint8),
            )
            near[cells.imag.astype(int), cells.real.astype(int)] = 1
            inside = cv2.dilate(near, np.ones((int(1.3 * scale * self.width_mm / MAP_MM),) * 2, np.uint8)) > 0
            apart = (
                MAP_MM
                * KDTree(np.column_stack([cells.real, cells.imag])).query(np.column_stack([x[inside], y[inside]]))[0]
            )
            heights[inside] = np.maximum(heights[inside], scale * self.height_mm * bead(apart, scale * self.width_mm))
            nearest[inside] = np.minimum(nearest[inside], apart)
        for thing in self.things:
            own = thing.heights(corner + MAP_MM * (x + 1j * y))
            heights = np.where(own != 0, own, heights).astype(np.float32)
        return corner, heights, nearest

    def off_weld_mm(self, place: complex) -> float:
        """Its points lie close enough to be joined by straight lines."""
        feet = []
        for weld in self.welds:
            nearest = min(int(np.abs(weld - place).argmin()), len(weld) - 2)
            on = (place - weld[nearest]) / cmath.rect(1, cmath.phase(weld[nearest + 1] - weld[nearest]))
            feet.append(abs(on.imag) if abs(on.real) < 1 else abs(on))
        return float(min(feet))

    def view(self, head: Head, to_wall: Array, lift_mm: float) -> View:
        """`to_wall` is (2, 3): from x, y and 1 in the head's frame to the wall's x and y."""
        corner, heights, nearest = self._maps
        to_map = to_wall - [[0, 0, corner.real], [0, 0, corner.imag]]
        top_mm = max([self.height_mm * max(self.branch_scale, 1), *(each.height_mm for each in self.things)])
        x, y, lit = head.meet(Relief(heights, to_map / MAP_MM, -lift_mm, top_mm))
        u, v = (sideways * x + onwards * y + start for sideways, onwards, start in to_map.tolist())
        apart = cv2.remap(nearest, u / MAP_MM, v / MAP_MM, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return View(x, y, lit, u, v, np.where(x > GLINT_MM, apart - self.width_mm / 4, FAR_MM))


@dataclass(frozen=True)
class FilletCourse:
    """A straight fillet along x, between the floor that the robot rides on and a wall to its right."""

    leg_mm: float = 9.0
    route: tuple[str, ...] = ()

    def off_weld_mm(self, place: complex) -> float:
        return abs(place.imag)

    def view(self, head: Head, to_wall: Array, lift_mm: float) -> View:
        eye = np.append(to_wall @ [*head.camera_mm[:2], 1], head.camera_mm[2] + lift_mm).astype(np.float32)
        (along, left), down = np.tensordot(to_wall[:, :2].astype(np.float32), head.rays[:2], 1), head.rays[2]
        # The floor, the wall and the face. The face's middle lies over y = 0.
        planes = (eye[2], down), (eye[1] + self.leg_mm / 2, left), (eye[1] + eye[2] - self.leg_mm / 2, left + down)
        reach = np.min([clear / np.maximum(-towards, 1e-3) for clear, towards in planes], axis=0).astype(np.float32)
        x, y = head.camera_mm[:2, None, None].astype(np.float32) + head.rays[:2] * reach
        across = eye[1] - eye[2] + (left - down) * reach
        return View(x, y, np.ones_like(x), eye[0] + along * reach, across + 150, np.full_like(x, FAR_MM))


def _line(
    start: complex, heading: float, length_mm: float, rng: np.random.Generator, bent_mm: tuple[float, float]
) -> Array:
    """Straight but for an S of two curves, each of a radius from 400 to 800 mm."""
    along = np.arange(0, length_mm, 0.5)
    bend = np.sign(sum(bent_mm) / 2 - along) * ((along > bent_mm[0]) & (along < bent_mm[1]))
    headings = heading + np.cumsum(0.5 * bend * rng.choice([-1, 1]) / rng.uniform(400, 800))
    return np.asarray(start + np.cumsum(0.5 * np.exp(1j * headings)))


def straight(start: complex, end: complex) -> Array:
    return np.linspace(start, end, round(2 * abs(end - start)), dtype=complex)


def make_course(seed: int, length_mm: float) -> Course:
    """Curves, and a turn at a T or a + junction after three fifths of the length."""
    rng, first_mm = np.random.default_rng([seed, 6]), 0.6 * length_mm
    first = _line(-100 + 0j, 0.0, first_mm + 300, rng, (200, first_mm + 20))
    way, both_sides = int(rng.choice([-1, 1])), 120 * int(rng.integers(2))
    heading = way * math.radians(rng.uniform(85, 95))
    start = first[int(2 * (first_mm + 100))] - both_sides * cmath.exp(1j * heading)
    second_mm = both_sides + length_mm - first_mm
    second = _line(start, heading, second_mm + 220, rng, (both_sides + 100, second_mm))
    return Course([first, second], ["left" if way > 0 else "right"], rng.uniform(16, 26), rng.uniform(2.0, 3.0))
