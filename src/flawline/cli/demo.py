from pathlib import Path

from flawline.casting.recipe import CastingRecipe
from flawline.cli.run import run_inspection
from flawline.cli.terminal import say

VOIDS = 4


def demo(*, out: Path | None = None) -> None:
    """Simulate a wheel with voids, inspect it and write its report.

    Args:
        out: Folder for the results; by default a new one under flawline-results.
    """
    from flawline.outputs.folder import OWN_NAMES, check_unused, new_folder
    from flawline.simulate.turntable import simulate

    out = out or new_folder("demo")
    wheel = out / "simulated-wheel"
    check_unused(out, (*OWN_NAMES, wheel.name))
    say(f"Simulating a wheel with {VOIDS} voids. Where they are is in {wheel / 'truth.csv'}.")
    sequence = simulate(seed=1, voids=VOIDS)
    sequence.save(wheel)
    run_inspection("casting", [wheel / "views"], CastingRecipe(mm_per_px=round(sequence.mm_per_px, 4)), out, None)
