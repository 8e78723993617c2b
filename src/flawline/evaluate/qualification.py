"""`flawline qualify`: what a study shows of a system's verdicts and measures, as a document to sign."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path

from flawline.core.errors import InputError
from flawline.core.inspection import Inspections
from flawline.core.labels import KnownFlaw
from flawline.core.record import Measure
from flawline.core.verdict import Verdict
from flawline.core.wording import counted, heading, settings_in_words
from flawline.evaluate.evaluation import own_scores
from flawline.evaluate.gauge import SPREAD, Gauge, gauge_of, rating
from flawline.evaluate.outcomes import NO_VERDICT, WRONG, outcome_of, rates, wrong_verdicts
from flawline.evaluate.plots import readings_by_specimen
from flawline.evaluate.rates import BOUNDS, Rate, percent
from flawline.evaluate.sections import DETECTION_PLOT, MISSES, detection_section, miss_sections
from flawline.evaluate.study import Study
from flawline.report.document import Document, Picture, Section

PAGE, PDF, FIGURES, READINGS_PLOT = "qualification.html", "qualification.pdf", "qualification.json", "readings.png"
FILES = (FIGURES, PAGE, PDF, READINGS_PLOT, DETECTION_PLOT, MISSES)
SAME_VERDICT = "parts with the same verdict in every take"
USUAL_SPECIMENS = 10
Readings = dict[str, list[list[Measure]]]  # by specimen, and by appraiser


def _verdict_rates(study: Study) -> dict[str, Rate]:
    parts = [[take.part for take in takes] for takes in study.specimens.values()]
    verdicts = [[take.record.verdict for take in takes if take.record.verdict != Verdict.ERROR] for takes in parts]
    steady = [len(set(each)) == 1 for each in verdicts if len(each) > 1]
    wrong = {name: rate for name, rate in rates(parts).items() if name in WRONG}
    return wrong | ({SAME_VERDICT: Rate(sum(steady), len(steady))} if steady else {})


def _verdict_section(study: Study, shares: dict[str, Rate]) -> Section:
    by_take = rates([[take.part] for take in study.takes()])
    rows = [
        (name.capitalize(), *rate.cells(), by_take[name].cells()[0] if name in by_take else "")
        for name, rate in shares.items()
    ]
    sentences = [f"A part counts if any of its takes does, since takes of one part are not independent. {BOUNDS}"]
    for name, label, fault in ((WRONG[0], "bad", "escapes"), (WRONG[1], "good", "false rejects")):
        if name not in shares:
            sentences.append(f"No {label} part got a verdict, so the study says nothing of {fault}.")
    if unjudged := sum(outcome_of(take.part) == NO_VERDICT for take in study.takes()):
        sentences.append(f"Takes that gave an error or were only measured, and count in no rate: {unjudged}.")
    return Section("Verdicts", sentences, [("Outcome", "Parts", "Rate", "Bounds", "Takes"), *rows])


def _readings(study: Study) -> tuple[dict[str, Readings], list[str]]:
    """By measure, and sentences on what is left out. Every appraiser must have measured a specimen twice."""
    appraisers, found = study.appraisers(), defaultdict[str, Readings](dict)
    for specimen, takes in study.specimens.items():
        for take in takes:
            for name, measure in take.part.record.measures().items():
                cells = found[name].setdefault(specimen, [[] for _ in appraisers])
                cells[appraisers.index(take.appraiser)].append(measure)
    readings, left_out = {}, []
    for name, each in found.items():
        whole = {specimen: cells for specimen, cells in each.items() if min(map(len, cells)) > 1}
        if len(whole) < 2:
            left_out.append(f"{heading(name)} is not studied: fewer than two parts gave it twice for every appraiser.")
            continue
        readings[name] = whole
        if missing := [specimen for specimen in study.specimens if specimen not in whole]:
            left_out.append(f"{heading(name)} is without the parts that gave it too seldom: {', '.join(missing)}.")
    return readings, left_out


def _gauge_row(name: str, gauge: Gauge, specimens: int, tolerance: float | None) -> tuple[str, ...]:
    variation = gauge.share_of_variation()
    against = f"{percent(share := gauge.share_of(tolerance))} of {tolerance:.3g}: {rating(share)}" if tolerance else ""
    return (
        heading(name),
        str(specimens),
        *(f"{each:.3g}" for each in (gauge.repeatability, gauge.reproducibility, gauge.r_and_r)),
        "" if variation is None else percent(variation),
        str(gauge.categories() or ""),
        against or "no limit",
    )


def _gauge_section(
    study: Study, readings: dict[str, Readings], left_out: list[str], tolerances: Mapping[str, float], out: Path
) -> tuple[Section, dict[str, object]]:
    rows, stored, values = [], dict[str, object](), {}
    for name, by_specimen in readings.items():
        values[name] = {s: [[each.value for each in cell] for cell in cells] for s, cells in by_specimen.items()}
        stated = [each.tolerance for cells in by_specimen.values() for cell in cells for each in cell if each.tolerance]
        gauge, tolerance = gauge_of(list(values[name].values())), tolerances.get(name, min(stated, default=None))
        rows.append(_gauge_row(name, gauge, len(by_specimen), tolerance))
        stored[name] = gauge._asdict() | {
            "r_and_r": gauge.r_and_r,
            "specimens": len(by_specimen),
            "tolerance": tolerance,
            "share_of_tolerance": gauge.share_of(tolerance) if tolerance else None,
            "share_of_variation": gauge.share_of_variation(),
        }
    if not rows:
        return Section(
            "Measures", ["No measure was taken twice by every appraiser on two parts or more.", *left_out]
        ), {}
    readings_by_specimen(
        {heading(name): each for name, each in values.items()}, study.appraisers(), out / READINGS_PLOT
    )
    sentences = [
        "Gauge R&R by analysis of variance, as standard deviations. Against the limit, R&R is taken "
        f"{SPREAD} times: under 10% is acceptable, and over 30% is not. A one-sided limit counts from 0.",
        "It shows how well a measure repeats, and not whether it is true.",
        *left_out,
    ]
    if len(study.appraisers()) == 1:
        sentences.append("There was one appraiser, so reproducibility was not studied.")
    header = (
        "Measure",
        "Parts",
        "Repeatability",
        "Reproducibility",
        "R&R",
        "Of the variation",
        "Categories",
        "Of the limit",
    )
    return Section("Measures", sentences, [header, *rows], [Picture("Every reading, by part", READINGS_PLOT)]), stored


def _worst_takes_flaws(study: Study, inspections: Inspections) -> list[KnownFlaw]:
    """Of each specimen, those of the take that found the fewest. So each physical flaw counts once."""
    flaws = []
    for takes in study.specimens.values():
        each_take = [own for take in takes if (own := own_scores([take.part], take.folder, inspections).flaws)]
        flaws += min(each_take, key=lambda own: sum(flaw.is_found for flaw in own) / len(own), default=[])
    return flaws


def _system_section(study: Study) -> Section:
    takes, system = study.takes(), study.system
    labels = Counter(each[0].part.is_bad for each in study.specimens.values())
    times = sorted(take.part.record.inspected_at for take in takes)
    facts = [
        ("System", f"Flawline {system['version']}, {system['inspection']}"),
        ("Recipe SHA-256", system.get("recipe_sha256", "not recorded")),
        ("Model SHA-256", system.get("model_sha256", "it uses no model")),
        ("Parts", f"{labels[False]} good and {labels[True]} bad, in {counted(len(takes), 'take')}"),
        ("Appraisers", ", ".join(study.appraisers()) or "one, not named"),
        ("Inspected", f"{times[0].isoformat(' ')} to {times[-1].isoformat(' ')}"),
        ("Results", ", ".join(dict.fromkeys(str(take.folder) for take in takes))),
        ("Recipe", settings_in_words(takes[0].part.record.recipe)),
    ]
    sentences = ["The study holds for this recipe and this model only."]
    if len(study.specimens) < USUAL_SPECIMENS:
        sentences.append(f"It has fewer than the usual {USUAL_SPECIMENS} parts.")
    if study.unlabelled:
        sentences.append(f"These have no label, and are left out: {', '.join(study.unlabelled)}.")
    return Section("What was studied", sentences, [("Item", "Value"), *facts])


def _takes_section(study: Study) -> Section:
    rows = [
        (
            name,
            "bad" if takes[0].part.is_bad else "good",
            ", ".join(take.part.record.verdict + f" ({take.appraiser})" * bool(take.appraiser) for take in takes),
        )
        for name, takes in study.specimens.items()
    ]
    return Section("Takes", table=[("Part", "Label", "Verdicts"), *rows])


def qualify(study: Study, tolerances: Mapping[str, float], out: Path, inspections: Inspections) -> Document:
    """Write the page and the figures. `tolerances` stand over the recipe's."""
    readings, left_out = _readings(study)
    if unknown := tolerances.keys() - readings.keys():
        raise InputError(f"There is no measure {min(unknown)!r}. The measures are: {', '.join(readings) or 'none'}.")
    shares, flaws = _verdict_rates(study), _worst_takes_flaws(study, inspections)
    out.mkdir(parents=True, exist_ok=True)
    measures, gauges = _gauge_section(study, readings, left_out, tolerances, out)
    unsized = Section("Detection by size", ["No label gives a flaw's size_mm, so it was not studied."])
    by_size, sizes = detection_section(flaws, out) if flaws else (unsized, {})
    misses = [(miss, take.folder) for take in study.takes() for miss in wrong_verdicts([take.part])]
    misses.sort(key=lambda each: WRONG.index(each[0].kind))
    misses = [(miss._replace(kind=f"takes of {miss.kind}"), folder) for miss, folder in misses]
    sections = [_verdict_section(study, shares), measures, by_size, _system_section(study), _takes_section(study)]
    title = f"Qualification of the {study.system['inspection']} inspection"
    document = Document(title, [*sections, *miss_sections(misses, out)], ("Studied by", "Approved by"))
    document.write_page(out / PAGE)
    written = {
        "format": 1,
        **study.system,
        "specimens": len(study.specimens),
        "takes": len(study.takes()),
        "rates": {name: rate.stored() for name, rate in shares.items()},
        "measures": gauges,
        "detection": sizes,
    }
    (out / FIGURES).write_text(json.dumps(written, indent=1), encoding="utf-8")
    return document
