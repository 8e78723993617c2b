"""Hazards and harmless oddities, met by the simulated crawler in sun, each with several seeds and three heads.

    uv run python benchmarks/weld_hazards.py [SEEDS] [NAME...]

Each trouble begins when the stripe across the weld reaches 160 mm. SEEDS is a count, or a range as in 6:12.
"""

import cmath
import math
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import cv2
import numpy as np

from flawline.weld.simulate.crawler import AHEAD_MM, Crawler, steer
from flawline.weld.simulate.laser import Head
from flawline.weld.simulate.site import Course, FilletCourse, Thing, straight
from flawline.weld.travel.pose import Pose

AT = 160.0
HEADS = Head((640, 480)), Head((480, 360), "green"), Head((640, 480), cross=False)


def trials(rng: np.random.Generator) -> dict[str, tuple]:
    """Each is a site, whether the robot must stop, what befalls it, and settings."""
    side, weld, short = rng.choice([-1j, 1j]), straight(-30, 400), straight(-30, AT)
    sizes = {"width_mm": rng.uniform(12, 24), "height_mm": rng.uniform(1.8, 3)}
    beside, turn = side * (sizes["width_mm"] / 2 + rng.uniform(10, 30)), "left" if side.imag > 0 else "right"

    def site(*things, welds=(weld,), route=(), **more):
        return Course(list(welds), list(route), things=things, **sizes | more)

    def tee(degrees=90, back_mm=0, **more):
        way = cmath.rect(1, side.imag * math.radians(degrees))
        return site(welds=(weld, straight(AT + 10 - back_mm * way, AT + 10 + 220 * way)), **more)

    def across(size_mm):
        return site(Thing(AT + size_mm / 2 - 90j, AT + size_mm / 2 + 90j, size_mm, size_mm, True), route=["straight"])

    drops = rng.uniform(60, 300, 25) + 1j * rng.choice([-1, 1], 25) * rng.uniform(16, 70, 25)
    return {
        "hose beyond": (site(Thing(AT, 400, 16, 16, True), welds=[short]), True, {}, {}),
        "cable beyond": (site(Thing(AT, 400, 4, 4, True), welds=[short]), True, {}, {}),
        "hose across": (across(16), True, {}, {}),
        "cable across": (across(4), True, {}, {}),
        "lug beside": (site(Thing(AT + beside, AT + 80 + beside, 10, 30)), True, {}, {}),
        "bolt beside": (site(Thing(AT + beside, AT + 10 + beside, 10, 12)), True, {}, {}),
        "hole beside": (site(Thing(AT + 55 * side, AT + 60 + 55 * side, 50, -40)), True, {}, {}),
        "small tee, no route": (tee(branch_scale=0.4), True, {}, {}),
        "small crossing, no route": (tee(back_mm=100, branch_scale=0.4), True, {}, {}),
        "laser dies": (site(), True, {"laser": 0}, {}),
        "lift": (site(), True, {"lift_mm": 12}, {}),
        "stall": (site(), True, {"grip": 0}, {}),
        "wheels spin": (site(), True, {"grip": 0}, {"has_odometry": True}),
        "slide back": (site(), True, {"grip": 0, "slide": -15}, {}),
        "slide aside": (site(), True, {"slide": 12 * side}, {}),
        "night falls": (site(), True, {"daylight": 0}, {}),
        "stall at a fillet": (FilletCourse(), True, {"grip": 0}, {"joint": "fillet"}),
        "spatter": (site(*(Thing(each, each + 4, 4, 2, True) for each in drops)), False, {}, {}),
        "small tee, turn": (tee(branch_scale=0.5, route=[turn]), False, {}, {}),
        "tee, straight on": (tee(route=["straight"]), False, {}, {}),
        "large crossing": (tee(back_mm=100, branch_scale=1.4, route=["straight"]), False, {}, {}),
        "branch at 55°": (tee(55, route=[turn]), False, {}, {}),
        "branch at 125°": (tee(125, route=[turn]), False, {}, {}),
        "15% of slip": (site(), False, {"grip": 0.85, "slide": 0.6 * side}, {}),
        "night, with odometry": (site(), False, {"daylight": 0}, {"has_odometry": True}),
        "100 mm/s": (tee(route=[turn]), False, {}, {"speed_mm_s": 100}),
        "fillet": (FilletCourse(), False, {}, {"joint": "fillet"}),
    }


def run(case: tuple[str, int]) -> tuple[bool, str | None, float, float]:
    """Whether it had to stop, the code that it stopped with, the mm commanded after the trouble, and the RMS offset."""
    cv2.setNumThreads(1)
    name, seed = case
    course, must_stop, faults, settings = trials(rng := np.random.default_rng(seed))[name]
    start, beyond_mm = Pose(1j * rng.uniform(-3, 3), math.radians(rng.uniform(-2, 2))), []

    def mishap(crawler, guidance):
        if beyond_mm or crawler.pose.gone_mm + AHEAD_MM >= AT:
            vars(crawler).update(faults)
            beyond_mm.append(guidance.speed_mm_s / 20)

    head = HEADS[seed % 3]
    if isinstance(course, FilletCourse):  # the camera must face the wall
        head = Head(head.size, head.colour, len(head.normals) == 2, (-190, -110, 150))
    journey = steer(Crawler(course, head, start, seed), AT + 90 * (not must_stop), mishap=mishap, **settings)
    code, errors = journey.messages[-1].code, journey.errors_mm[len(journey.errors_mm) // 2 :]
    if bool(code) != must_stop or code == "waiting":
        print(f"FAULT {name}, seed {seed}, at {journey.places[-1]:.0f}: {journey.messages[-1].reason}", flush=True)
    return must_stop, code, sum(beyond_mm), float(np.sqrt(np.mean(errors**2)))


if __name__ == "__main__":
    seeds = range(*map(int, (sys.argv[1:] or ["6"])[0].split(":")))
    names = sys.argv[2:] or list(trials(np.random.default_rng(0)))
    with ProcessPoolExecutor() as pool:
        results = pool.map(run, product(names, seeds))
        for name in names:
            (must_stop, *_), codes, beyond_mm, rms = zip(*(next(results) for _ in seeds), strict=True)
            figure = (
                f"within {max(beyond_mm):.0f} mm" if must_stop else f"{np.sqrt(np.mean(np.square(rms))):.2f} mm RMS"
            )
            print(f"{name}: {dict(Counter(code or 'drove on' for code in codes))}, {figure}", flush=True)
