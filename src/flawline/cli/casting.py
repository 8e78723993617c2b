from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from flawline.casting.recipe import CastingRecipe, Zone
from flawline.cli.run import SETTINGS, Run, run_command


class Options(CastingRecipe):
    """Zones are too long for a command line."""

    zones: Annotated[list[Zone], Parameter(parse=False)] = []


def casting(
    source: list[Path],
    /,
    *,
    run: Run | None = None,
    settings: Annotated[Options | None, Parameter(name="*", group=SETTINGS)] = None,
) -> int:
    """Find flaws in a casting by following them through an X-ray sequence.

    Args:
        source: A folder of views, a multi-frame file, a video, image files, or a folder of such parts.
    """
    return run_command("casting", source, run or Run(), settings)
