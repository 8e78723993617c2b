import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from flawline.cli import terminal
from flawline.cli.run import SETTINGS, Run, chosen_recipe, run_command, run_jobs
from flawline.core.errors import InputError
from flawline.sources.live.address import is_live
from flawline.weld.grading.limits import Limit
from flawline.weld.inspection import WeldInspection
from flawline.weld.recipe import WeldRecipe


class Options(WeldRecipe):
    """Limits are too long for a command line."""

    limits: Annotated[list[Limit], Parameter(parse=False)] = []
    route: Annotated[list[Literal["straight", "left", "right", "stop"]], Parameter(consume_multiple=True)] = (
        WeldRecipe.model_fields["route"]  # type: ignore[assignment]
    )


def _run_live(address: str, recipe: WeldRecipe, steer: str | None, speed: float | None, run: Run) -> int:
    from flawline.batch.part import Job
    from flawline.sources.parts import live_part
    from flawline.weld.steering.loop import Steering
    from flawline.weld.steering.pilot import Pilot
    from flawline.weld.steering.robot import Terminal, sender

    with ExitStack() as stack:
        steering = None
        if steer and speed is not None:
            pilot = Pilot(max_speed_mm_s=speed, recipe=recipe)
            steering = Steering(pilot, stack.enter_context(sender(steer)), Terminal(terminal.tell))
            terminal.tell("Type start and Enter to move the robot. Enter alone stops it.")
        if steer == "stdout":  # which must then hold nothing but guidance
            terminal.out.file = sys.stderr
            stack.callback(setattr, terminal.out, "file", None)
        terminal.tell("Ctrl-C ends the run and writes its report.")
        return run_jobs([Job(WeldInspection(steering), live_part(address), recipe)], Run(run.out, jobs=1), in_full=True)


def weld(
    source: list[str],
    /,
    *,
    run: Run | None = None,
    steer: str | None = None,
    max_speed_mm_s: float | None = None,
    settings: Annotated[Options | None, Parameter(name="*", group=SETTINGS)] = None,
) -> int:
    """Find, track, measure and grade a weld in the video of a laser stripe, and steer a crawler along it.

    Args:
        source: A video, a folder of frames, image files, a CSV of height profiles, or a folder of recordings.
            Or one live source, such as rtsp://HOST/PATH or camera:0.
        steer: Send guidance from a live source to udp://HOST:PORT, or to stdout.
        max_speed_mm_s: With --steer: the speed, which no message exceeds.
    """
    if (steer is None) != (max_speed_mm_s is None):
        raise InputError("--steer and --max-speed-mm-s go together.")
    if not any(map(is_live, source)):
        if steer:
            raise InputError("--steer needs a live source. A recording never steers a robot.")
        return run_command(WeldInspection(), list(map(Path, source)), run or Run(), settings)
    if len(source) > 1:
        raise InputError("A live source must be the only one.")
    if (run := run or Run()).resume or run.scheduler:
        raise InputError("--resume and --scheduler are for recordings.")
    return _run_live(source[0], chosen_recipe(WeldRecipe, run.recipe, settings), steer, max_speed_mm_s, run)
