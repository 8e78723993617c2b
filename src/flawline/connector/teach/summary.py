"""What teaching tells its user of the recipe that it wrote."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from flawline.connector.api import inspect
from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.teach.part_type import Taught
from flawline.core.context import Threads
from flawline.core.errors import InputError
from flawline.core.verdict import Verdict

MAX_NAMED = 10
FATES = {
    Verdict.REJECT: "are rejected",
    Verdict.REVIEW: "give review",
    Verdict.ACCEPT: "WOULD BE ACCEPTED",
    Verdict.ERROR: "cannot be read",
}


def _named(names: Sequence[object]) -> str:
    return f": {', '.join(map(str, names[:MAX_NAMED]))}{' and more' * (len(names) > MAX_NAMED)}" if names else ""


def summarise(taught: Taught, recipe: ConnectorRecipe, bad: Sequence[Path], threads: Threads) -> Iterator[str]:
    def verdict(path: Path) -> Verdict:
        try:
            return inspect(path, recipe=recipe).verdict
        except InputError:
            return Verdict.ERROR

    yield (
        f"The good parts differ from each other by up to {max(taught.peaks.values()):.2f}. "
        f"Past {recipe.review_deviation:g} gives review, and past {recipe.reject_deviation:g} reject."
    )
    failed = [name for name, peak in taught.peaks.items() if peak > recipe.review_deviation]
    yield f"Left out in turn, {len(failed)} of {len(taught.peaks)} would not be accepted{_named(failed)}."
    if taught.part.shared:
        kinds = ", ".join(dict.fromkeys(kind.split()[0] for kind in taught.part.shared))
        yield f"The good parts give findings too: {kinds}. Like ones are now allowed, where nothing differs from them."
    if taught.left_out:
        yield f"Parts like the {len(taught.left_out)} left out may not be accepted. If good, are they another type?"
    verdicts = threads.map("Trying the bad parts", verdict, bad)
    for kind, text in FATES.items():
        if paths := [path for path, each in zip(bad, verdicts, strict=True) if each == kind]:
            names = _named(paths) if kind in (Verdict.ACCEPT, Verdict.ERROR) else ""
            yield f"Bad parts that {text}: {len(paths)} of {len(bad)}{names}."
