from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from flawline.cli.run import SETTINGS, run_command
from flawline.weld.recipe import WeldRecipe


def weld(
    source: list[Path],
    /,
    *,
    out: Path | None = None,
    recipe: Path | None = None,
    jobs: int | None = None,
    settings: Annotated[WeldRecipe | None, Parameter(name="*", group=SETTINGS)] = None,
) -> int:
    """Find, track and measure a weld in the video of a laser stripe.

    Args:
        source: A video, a folder of frames, image files, or a folder of such recordings.
        out: Folder for the results; by default a new one under flawline-results.
        recipe: TOML file of settings. `flawline recipe weld` prints one.
        jobs: Cores to use; by default all.
    """
    return run_command("weld", source, recipe, settings, out, jobs)
