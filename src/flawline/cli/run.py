"""What every inspection's command does with its sources and its recipe."""

from collections import Counter
from collections.abc import Sequence
from glob import glob
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from flawline.cli.terminal import say, show_record, working
from flawline.model.errors import InputError
from flawline.model.recipe import Recipe
from flawline.model.verdict import exit_status

if TYPE_CHECKING:
    from flawline.batch.run import Job

AnyRecipe = TypeVar("AnyRecipe", bound=Recipe)
SETTINGS = "Settings, over the recipe's"


def run_jobs(jobs: "Sequence[Job]", out: Path | None, cores: int | None, in_full: bool) -> int:
    """Inspect, store and show each part, and give the exit status."""
    from flawline.batch.run import run_batch
    from flawline.inspections import INSPECTIONS
    from flawline.outputs.folder import OutputFolder, new_folder

    verdicts = []
    with working(cores) as work:
        kinds = dict.fromkeys(INSPECTIONS[job.inspection].record for job in jobs)
        folder = OutputFolder(out or new_folder(jobs[0].inspection), kinds)
        for record in run_batch(jobs, folder, work):
            show_record(record, in_full)
            verdicts.append(record.verdict)
    if len(jobs) > 1:
        say(f"{len(jobs)} parts: " + ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).items()))
    say(f"Report: {folder.path / 'report.html'}")
    return exit_status(verdicts)


def chosen_recipe(kind: type[AnyRecipe], file: Path | None, options: Recipe | None) -> AnyRecipe:
    """The options that were given, over the recipe's file."""
    return kind.load(file, **(options.model_dump(exclude_unset=True) if options else {}))


def run_command(
    name: str, sources: Sequence[Path], file: Path | None, options: Recipe | None, out: Path | None, cores: int | None
) -> int:
    from flawline.batch.run import Job
    from flawline.inspections import INSPECTIONS

    recipe = chosen_recipe(INSPECTIONS[name].recipe, file, options)
    # Windows' shells leave a wildcard to the program.
    sources = [
        Path(each) for path in sources for each in ([] if path.exists() else sorted(glob(str(path)))) or [str(path)]
    ]
    if not any(source.exists() for source in sources):  # a slip of the keys should not use up the output folder
        raise InputError(f"{sources[0]} does not exist.")
    jobs = [Job(name, part, recipe) for part in INSPECTIONS[name].parts(sources)]
    return run_jobs(jobs, out, cores, in_full=len(jobs) == 1)
