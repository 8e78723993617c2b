"""What every inspection's command does with its sources and its recipe."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from flawline.cli.terminal import say, show_record, working
from flawline.model.errors import InputError
from flawline.model.recipe import Recipe
from flawline.model.record import Record


def run_inspection(
    name: str, sources: Sequence[Path], recipe: Recipe, out: Path | None, jobs: int | None
) -> list[Record]:
    from flawline.batch.run import run_batch
    from flawline.outputs.folder import OutputFolder, new_folder
    from flawline.sources.parts import find_parts

    if not any(source.exists() for source in sources):  # a slip of the keys should not use up the output folder
        raise InputError(f"{sources[0]} does not exist.")
    parts = find_parts(sources)
    records = []
    with working(jobs) as work:
        folder = OutputFolder(out or new_folder(name))
        for record in run_batch(name, parts, recipe, folder, work):
            show_record(record, in_full=len(parts) == 1)
            records.append(record)
    if len(parts) > 1:
        counts = Counter(record.verdict for record in records)
        say(f"{len(parts)} parts: " + ", ".join(f"{count} {verdict}" for verdict, count in counts.items()))
    say(f"Report: {folder.path / 'report.html'}")
    return records
