"""Small pieces of the sentences that findings and messages are made of."""

from collections.abc import Iterable, Mapping
from itertools import groupby


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def numbered(noun: str, numbers: Iterable[int]) -> str:
    """'view 3', or 'views 0–4, 7'."""
    ordered = sorted(numbers)
    runs = [[number for _, number in run] for _, run in groupby(enumerate(ordered), lambda pair: pair[1] - pair[0])]
    text = ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"{noun}{'' if len(ordered) == 1 else 's'} {text}"


def quantity(value: float, unit: str | None) -> str:
    if unit == "share":
        return f"{100 * value:.3g}%"
    return f"{value:g}" + {"deg": "°", "%": "%", None: "", "": ""}.get(unit, f" {unit}")


def heading(name: str) -> str:
    """'Mean width, mm' for 'mean_width_mm'."""
    words, _, last = name.rpartition("_")
    unit = {"mm": "mm", "mm2": "mm²", "px": "px", "deg": "degrees", "s": "s"}.get(last)
    return (
        (f"{words}, {unit}" if unit and words and not words.endswith("_per") else name).replace("_", " ").capitalize()
    )


def in_words(value: object) -> str:
    """A setting's value, without quotes or nulls."""
    if isinstance(value, dict):
        return "{" + settings_in_words(value) + "}"
    return f"[{', '.join(map(in_words, value))}]" if isinstance(value, list | tuple) else str(value)


def settings_in_words(settings: Mapping[str, object]) -> str:
    return ", ".join(f"{key} = {in_words(value)}" for key, value in settings.items() if value not in (None, []))


def printable(name: object) -> str:
    """A file name may hold bytes that are not text, which no JSON or HTML file could take."""
    return str(name).encode(errors="replace").decode()
