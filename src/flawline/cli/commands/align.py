from pathlib import Path

from flawline.cli.terminal import out, say
from flawline.connector.recipe import ConnectorRecipe
from flawline.connector.record import ConnectorRecord
from flawline.sources.live.address import is_live

WAYS = ("right", "lower right", "bottom", "lower left", "left", "upper left", "top", "upper right")
GOOD_CENTRING, GOOD_TILT_DEG = 0.15, 3.0


def describe(record: ConnectorRecord) -> str:
    placed = record.alignment
    focus = f"blur {placed.blur:.3f}"
    if placed.centring is None or placed.tilt_deg is None:
        return f"{focus} | {record.findings[0].message}"

    def towards(degrees: float | None, good: bool) -> str:
        return "good" if good else f"TOO FAR towards the {WAYS[round((degrees or 0) / 45) % 8]}"

    centring = towards(placed.centring_towards_deg, placed.centring <= GOOD_CENTRING)
    tilt = towards(placed.tilt_towards_deg, placed.tilt_deg <= GOOD_TILT_DEG)
    return f"{focus} | lens {placed.centring:.2f} off the axis, {centring} | tilt {placed.tilt_deg:.1f}°, {tilt}"


def align(source: str, /, *, recipe: Path | None = None) -> None:
    """Show focus, centring and tilt while you align the endoscope. Ctrl-C ends it.

    Args:
        source: A camera or a stream, such as camera:0; or a video, a picture or a folder of them.
        recipe: The part's recipe, for its field of view and its limits.
    """
    from contextlib import suppress

    from rich.live import Live
    from rich.text import Text

    from flawline.connector.api import inspect
    from flawline.core.part import Part
    from flawline.sources.frames import file_frames
    from flawline.sources.live.stream import Stream
    from flawline.sources.parts import files_of

    chosen = ConnectorRecipe.load(recipe)
    if not is_live(source):
        for frame in file_frames(files_of(Part((Path(source),)))):
            say(f"{frame.name}: {describe(inspect(frame.image, recipe=chosen))}")
        return
    with Stream(source) as stream, Live(console=out) as live, suppress(KeyboardInterrupt):
        for shot in stream:
            line = describe(inspect(shot.image, recipe=chosen))
            live.update(Text(line)) if out.is_terminal else say(line)
