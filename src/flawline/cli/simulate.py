from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from flawline.cli.terminal import say


def simulate_casting(
    *,
    out: Path,
    seed: Annotated[int, Parameter(validator=Number(gte=0))] = 0,
    voids: Annotated[int, Parameter(validator=Number(gte=0, lte=60))] = 4,
    views: Annotated[int, Parameter(validator=Number(gte=1, lte=720))] = 48,
) -> None:
    """Radiograph a simulated wheel through a full turn, into OUT/views and OUT/truth.csv.

    Args:
        out: Folder to write to.
        seed: Picks the wheel's design, its voids and the noise.
        voids: How many voids; 0 gives a sound wheel.
        views: How many views.
    """
    from flawline.outputs.folder import check_unused
    from flawline.simulate.turntable import simulate

    check_unused(out, ("views", "truth.csv"))
    sequence = simulate(seed, voids, views)
    sequence.save(out)
    say(f"Wrote {out / 'views'}, at {sequence.mm_per_px:.3f} mm a pixel, and {out / 'truth.csv'}.")
