import json
from pathlib import Path

from flawline.cli.terminal import say
from flawline.registry import INSPECTIONS

MAX_NAMED = 10


def evaluate(results: Path, /, *, labels: Path | None = None, out: Path | None = None) -> None:
    """Score a run's results against your own labels.

    Args:
        results: The output folder of a run, or a station's data folder.
        labels: A CSV table with the columns part and verdict, or more. By default the truth.csv beside each part.
        out: Folder for the figures and the plot; by default a new one under flawline-results.
    """
    from flawline.cli.results import labelled_parts
    from flawline.evaluate.outcomes import outcomes, own_scores
    from flawline.outputs.folder import check_unused, new_folder

    parts, total = labelled_parts(results, labels)
    listed, scores = outcomes(parts), own_scores(parts, results, INSPECTIONS)
    figures, plots = scores.figures, scores.plots
    out = out or new_folder("evaluate")
    check_unused(out, ("evaluation.json", *plots))
    out.mkdir(parents=True, exist_ok=True)

    say(f"{len(parts)} of {total} parts have labels.")
    for rank, (name, sources) in enumerate(listed.items()):
        say(f"{name}: {len(sources)}" + (f" ({', '.join(sources[:MAX_NAMED])})" if sources and rank < 3 else ""))
    for name, value in figures.items():
        say(f"{name}: {value if isinstance(value, int) else round(value, 3)}")
    for note in scores.notes:
        say(note)
    written = {"format": 1, "parts": total, "labelled": len(parts), "outcomes": listed, "figures": figures}
    (out / "evaluation.json").write_text(json.dumps(written, indent=1), encoding="utf-8")
    for name, draw in plots.items():
        draw(out / name)
    say(f"Wrote {' and '.join([str(out / 'evaluation.json'), *plots])}.")
