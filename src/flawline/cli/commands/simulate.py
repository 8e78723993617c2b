from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter
from cyclopts.validators import Number

from flawline.cli.terminal import say
from flawline.weld.rig import Colour

simulate = App(help="Make simulated input with its truth.")


@simulate.command(name="casting")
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
    from flawline.casting.simulate.turntable import simulate
    from flawline.outputs.folder import check_unused

    check_unused(out, ("views", "truth.csv"))
    sequence = simulate(seed, voids, views)
    sequence.save(out)
    say(f"Wrote {out / 'views'}, at {sequence.mm_per_px:.3f} mm a pixel, and {out / 'truth.csv'}.")


@simulate.command(name="weld")
def simulate_weld(
    *,
    out: Path,
    seed: Annotated[int, Parameter(validator=Number(gte=0))] = 0,
    frames: Annotated[int, Parameter(validator=Number(gte=1, lte=100_000))] = 80,
    width_mm: Annotated[float, Parameter(validator=Number(gte=3, lte=50))] = 22.0,
    height_mm: Annotated[float, Parameter(validator=Number(gte=-6, lte=6))] = 2.6,
    junction: Literal["none", "T", "+"] = "none",
    colour: Colour = "red",
    sun: bool = False,
    single_line: bool = False,
) -> None:
    """Film a simulated run along a weld, into OUT/clip.mp4, with its rig.toml, truth.csv and calibration pictures.

    Args:
        out: Folder to write to.
        seed: Picks the plate's look and the noise.
        frames: How many, at 20 a second and 30 mm/s.
        width_mm: Of the bead.
        height_mm: Of the bead; below 0 for a groove.
        junction: Met halfway.
        colour: Of the laser; mono also makes the camera grey.
        sun: Add sunlight, shadows and glints.
        single_line: A laser with one line, and not a cross.
    """
    from flawline.outputs.folder import check_unused
    from flawline.weld.simulate.footage import Run
    from flawline.weld.simulate.laser import Head, board_pictures, save_board_pictures

    check_unused(out, ("clip.mp4", "rig.toml", "truth.csv", "calibration"))
    head = Head(colour=colour, cross=not single_line)
    clip = Run(head, seed, frames, width_mm, height_mm, junction=junction, sun=sun).save(out)
    save_board_pictures(board_pictures(head, seed), out / "calibration")
    say(f"Wrote {clip}, its rig.toml and truth.csv, and pictures of a board of 7x6 corners and 15 mm squares.")


@simulate.command(name="connector")
def simulate_connector(
    *,
    out: Path,
    seed: Annotated[int, Parameter(validator=Number(gte=0))] = 0,
    parts: Annotated[int, Parameter(validator=Number(gte=1, lte=10_000))] = 20,
    wires: Annotated[int, Parameter(validator=Number(gte=3, lte=9))] = 5,
    defective: Annotated[float, Parameter(validator=Number(gte=0, lte=1))] = 0.5,
    design: Annotated[int | None, Parameter(validator=Number(gte=0))] = None,
    every_fault: bool = False,
) -> None:
    """Photograph simulated sockets, into OUT/images, with truth.json and labels.csv.

    Args:
        out: Folder to write to.
        seed: Picks the poses and the faults.
        parts: How many.
        wires: Of a sound part.
        defective: The share with a fault.
        design: Makes them all of one type, picked by this number; by default each is of its own.
        every_fault: Also debris, damaged rings, deep breaks, and odd or unevenly spaced wires.
    """
    from flawline.connector.simulate import lots
    from flawline.connector.simulate.socket import FAULTS, WIRE_FAULTS
    from flawline.outputs.folder import check_unused

    check_unused(out, ("images", "truth.json", "labels.csv"))
    lots.save(out, lots.lot(parts, wires, seed, defective, design, [*(FAULTS if every_fault else WIRE_FAULTS)]))
    say(f"Wrote {out / 'images'}, with truth.json and labels.csv beside it.")
