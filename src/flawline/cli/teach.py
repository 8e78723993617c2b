from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from flawline.cli.terminal import say, working
from flawline.connector.recipe import ConnectorRecipe
from flawline.model.words import counted


def teach_connector(
    *,
    good: Annotated[list[Path], Parameter(consume_multiple=True)],
    out: Path = Path("recipe.toml"),
    recipe: Path | None = None,
    jobs: int | None = None,
) -> None:
    """Learn a type of socket from pictures of good parts, and write its recipe.

    Args:
        good: The pictures, or folders of them.
        out: The recipe to write.
        recipe: A recipe whose other settings are kept.
        jobs: Cores to use; by default all.
    """
    from flawline.outputs.folder import check_new_file
    from flawline.teach.connector import teach

    check_new_file(out)
    with working(jobs) as work:
        taught = teach(good, ConnectorRecipe.load(recipe), work)
    out.write_text(taught.recipe.to_toml(), encoding="utf-8")
    for source, cause in taught.left_out.items():
        say(f"Left out {source}: {cause}")
    say(f"Wrote {out}: {counted(taught.recipe.wires, 'wire')}, from {counted(taught.examples, 'picture')}.")
    failed = taught.failed_in_turn
    names = f": {', '.join(failed)}" if failed else ""
    say(f"Left out in turn, {len(failed)} of {taught.examples} would not be accepted{names}.")
    if taught.left_out:
        say(f"Parts like the {len(taught.left_out)} named above will not be accepted. If good, are they another type?")
