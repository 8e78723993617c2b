"""Where the robot is: by the plate's texture, else by its wheels, else by the commands."""

import math
from collections import deque
from itertools import takewhile
from typing import NamedTuple

from flawline.weld.travel.pose import Move, Pose

SLIP_MM = 40.0  # of travel, over which slip is averaged


class Wheels(NamedTuple):
    """A robot's own count."""

    distance_mm: float
    heading_deg: float | None = None


class _Command(NamedTuple):
    time_s: float
    pose: Pose
    """That all before it would have led to."""
    speed_mm_s: float
    turn_rate: float


class Commands:
    def __init__(self) -> None:
        self._newest_first: deque[_Command] = deque(maxlen=1000)

    def add(self, time_s: float, speed_mm_s: float, turn_rate: float) -> None:
        self._newest_first.appendleft(_Command(time_s, self._pose(time_s), speed_mm_s, turn_rate))

    def _pose(self, time_s: float) -> Pose:
        for since_s, pose, speed, turn_rate in self._newest_first:
            if since_s <= time_s:
                return pose.after(Move.on_arc(speed * (time_s - since_s), turn_rate * (time_s - since_s)))
        return self._newest_first[-1].pose if self._newest_first else Pose()

    def move(self, from_s: float, to_s: float) -> Move:
        return self._pose(from_s).move_to(self._pose(to_s))

    def since(self, time_s: float) -> tuple[list[float], list[float]]:
        """The speeds and the turn rates that have been in force."""
        later = list(takewhile(lambda each: each.time_s > time_s, self._newest_first))
        first = self._newest_first[len(later)][2:] if len(later) < len(self._newest_first) else (0.0, 0.0)
        return [first[0], *(each.speed_mm_s for each in later)], [first[1], *(each.turn_rate for each in later)]


class Step(NamedTuple):
    """From one frame to the next, by each witness that there is."""

    seconds: float
    commanded: Move
    seen: Move | None
    rolled: Move | None

    def sweep_mm(self, ahead_mm: float) -> float:
        """How far the stripe may have gone."""
        return max(move.sweep_mm(ahead_mm) for move in (self.commanded, self.seen or self.rolled or self.commanded))


class Reckoning:
    def __init__(self, delay_s: float) -> None:
        self.commands, self._delay_s = Commands(), delay_s
        self.then = Pose()
        """As the newest frame was taken."""
        self.drift = 0.0
        """The angle by which the robot slips to the left of its heading."""
        self._taken_s: float | None = None
        self._wheels: Wheels | None = None
        self._grip = 1.0  # the share of the wheels' count that the robot really goes

    def _rolled(self, wheels: Wheels | None, commanded: Move) -> Move | None:
        last, self._wheels = self._wheels, wheels
        if not (last and wheels):
            return None
        turn = commanded.turn
        if last.heading_deg is not None and wheels.heading_deg is not None:
            turn = math.radians(math.remainder(wheels.heading_deg - last.heading_deg, 360))
        return Move.on_arc(wheels.distance_mm - last.distance_mm, turn)

    def commanded(self, taken_s: float) -> Move:
        """Between the last frame and one that was taken then."""
        last_s = taken_s if self._taken_s is None else self._taken_s
        return self.commands.move(last_s - self._delay_s, taken_s - self._delay_s)

    def update(self, taken_s: float, seen: Move | None, wheels: Wheels | None) -> Step:
        """The picture leads, for wheels slip. They carry on where it fails, less the slip that it has shown."""
        commanded, seconds = self.commanded(taken_s), 0.0 if self._taken_s is None else taken_s - self._taken_s
        rolled, self._taken_s = self._rolled(wheels, commanded), taken_s
        if seen and commanded.shift.real > 0:
            self.drift += (seen.shift.imag - (seen.turn / 2 + self.drift) * seen.shift.real) / (
                SLIP_MM + abs(seen.shift)
            )
            if rolled:
                self._grip += (seen.shift.real - self._grip * rolled.shift.real) / (SLIP_MM + abs(rolled.shift))
        guess = rolled._replace(shift=rolled.shift * self._grip) if rolled else commanded
        self.then = self.then.after(seen or self._slipped(guess))
        return Step(max(seconds, 0.0), commanded, seen, rolled)

    def _slipped(self, move: Move) -> Move:
        return move._replace(shift=move.shift * complex(1, self.drift))

    def now(self, now_s: float) -> Pose:
        """With the commands that the newest frame does not show yet."""
        since_s = now_s if self._taken_s is None else self._taken_s - self._delay_s
        return self.then.after(self._slipped(self.commands.move(since_s, now_s)))
