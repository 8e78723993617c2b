import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flawline
from flawline.weld.simulate import crawler
from flawline.weld.simulate.footage import Run
from flawline.weld.simulate.laser import Head
from flawline.weld.steering.pid import Pid
from flawline.weld.steering.trail import Pose, Trail

SIZE = (320, 240)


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
        trail.add(pose.to_world(complex(x, offset + slope * x)))
    assert trail.line(pose)[:2] == pytest.approx((offset, math.atan(slope)), abs=0.02)


@pytest.mark.parametrize("seed", [1, 3])
def test_the_crawler_settles_and_turns_at_the_junction(seed):
    journey = crawler.steer(course := crawler.make_course(seed, 400), seed, 400, SIZE)
    turning = [each for each in journey.messages if each.state == "turning"]
    assert journey.messages[-1].state == "following"
    assert all((each.turn_deg_s > 0) == (course.route == ["left"]) and not each.speed_mm_s for each in turning)
    assert len(turning) > 60
    assert journey.errors_mm[140:].max() < 3
    assert max(each.speed_mm_s for each in journey.messages) == crawler.SPEED_MM_S


@pytest.mark.parametrize(("route", "reason"), [([], "route does not say"), (["stop"], "route ends")])
def test_it_stops_at_a_junction_unless_told_to_go_on(route, reason):
    journey = crawler.steer(course := crawler.make_course(1, 300), 1, 300, SIZE, route=route)
    assert reason in journey.messages[-1].reason
    assert journey.places[-1].real < course.welds[0][2 * 280].real + 5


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


def test_a_turn_that_finds_no_weld_fails(frames):
    drive = Drive(frames)
    drive.pilot.state, drive.pilot._action = "turning", "left"
    assert "turn failed" in drive.see(dark(140)).reason


def test_a_straight_drive_gives_the_mount(run, tmp_path, monkeypatch):
    monkeypatch.setattr(Run, "_middle", lambda self, frame: crawler.SIDE_MM)
    (drive := Run(frames=30)).save(tmp_path)
    words = ["calibrate", "--drive", "clip.mp4", "--rig", "rig.toml", "--ahead-mm", crawler.AHEAD_MM]
    assert run(*words, "--out", "mounted.toml").status == 0
    found, true = flawline.weld.Rig.load("mounted.toml").mount, crawler.mounted(drive.head).mount
    assert np.allclose(found.rotation, true.rotation, atol=0.015)
    assert np.allclose(found.camera_mm, true.camera_mm, atol=2)
    assert "never steers" in run("weld", "clip.mp4", "--steer", "stdout", "--max-speed-mm-s", 9).err
