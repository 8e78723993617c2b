from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from pydantic import PositiveFloat

from flawline.cli.results import Paths, records_of
from flawline.cli.terminal import say
from flawline.core.errors import InputError
from flawline.registry import INSPECTIONS


def qualify(
    results: list[Path],
    /,
    *,
    labels: Paths = None,
    appraisers: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    tolerance: dict[str, PositiveFloat] | None = None,
    out: Path | None = None,
) -> None:
    """Study a system on known parts that were each taken several times, and write the page and the PDF to sign.

    Args:
        results: The output folders of the runs, or a station's data folder.
        labels: CSV tables with the columns part and verdict, and optionally specimen, appraiser and size_mm.
        appraisers: Who placed the parts, one name for each folder of results.
        tolerance: The width of a measure's range, over the recipe's, as in --tolerance.mean_width_mm 4.
        out: Folder for the study; by default a new one under flawline-results.
    """
    from flawline.evaluate import qualification
    from flawline.evaluate.study import Result, gather
    from flawline.outputs.folder import check_unused, new_folder

    if appraisers and len(appraisers) != len(results):
        raise InputError(f"--appraisers needs {len(results)} names, one for each folder of results.")
    runs = zip(results, appraisers or [""] * len(results), strict=True)
    taken = [Result(record, folder, recipe, name) for folder, name in runs for record, recipe in records_of(folder)]
    study = gather(taken, labels or [], INSPECTIONS)
    check_unused(out := out or new_folder("qualify"), qualification.FILES)
    document = qualification.qualify(study, tolerance or {}, out, INSPECTIONS)
    verdicts, measures, by_size, *_ = document.sections
    for name, count, rate, bounds, _ in verdicts.table[1:]:
        say(f"{name}: {count}, {rate} (95% bounds: {bounds})")
    for name, *_, r_and_r, _, _, against in measures.table[1:]:
        say(f"{name}: R&R {r_and_r}, {against}")
    say(by_size.sentences[0])
    if study.unlabelled:
        say(f"Takes without a label, which are left out: {len(study.unlabelled)}.")
    say(f"Page: {out / qualification.PAGE}")
    say(f"PDF: {document.write_pdf(out / qualification.PDF)}")
