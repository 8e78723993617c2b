"""What an evaluation and a qualification both show: the misses, and detection by size."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from flawline.core.finding import Outcome, Place
from flawline.core.labels import KnownFlaw, Labelled, Miss
from flawline.core.record import Record
from flawline.core.verdict import Verdict
from flawline.evaluate.detection import fit_detection
from flawline.evaluate.rates import Rate
from flawline.report.document import Picture, Section
from flawline.report.findings import draw_place
from flawline.report.images import read_picture, save_jpeg

DETECTION_PLOT, MISSES = "detection.png", "misses"
SIZE_BANDS = 5


def flaws_by_verdict(parts: Iterable[Labelled[Record]]) -> list[KnownFlaw]:
    """For labels that give only the size of a bad part's flaw. It was found unless the part got through."""
    flaws = []
    for part in parts:
        sizes = [size for row in part.rows if (size := row.optional("size_mm"))]
        if part.is_bad and sizes and part.record.verdict in (Verdict.ACCEPT, Verdict.REVIEW, Verdict.REJECT):
            flaws.append(KnownFlaw(max(sizes), None, part.record.verdict != Verdict.ACCEPT))
    return flaws


def detection_section(flaws: Sequence[KnownFlaw], out: Path) -> tuple[Section, dict[str, float]]:
    """With a90 and a90/95, as far as they are known. `flaws` is not empty."""
    unit = "mm" if all(flaw.size_mm for flaw in flaws) else "px"
    sizes = np.array([flaw.size_mm if unit == "mm" else flaw.size_px for flaw in flaws], float)
    if not (sizes > 0).all():
        return Section("Detection by size", ["Some flaws have no size_mm above 0, so it is not known."]), {}
    from flawline.evaluate.plots import detection_curve  # Matplotlib is slow to import

    hits = np.array([flaw.is_found for flaw in flaws])
    fit = fit_detection(sizes, hits)
    marks = {name: size for name, size in ((f"a90, {unit}", fit.a90), (f"a90/95, {unit}", fit.a90_95)) if size}
    detection_curve(sizes, hits, fit.curve if fit.a90 else None, marks, unit, out / DETECTION_PLOT)
    sentence = "a90/95 is unknown: it takes more labelled flaws, some of them large enough to be found every time."
    if fit.a90_95:
        sentence = f"At 95% confidence, nine in ten flaws of {fit.a90_95:.3g} {unit} are found (a90/95)."
    table = [(f"Size, {unit}", "Found", "Rate", "Bounds")]
    for band in np.array_split(np.unique(sizes), min(SIZE_BANDS, len(np.unique(sizes)))):
        within = hits[np.isin(sizes, band)]
        span = " to ".join(dict.fromkeys(f"{size:.3g}" for size in band[[0, -1]]))
        table.append((span, *Rate(int(within.sum()), len(within)).cells()))
    picture = Picture("Probability of detection against size", DETECTION_PLOT)
    return Section("Detection by size", [sentence], table, [picture]), marks


def _picture(miss: Miss, results: Path, out: Path, number: int) -> Picture:
    if (image := read_picture(miss.picture, results)) is None:
        return Picture(miss.caption, None)
    if miss.box:
        x0, y0, x1, y1 = np.multiply(miss.box, image.shape[1::-1] * 2).tolist()
        image = draw_place(image[..., 0], Place(frame=0, box_px=(x0, y0, x1, y1)), Outcome.REVIEW)
    (out / MISSES).mkdir(exist_ok=True)
    return Picture(miss.caption, save_jpeg(out / MISSES / f"{number}.jpg", image).relative_to(out).as_posix())


def miss_sections(misses: Sequence[tuple[Miss, Path]], out: Path) -> Iterator[Section]:
    """Each comes with the folder of its results. The kinds keep the order in which they first come."""
    kinds = list(dict.fromkeys(miss.kind for miss, _ in misses))
    ordered = enumerate(sorted(misses, key=lambda each: kinds.index(each[0].kind)), 1)
    for kind, alike in groupby(ordered, lambda each: each[1][0].kind):
        pictures = [_picture(miss, results, out, number) for number, (miss, results) in alike]
        yield Section(f"{kind.capitalize()}: {len(pictures):,}", pictures=pictures)
