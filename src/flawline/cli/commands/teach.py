from pathlib import Path

from cyclopts import App

from flawline.casting.recipe import CastingRecipe
from flawline.cli.results import Paths, labelled_inputs
from flawline.cli.terminal import say, working
from flawline.connector.recipe import ConnectorRecipe
from flawline.core.errors import InputError
from flawline.core.wording import counted

teach = App(help="Learn a part type from good parts.")


@teach.command(name="casting")
def teach_casting(
    *,
    good: Paths = None,
    labels: Paths = None,
    results: Path | None = None,
    out: Path = Path("recipe.toml"),
    recipe: Path | None = None,
    mm_per_px: float | None = None,
    jobs: int | None = None,
) -> None:
    """Learn a type of casting from sequences of sound parts, and write its recipe.

    Args:
        good: The sequences, or a folder of them.
        labels: Those saved from reports, or a station's decisions. Good parts are added, and struck flaws are learnt.
        results: The run's output folder, or the station's data folder, that the labels are of.
        out: The recipe to write. What was learnt goes beside it, as .npz.
        recipe: A recipe whose other settings are kept.
        mm_per_px: Size of a pixel at the part.
        jobs: Cores to use; by default all.
    """
    from flawline.casting.comparison.taught_file import save_taught
    from flawline.casting.labels import box_of, boxed
    from flawline.casting.teach.part_type import MAX_EXAMPLES
    from flawline.casting.teach.part_type import teach as learn
    from flawline.outputs.folder import check_new_file

    decided = labelled_inputs("casting", results, labels)
    sound = [(source, part) for source, part in decided if part.is_bad is False and not boxed(part.rows)]
    if not good and not sound:
        raise InputError("Give sound parts with --good, or --labels with a good part that has no confirmed flaw.")
    sound.sort(key=lambda each: not boxed(each[1].rows, "struck"))  # these have the most to teach
    struck = {source: list(map(box_of, boxed(part.rows, "struck"))) for source, part in sound[:MAX_EXAMPLES]}
    if len(sound) > MAX_EXAMPLES:
        say(f"Of {len(sound)} parts that are labelled good, {MAX_EXAMPLES} are taken: first those with struck flaws.")
    base, learnt = CastingRecipe.load(recipe, mm_per_px=mm_per_px), out.with_suffix(".npz")
    check_new_file(out)
    check_new_file(learnt)
    with working(jobs) as threads:
        taught = learn(good or [], base, threads, struck)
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
    good: Paths = None,
    bad: Paths = None,
    labels: Paths = None,
    results: Path | None = None,
    out: Path = Path("recipe.toml"),
    recipe: Path | None = None,
    ring_mm: float | None = None,
    jobs: int | None = None,
) -> None:
    """Learn a type of socket from pictures of good parts, and write its recipe.

    Args:
        good: The pictures, or folders of them.
        bad: Pictures of bad parts of that type. The limits are placed between the good and the bad.
        labels: The decisions that a station exported, or any table of part and verdict. They add to good and bad.
        results: The station's data folder, or the run's output folder, that the labels are of.
        out: The recipe to write. What was learnt goes beside it, as .npz.
        recipe: A recipe whose other settings are kept.
        ring_mm: The mean of the ring's inner and outer diameters.
        jobs: Cores to use; by default all.
    """
    from flawline.connector.comparison.taught import save_taught
    from flawline.connector.teach.part_type import teach as learn
    from flawline.connector.teach.summary import summarise
    from flawline.outputs.folder import check_new_file
    from flawline.sources.parts import each_image

    decided = list(labelled_inputs("connector", results, labels))
    if not good and not labels:
        raise InputError("Give pictures of good parts with --good, or a station's decisions with --labels.")
    base, learnt = ConnectorRecipe.load(recipe, ring_mm=ring_mm), out.with_suffix(".npz")
    check_new_file(out)
    check_new_file(learnt)
    good, bad = ([part.source for part in each_image(each or [])] for each in (good, bad))
    good += [source for source, part in decided if part.is_bad is False]
    bad += [source for source, part in decided if part.is_bad]
    with working(jobs) as threads:
        taught = learn(good, bad, base, threads)
        save_taught(learnt, taught.part)
        whole = taught.recipe.model_copy(update={"taught": learnt})
        out.write_text(whole.to_toml(out.parent), encoding="utf-8")
        sentences = list(summarise(taught, whole, bad, threads))
    for source, cause in taught.left_out.items():
        say(f"Left out {source}: {cause}")
    wires, examples = counted(whole.wires, "wire"), counted(len(taught.peaks), "picture")
    say(f"Wrote {out} and {learnt}: {wires}, from {examples}. Keep the two together.")
    for sentence in sentences:
        say(sentence)
