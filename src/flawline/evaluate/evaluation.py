"""`flawline evaluate`: one run against its labels."""

import json
from pathlib import Path

from flawline.core.inspection import Inspections
from flawline.core.labels import Scores
from flawline.core.wording import counted
from flawline.evaluate.outcomes import NO_VERDICT, WRONG, Parts, outcomes, rates, wrong_verdicts
from flawline.evaluate.rates import BOUNDS, Rate
from flawline.evaluate.sections import DETECTION_PLOT, MISSES, detection_section, flaws_by_verdict, miss_sections
from flawline.report.document import Document, Section

PAGE, FIGURES = "evaluation.html", "evaluation.json"
FILES = (FIGURES, PAGE, DETECTION_PLOT, MISSES)
MAX_NAMED = 10


def own_scores(parts: Parts, results: Path, inspections: Inspections) -> Scores:
    """What each inspection adds for its own parts."""
    total = Scores()
    for name, inspection in inspections.items():
        if own := [each for each in parts if each.record.inspection == name]:
            scores = inspection.score(own, results) or Scores()
            total += scores + Scores(flaws=[] if scores.flaws else flaws_by_verdict(own))
    return total


def named(sources: list[str]) -> str:
    more = f" and {len(sources) - MAX_NAMED:,} more" if len(sources) > MAX_NAMED else ""
    return ", ".join(sources[:MAX_NAMED]) + more


def evaluate(parts: Parts, total: int, results: Path, out: Path, inspections: Inspections) -> list[str]:
    """Write the page and the figures, and give the sentences for a terminal. `total` also counts unlabelled parts."""
    listed, shares = outcomes(parts), rates([[part] for part in parts])
    scores = own_scores(parts, results, inspections)
    out.mkdir(parents=True, exist_ok=True)
    figures, notes, by_size = dict(scores.figures), list(scores.notes), []
    if scores.flaws:
        shares["flaws found"] = Rate(sum(flaw.is_found for flaw in scores.flaws), len(scores.flaws))
        section, sizes = detection_section(scores.flaws, out)
        figures |= {"labelled flaws": len(scores.flaws), "flaws found": shares["flaws found"].parts} | sizes
        by_size.append(section)
    if unjudged := listed.get(NO_VERDICT):
        notes.insert(0, f"{NO_VERDICT.capitalize()}, which no rate counts: {len(unjudged)} ({named(unjudged)}).")
    labelled = f"{len(parts):,} of {counted(total, 'part')} have labels."
    labelled += " The rest are left out." * (len(parts) < total)
    shown = [(name, f"{round(value, 3):g}") for name, value in figures.items() if name not in shares]

    rows = [(name.capitalize(), *rate.cells()) for name, rate in shares.items()]
    misses = [(miss, results) for miss in (*wrong_verdicts(parts), *scores.misses)]
    sections = [
        Section("Rates", [labelled, *notes, BOUNDS], rows and [("Outcome", "Count", "Rate", "Bounds"), *rows]),
        *miss_sections(misses, out),
        *by_size,
        *([Section("Figures", table=[("Figure", "Value"), *shown])] if shown else []),
    ]
    Document(f"Evaluation of {results.resolve().name}", sections).write_page(out / PAGE)
    written = {"format": 1, "parts": total, "labelled": len(parts), "outcomes": listed, "figures": figures}
    written["rates"] = {name: rate.stored() for name, rate in shares.items()}
    (out / FIGURES).write_text(json.dumps(written, indent=1), encoding="utf-8")

    wrong = {name: f": {named(listed[name])}" for name in WRONG if listed.get(name)}
    said = ["{}: {}, {} (95% bounds: {}){}".format(name, *r.cells(), wrong.get(name, "")) for name, r in shares.items()]
    return [labelled, *said, *(": ".join(pair) for pair in shown), *notes, *(each.sentences[0] for each in by_size)]
