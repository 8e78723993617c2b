import math
from pathlib import Path
from typing import get_args

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flawline
from flawline.weld.calibration.mount import find_mount
from flawline.weld.simulate import crawler
from flawline.weld.simulate.footage import Run
from flawline.weld.simulate.laser import Head
from flawline.weld.simulate.site import Course, FilletCourse, Thing, make_course, straight
from flawline.weld.steering.branches import Branch
from flawline.weld.steering.monitors.motion import MotionMonitor
from flawline.weld.steering.pid import Pid
from flawline.weld.steering.reckoning import Step
from flawline.weld.steering.stop import StopCode
from flawline.weld.steering.trail import Trail
from flawline.weld.travel.pose import Move, Pose

SIZE = (320, 240)
AT = 90  # mm ahead of the start, where trouble lies
WELD, SHORT = straight(-10, 280), straight(-10, AT - 8)


def site(*things, welds=(WELD,), route=(), **more):
    return Course(list(welds), list(route), things=things, **more)


def tee(**more):
    return site(welds=[WELD, straight(AT + 10, AT + 10 + 150j)], **more)


def drive_on(course, length_mm, head=None, **settings):
    return crawler.steer(crawler.Crawler(course, head or Head(SIZE), Pose(), 1), length_mm, **settings)


@given(st.lists(st.floats(-1e3, 1e3), min_size=1, max_size=50))
def test_the_controller_keeps_its_limit_and_does_not_wind_up(errors):
    pid = Pid(1.0, 0.5, 0.0, limit=2.0, max_integral=10.0)
    assert all(abs(pid.update(error, 0, 1)) <= 2 for error in errors)
    pid.reset()
    for _ in range(100):
        pid.update(50, 0, 1)
    assert pid.update(-1, 0, 1) < 0


@given(st.floats(-5, 5), st.floats(-0.15, 0.15), st.floats(-math.pi, math.pi))
def test_the_trail_gives_offset_and_heading_in_the_robots_frame(offset, slope, heading):
    pose, trail = Pose(100 + 50j, heading), Trail()
    for x in np.arange(-60, 60, 1.5):
        trail.add(pose.to_world(complex(x, offset + slope * x)), pose)
    assert trail.line(pose)[:2] == pytest.approx((offset, math.atan(slope)), abs=0.02)


@pytest.mark.parametrize("seed", [1, 3])
def test_the_crawler_settles_and_turns_at_the_junction(seed):
    journey = crawler.steer(
        crawler.Crawler(course := make_course(seed, 400), Head(SIZE), crawler.far_off(seed), seed), 400
    )
    turning = [each for each in journey.messages if each.state == "turning"]
    assert journey.messages[-1].state == "following"
    assert all((each.turn_deg_s > 0) == (course.route == ["left"]) and not each.speed_mm_s for each in turning)
    assert len(turning) > 60
    assert journey.errors_mm[140:].max() < 2.5
    assert max(each.speed_mm_s for each in journey.messages) == crawler.SPEED_MM_S


@pytest.mark.parametrize(("route", "reason"), [([], "route does not say"), (["stop"], "route ends")])
def test_it_stops_at_a_junction_unless_told_to_go_on(route, reason):
    journey = drive_on(tee(), 140, route=route)
    assert reason in journey.messages[-1].reason
    assert journey.places[-1].real < AT + 11


@pytest.mark.parametrize(
    ("course", "code", "within_mm"),
    [
        (site(Thing(AT, 200, 16, 16, True), welds=[SHORT]), "obstacle", 10),
        (site(Thing(AT - 6, 200, 6, 2, True), welds=[SHORT]), "not_the_weld", 15),
        (site(Thing(AT + 78 - 90j, AT + 78 + 90j, 16, 16, True), route=["left"]), "obstacle", 5),
        (site(Thing(AT + 2 - 90j, AT + 2 + 90j, 4.5, 4.5, True), route=["straight"]), "obstacle", 15),
        (site(Thing(AT - 25j, AT + 60 - 25j, 10, 30)), "obstacle", 15),
        (site(Thing(AT - 55j, AT + 60 - 55j, 40, -40)), "plate_missing", 15),
        (site(Thing(AT + 15 - 150j, AT + 15 + 150j, 30, 6.5), route=["straight"]), "obstacle", 15),
        (site(Thing(AT + 90 - 150j, AT + 90 + 150j, 180, -6.5)), "plate_missing", 25),
        (site(welds=[SHORT]), "weld_lost", 10),
    ],
)
def test_it_stops_for_what_is_not_its_weld(course, code, within_mm):
    journey = drive_on(course, 70, Head(SIZE, cross=all(abs(each.start.imag) < 150 for each in course.things)))
    assert journey.messages[-1].code == code
    assert journey.places[-1].real + crawler.AHEAD_MM < AT + within_mm


