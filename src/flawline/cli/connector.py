from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from flawline.cli.run import SETTINGS, Run, run_command
from flawline.connector.recipe import ConnectorRecipe


def connector(
    source: list[Path],
    /,
    *,
    run: Run | None = None,
    settings: Annotated[ConnectorRecipe | None, Parameter(name="*", group=SETTINGS)] = None,
) -> int:
    """Trace the wires inside spring-wire sockets and judge each part.

    Args:
        source: An image, which is one part, or a folder of them.
    """
    return run_command("connector", source, run or Run(), settings)
