from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from flawline.cli.run import SETTINGS, run_command
from flawline.connector.recipe import ConnectorRecipe


def connector(
    source: list[Path],
    /,
    *,
    out: Path | None = None,
    recipe: Path | None = None,
    jobs: int | None = None,
    settings: Annotated[ConnectorRecipe | None, Parameter(name="*", group=SETTINGS)] = None,
) -> int:
    """Trace the wires inside spring-wire sockets and judge each part.

    Args:
        source: An image, which is one part, or a folder of them.
        out: Folder for the results; by default a new one under flawline-results.
        recipe: TOML file of settings. `flawline recipe connector` prints one.
        jobs: Cores to use; by default all.
    """
    return run_command("connector", source, recipe, settings, out, jobs)