@pytest.mark.parametrize(
    ("faults", "has_odometry", "code"),
    [
        ({"lift_mm": 12}, False, "stand_off"),
        ({"grip": 0}, False, "motion_differs"),
        ({"grip": 0}, True, "motion_differs"),
        ({"grip": 0, "slide": -15}, False, "motion_differs"),
        ({"daylight": 0}, False, "motion_unseen"),
        ({"daylight": 0}, True, None),
        ({"daylight": 0, "grip": 0}, True, "motion_differs"),
    ],
)
def test_it_stops_when_it_does_not_ride_as_it_should(faults, has_odometry, code):
    def mishap(robot, guidance):
        if guidance.seq == 22:
            vars(robot).update(faults)

    journey = drive_on(site(), 45, mishap=mishap, has_odometry=has_odometry)
    assert journey.messages[-1].code == code
    assert not code or 22 < len(journey.messages) < 35


def test_the_robots_width_and_clearance_let_it_pass():
    course = site(Thing(AT - 60j, AT + 60 - 60j, 10, 30), Thing(AT + 20j, AT + 20 + 20j, 8, 7))
    assert drive_on(course, 50, robot_width_mm=70, clearance_mm=9).messages[-1].code is None


def test_a_tee_of_deep_grooves_is_a_junction():
    branch = Branch(0j, 0.0, -8, 7)
    assert (branch.is_a_weld(), branch._replace(height_mm=8).is_a_weld()) == (True, False)


def test_a_small_tee_is_seen():
    journey = drive_on(tee(branch_scale=0.4), 60, Head(cross=False))
    assert journey.messages[-1].code == "junction_unplanned"


def test_a_turn_ends_when_the_laser_dies_or_the_branch_does():
    def blind(robot, guidance):
        robot.laser = robot.pose.heading < math.radians(15)

    messages = drive_on(tee(route=["left"]), 140, mishap=blind).messages
    assert messages[-1].code == "stripe_lost"
    assert sum(each.turn_deg_s for each in messages if each.state == "turning") / 20 < 15 + 10
    stub = site(welds=[WELD, straight(AT + 10, AT + 10 + 36j)], route=["left"])
    assert drive_on(stub, 160, max_turn_deg_s=60).messages[-1].code == "turn_failed"


def test_sideways_slip_leaves_no_offset():
    journey = drive_on(site(), 200, mishap=lambda robot, _: setattr(robot, "slide", 0.9j))
    assert journey.errors_mm[-25:].mean() < 0.35


CORNER = Head(SIZE, cross=False, camera_mm=(-190, -110, 150))


def test_a_fillet_is_followed_at_a_set_distance():
    journey = drive_on(FilletCourse(), 400, CORNER, joint="fillet", weld_offset_mm=-6)
    assert (journey.messages[-1].code, journey.places[-1].imag) == (None, pytest.approx(6, abs=0.3))
    assert journey.places.imag.max() < 7  # it overshoots on the way
    assert not any(
        each.speed_mm_s for each in drive_on(FilletCourse(), 20, CORNER, joint="fillet", weld_offset_mm=40).messages
    )
    with pytest.raises(flawline.InputError, match="route needs a butt"):
        drive_on(FilletCourse(), 20, CORNER, joint="fillet", route=["stop"])


@given(st.floats(5, 500), st.floats(0.75, 1.25), st.floats(-1, 0.4), st.integers(0, 1000))
def test_slip_and_jitter_pass_and_a_steady_fault_does_not(speed, grip, fault, seed):
    monitor, told = MotionMonitor(speed), Move(speed / 20)

    def stops(share, frames):
        seconds = 0.05 + np.diff(np.random.default_rng(seed).uniform(0, 0.02, frames + 1))
        return any(
            monitor.check(Step(each, told, Move(share * told.shift), None), ([speed], [0]), 1, True) for each in seconds
        )

    assert not stops(grip, 100)
    assert stops(fault, 7 + math.ceil(15 / told.shift))


@pytest.fixture(scope="module")
def frames():
    return list(Run(Head(SIZE), frames=24).images())


