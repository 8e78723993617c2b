"""What every inspection's command does with its sources and its recipe."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter
from pydantic import create_model

from flawline.cli.terminal import say, show_record, working
from flawline.core.errors import InputError
from flawline.core.inspection import AnyInspection
from flawline.core.recipe import Recipe, tables_of
from flawline.core.verdict import exit_status

if TYPE_CHECKING:
    from flawline.batch.part import Job

SETTINGS = "Settings, over the recipe's"


@Parameter(name="*")
@dataclass(frozen=True)
class Run:
    """The options of every inspection.

    Args:
        out: Folder for the results; by default a new one under flawline-results.
        recipe: TOML file of settings. `flawline recipe` prints one.
        jobs: Cores to use; by default all.
        resume: Finish the interrupted batch in --out.
        scheduler: Address of a Dask scheduler, whose workers see the same folders, to run the batch on.
        stall_s: In a batch, a part whose worker does nothing for this long is an error.
    """

    out: Path | None = None
    recipe: Path | None = None
    jobs: int | None = None
    resume: bool = False
    scheduler: str | None = None
    stall_s: float = 60.0


def run_jobs(jobs: Sequence[Job], run: Run, in_full: bool) -> int:
    """Inspect, store and show each part, and give the exit status."""
    from flawline.batch.run import fingerprint, run_batch
    from flawline.outputs.folder import OutputFolder, new_folder
    from flawline.report.pages import Entry

    if run.resume and not run.out:
        raise InputError("--resume needs the --out of the interrupted run.")
    if not run.stall_s >= 1:
        raise InputError("--stall-s must be 1 or more.")
    entries: list[Entry] = []
    inspections, new = {job.inspection.name: job.inspection for job in jobs}, 0
    with (
        working(run.jobs) as threads,
        closing(
            OutputFolder(run.out or new_folder(jobs[0].inspection.name), inspections, fingerprint(jobs), run.resume)
        ) as folder,
        closing(run_batch(jobs, folder, threads, entries, run.scheduler, run.stall_s)) as records,
    ):
        for new, record in enumerate(records, 1):  # noqa: B007
            show_record(record, in_full)
    verdicts = Counter(entry.verdict for entry in entries)
    if len(entries) > 1 or not new:
        earlier = f", {len(entries) - new} of them from before" if len(entries) > new else ""
        say(f"{len(entries)} parts{earlier}: " + ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()))
    say(f"Report: {folder.path / 'report.html'}")
    return exit_status(verdicts)


def chosen_recipe[AnyRecipe: Recipe](kind: type[AnyRecipe], file: Path | None, options: Recipe | None) -> AnyRecipe:
    """The options that were given, over the recipe's file."""
    return kind.load(file, **(options.model_dump(exclude_unset=True) if options else {}))


def run_command(inspection: AnyInspection, sources: Sequence[Path], run: Run, options: Recipe | None) -> int:
    from flawline.batch.part import Job
    from flawline.sources.parts import parts_of

    recipe = chosen_recipe(inspection.recipe, run.recipe, options)
    parts = parts_of(sources, inspection.form)
    if not any(part.paths[0].exists() for part in parts):  # a slip of the keys should not use up the output folder
        raise InputError(f"{sources[0]} does not exist.")
    return run_jobs([Job(inspection, part, recipe) for part in parts], run, in_full=len(parts) == 1)


def command_for(inspection: AnyInspection) -> Callable[..., int]:
    """The command of an inspection that has none of its own. Its options are the recipe's, but for the tables."""
    tables: dict[str, Any] = {
        name: (Annotated[field.annotation, Parameter(parse=False)], [])
        for name, field in inspection.recipe.model_fields.items()
        if tables_of(inspection.recipe, name)
    }
    options = create_model("Options", __base__=inspection.recipe, **tables)

    def command(source: list[Path], /, *, run: Run | None = None, settings: Recipe | None = None) -> int:
        return run_command(inspection, source, run or Run(), settings)

    command.__annotations__["settings"] = Annotated[options | None, Parameter(name="*", group=SETTINGS)]
    command.__doc__ = f"{inspection.summary}\n\nArgs:\n    source: {inspection.source_help}"
    return command
