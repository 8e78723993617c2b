"""Distances and a path for a source that has no odometry."""

from dataclasses import dataclass
from typing import NamedTuple

from flawline.arrays import Array
from flawline.sources.tables import odometry
from flawline.weld.rig import Rig
from flawline.weld.stripes.profile import Profile
from flawline.weld.tracking.motion import Motion
from flawline.weld.travel.odometer import Odometer
from flawline.weld.travel.pose import Move, Pose, Travel

TRUSTED_FRAMES, TRUSTED_MM = 8, 3.0  # a texture that comes and goes is too faint to measure by


@dataclass
class _Run:
    """Frames through which the texture was followed without a break."""

    frames: int = 0
    gone_mm: float = 0.0
    is_trusted: bool = False


class Placing(NamedTuple):
    travel: Travel
    guess: odometry.Pose | None
    run: _Run
    ends_trusted_run: bool

    def pose(self) -> odometry.Pose | None:
        """Ask as late as can be, for later frames add to the trust."""
        return self.guess if self.run.is_trusted else None

    def has_leapt(self) -> bool:
        return self.ends_trusted_run and self.run.is_trusted


class Placer:
    """Sums the odometer's moves. Over frames that it cannot place, the robot is taken to go on as it was going."""

    def __init__(self, rig: Rig) -> None:
        self._odometer, self._pose = Odometer(rig), Pose()
        self._run, self._usual_mm, self._has_begun = _Run(), 0.0, False
        self._is_mounted, self._welds = bool(rig.mount), [0, 0]
        self._across = rig.stripe_across_travel() if rig.mount else int("horizontal" not in rig.laser.planes)

    def note_welds(self, is_measured: tuple[bool, bool]) -> None:
        """Without a mount, the stripe across the weld is the one that has had a weld for longer."""
        self._welds = [count + flag for count, flag in zip(self._welds, is_measured, strict=True)]
        if self._welds[1 - self._across] > self._welds[self._across] and not self._is_mounted:
            self._across = 1 - self._across

    def update(self, frame: Array, profiles: list[Profile | None], motion: Motion) -> Placing:
        move, is_doubted = travel = self._odometer.update(frame, profiles, self._across, motion)
        ends_trusted_run = not move and self._run.is_trusted
        run = self._run = self._run if move else _Run()
        if move:
            run.frames, run.gone_mm = run.frames + 1, run.gone_mm + move.shift.real
            run.is_trusted |= run.frames >= TRUSTED_FRAMES and abs(run.gone_mm) > TRUSTED_MM
            if run.is_trusted:
                self._usual_mm += (0.3 if self._has_begun else 1) * (move.shift.real - self._usual_mm)
                self._has_begun = True
        is_guessed = not move and self._pose != Pose()
        self._pose = self._pose.after(move or Move(self._usual_mm))
        pose = None if is_guessed or is_doubted else self._pose.as_odometry()
        return Placing(travel, pose, run, ends_trusted_run)