class Drive:
    def __init__(self, frames):
        rig = crawler.mounted(Head(SIZE))
        self.tracker, self.pilot, self.now = (
            flawline.weld.Tracker(rig),
            flawline.weld.Pilot(rig, max_speed_mm_s=30),
            0.0,
        )
        assert not self.pilot.start(self.now)
        assert self.see(frames[:8]).command == "stop"
        assert self.pilot.start(self.now)
        assert self.see(frames[8:18]).command == "drive"

    def see(self, frames, late=0.0):
        for frame in frames:
            self.now += 0.05
            guidance = self.pilot.update(self.tracker.update(frame, self.now), frame, self.now + late)
        return guidance


def dark(count):
    return list(np.random.default_rng(0).integers(0, 9, (count, *SIZE[::-1], 3), np.uint8))


@pytest.mark.parametrize(
    ("mishap", "reason"),
    [
        (lambda drive, frames: drive.see(dark(4)), "lost"),
        (lambda drive, frames: drive.see([frames[17]] * 4), "frozen"),
        (lambda drive, frames: drive.see([cv2.add(frames[17], each // 2) for each in dark(5)]), "stalled"),
        (lambda drive, frames: drive.see(frames[14:18]), "repeats"),
        (lambda drive, frames: drive.see(frames[18:19], late=0.21), "late"),
        (lambda drive, frames: drive.pilot.tick(drive.now + 0.21), "No new frame"),
    ],
)
def test_a_stop_holds_until_the_operator_starts_again(frames, mishap, reason):
    drive = Drive(frames)
    guidance = mishap(drive, frames)
    assert (guidance.command, guidance.speed_mm_s, guidance.turn_deg_s) == ("stop", 0, 0)
    assert reason in guidance.reason
    drive.now += 0.3
    assert drive.see(frames[12:]).command == "stop"
    assert drive.pilot.start(drive.now)


def test_a_short_dropout_is_driven_through(frames):
    drive = Drive(frames)
    assert drive.see(dark(3)).command == drive.see(frames[20:]).command == "drive"


def test_it_does_not_start_on_a_hose_or_without_texture():
    hose, dark_plate = (
        crawler.Crawler(site(Thing(0, 200, 10, 7, True), height_mm=0.1), Head(SIZE), Pose(), 1),
        crawler.Crawler(site(), Head(SIZE), Pose(), 1),
    )
    dark_plate.daylight = 0
    for robot, codes in ((hose, {"obstacle", "not_the_weld"}), (dark_plate, {"motion_unseen"})):
        tracker, pilot = (
            flawline.weld.Tracker(rig := crawler.mounted(robot.head)),
            flawline.weld.Pilot(rig, max_speed_mm_s=30),
        )
        for now in np.arange(12) / 20:
            pilot.update(tracker.update(frame := robot.look(), now), frame, now)
        assert (pilot.start(now), pilot.objection.code in codes) == (False, True)


def test_a_drive_along_a_fillet_gives_the_mount(tmp_path):
    for number in range(30):
        frame = crawler.Crawler(FilletCourse(), CORNER, Pose(1.5 * number), 1, sun=False).look()
        cv2.imwrite(tmp_path / f"{number}.png", frame[..., ::-1])
    found, true = find_mount(tmp_path, CORNER.rig, crawler.AHEAD_MM, "fillet")[0], crawler.mounted(CORNER).mount
    assert np.allclose(found.rotation, true.rotation, atol=0.04)
    assert found.camera_mm[2] == pytest.approx(true.camera_mm[2], abs=5)


def test_every_stop_code_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs/steering.md").read_text(encoding="utf-8")
    assert [code for code in get_args(StopCode) if f"`{code}`" not in manual] == []


def test_a_straight_drive_gives_the_mount(run, tmp_path, monkeypatch):
    monkeypatch.setattr(Run, "_middle", lambda self, frame: crawler.SIDE_MM)
    (drive := Run(frames=30)).save(tmp_path)
    words = ["calibrate", "--drive", "clip.mp4", "--rig", "rig.toml", "--ahead-mm", crawler.AHEAD_MM]
    assert run(*words, "--out", "mounted.toml").status == 0
    found, true = flawline.weld.Rig.load("mounted.toml").mount, crawler.mounted(drive.head).mount
    assert np.allclose(found.rotation, true.rotation, atol=0.015)
    assert np.allclose(found.camera_mm, true.camera_mm, atol=2)
    assert "never steers" in run("weld", "clip.mp4", "--steer", "stdout", "--max-speed-mm-s", 9).err
