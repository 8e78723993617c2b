import json
from pathlib import Path

from flawline.cli.terminal import say

MAX_NAMED = 10


def evaluate(results: Path, /, *, labels: Path | None = None, out: Path | None = None) -> None:
    """Score a run's results against your own labels.

    Args:
        results: The output folder of a run, or a station's data folder.
        labels: A CSV table with the columns part and verdict, or more. By default the truth.csv beside each part.
        out: Folder for the figures and the plot; by default a new one under flawline-results.
    """
    from flawline.evaluate.labels import match_labels
    from flawline.evaluate.scores import outcomes, score_castings, score_connectors, score_welds
    from flawline.outputs.folder import check_unused, new_folder, read_records
    from flawline.station.store.database import DATABASE, Store

    records = list(Store(results).records() if (results / DATABASE).is_file() else read_records(results))
    parts = match_labels(records, labels)
    listed, (figures, detection, unit) = outcomes(parts), score_castings(parts)
    figures |= score_connectors(parts) | score_welds(parts, results)
    out = out or new_folder("evaluate")
    check_unused(out, ("evaluation.json", "detection.png"))
    out.mkdir(parents=True, exist_ok=True)

    say(f"{len(parts)} of {len(records)} parts have labels.")
    for rank, (name, sources) in enumerate(listed.items()):
        say(f"{name}: {len(sources)}" + (f" ({', '.join(sources[:MAX_NAMED])})" if sources and rank < 3 else ""))
    for name, value in figures.items():
        say(f"{name}: {value if isinstance(value, int) else round(value, 3)}")
    written = {"format": 1, "parts": len(records), "labelled": len(parts), "outcomes": listed, "figures": figures}
    (out / "evaluation.json").write_text(json.dumps(written, indent=1), encoding="utf-8")
    if detection:
        from flawline.report.plots import detection_curve

        if not detection.a90_95:
            say("a90/95 is unknown: it takes more labelled flaws, some of them large enough to be found every time.")
        elif any(row.text("view") and not row.text("flaw") for each in parts for row in each.rows):
            say("Some boxes name no flaw, so each counted as one. If several show one flaw, a90/95 is not valid.")
        curve = detection.curve if detection.a90 else None
        marks = {name: size for name, size in figures.items() if name.startswith("a90")}
        detection_curve(detection.sizes, detection.hits, curve, marks, unit, out / "detection.png")
    say(f"Wrote {out / 'evaluation.json'}" + (" and detection.png." if detection else "."))
