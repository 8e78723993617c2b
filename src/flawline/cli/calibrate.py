import re
from pathlib import Path

from flawline.cli.terminal import say, working
from flawline.model.errors import InputError
from flawline.model.words import counted
from flawline.weld.rig import Colour


def calibrate(
    folder: list[Path],
    /,
    *,
    corners: str,
    square_mm: float,
    out: Path = Path("rig.toml"),
    colour: Colour | None = None,
    jobs: int | None = None,
) -> None:
    """Fit the camera and the laser's planes to pictures of a checkerboard, and write the rig.

    Args:
        folder: Pictures of the board in several poses, with and without the laser.
        corners: The board's inner corners, as in 7x6.
        square_mm: The side of one square.
        out: The rig file to write. A picture of the residuals goes beside it.
        colour: The laser's; by default it is found.
        jobs: Cores to use; by default all.
    """
    from flawline.outputs.folder import check_new_file
    from flawline.report.plots import calibration_residuals
    from flawline.weld.calibration import fit

    if not (counts := re.fullmatch(r"\s*(\d{1,3})\s*[xX×,*]\s*(\d{1,3})\s*", corners)):
        raise InputError(f"--corners is {corners!r}. Give the inner corners across and down, as in 7x6.")
    plot = out.with_name(f"{out.stem}-residuals.png")
    check_new_file(out)
    with working(jobs) as work:
        done = fit.calibrate(folder, (int(counts[1]), int(counts[2])), square_mm, colour=colour, work=work)
    done.rig.save(out)
    calibration_residuals(done.corner_errors_px, done.plane_errors_mm, plot)

    for path, cause in done.left_out.items():
        say(f"Left out {path}: {cause}")
    assert done.rig.fit
    say(f"Camera: {counted(done.poses, 'pose')}, corners {done.rig.fit.reprojection_rms_px} px RMS.")
    planes = ", ".join(f"{name} from {counted(len(each), 'picture')}" for name, each in done.plane_errors_mm.items())
    say(f"Laser: {done.rig.laser.colour}; {planes}; {done.rig.fit.plane_rms_mm} mm RMS.")
    for warning in done.warnings:
        say(warning)
    say(f"Wrote {out} and {plot}.")
