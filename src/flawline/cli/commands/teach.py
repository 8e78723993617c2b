from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from flawline.casting.recipe import CastingRecipe
from flawline.cli.terminal import say, working
from flawline.connector.recipe import ConnectorRecipe
from flawline.core.wording import counted

teach = App(help="Learn a part type from good parts.")


@teach.command(name="casting")
def teach_casting(
    *,
    good: Annotated[list[Path], Parameter(consume_multiple=True)],
    out: Path = Path("recipe.toml"),
    recipe: Path | None = None,
    mm_per_px: float | None = None,
    jobs: int | None = None,
) -> None:
    """Learn a type of casting from sequences of sound parts, and write its recipe.

    Args:
        good: The sequences, or a folder of them.
        out: The recipe to write. What was learnt goes beside it, as .npz.
        recipe: A recipe whose other settings are kept.
        mm_per_px: Size of a pixel at the part.
        jobs: Cores to use; by default all.
    """
    from flawline.casting.comparison.taught_file import save_taught
    from flawline.casting.teach.part_type import teach as learn
    from flawline.outputs.folder import check_new_file

    base, learnt = CastingRecipe.load(recipe, mm_per_px=mm_per_px), out.with_suffix(".npz")
    check_new_file(out)
    check_new_file(learnt)
    with working(jobs) as threads:
        taught = learn(good, base, threads)
    save_taught(learnt, taught.part)
    out.write_text(base.model_copy(update={"taught": learnt}).to_toml(out.parent), encoding="utf-8")
    for source, cause in taught.left_out.items():
        say(f"Left out {source}: {cause}")
    say(f"Wrote {out} and {learnt}, from {counted(len(taught.part.examples), 'sequence')}. Keep the two together.")
    if len(taught.part.examples) == 1:
        say("One example cannot show how sound parts vary, so only gross deviations will be found. Three are better.")
    say("Simulated round voids in aluminium, put into the examples, that were found:")
    for size, found, tried in taught.detection:
        say(f"  {size:>8}  {found} of {tried}")


@teach.command(name="connector")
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
    from flawline.connector.teach.part_type import teach as learn
    from flawline.outputs.folder import check_new_file

    check_new_file(out)
    with working(jobs) as threads:
        taught = learn(good, ConnectorRecipe.load(recipe), threads)
    out.write_text(taught.recipe.to_toml(), encoding="utf-8")
    for source, cause in taught.left_out.items():
        say(f"Left out {source}: {cause}")
    say(f"Wrote {out}: {counted(taught.recipe.wires, 'wire')}, from {counted(taught.examples, 'picture')}.")
    failed = taught.failed_in_turn
    names = f": {', '.join(failed)}" if failed else ""
    say(f"Left out in turn, {len(failed)} of {taught.examples} would not be accepted{names}.")
    if taught.left_out:
        say(f"Parts like the {len(taught.left_out)} named above will not be accepted. If good, are they another type?")
