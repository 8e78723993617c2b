from pathlib import Path

from flawline.cli.results import Paths, labelled_parts
from flawline.cli.terminal import say
from flawline.registry import INSPECTIONS


def evaluate(results: Path, /, *, labels: Paths = None, out: Path | None = None) -> None:
    """Score a run's results against your own labels.

    Args:
        results: The output folder of a run, or a station's data folder.
        labels: CSV tables with the columns part and verdict, or more. By default the truth.csv beside each part.
        out: Folder for the page and the figures; by default a new one under flawline-results.
    """
    from flawline.evaluate import evaluation
    from flawline.outputs.folder import check_unused, new_folder

    parts, total = labelled_parts(results, labels or [])
    check_unused(out := out or new_folder("evaluate"), evaluation.FILES)
    for sentence in evaluation.evaluate(parts, total, results, out, INSPECTIONS):
        say(sentence)
    say(f"Page: {out / evaluation.PAGE}")
