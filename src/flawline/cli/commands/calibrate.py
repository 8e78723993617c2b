import re
from pathlib import Path

from flawline.cli.terminal import say, working
from flawline.core.errors import InputError
from flawline.core.wording import counted
from flawline.weld.grading.limits import Joint
from flawline.weld.rig import Colour, Rig


def _add_mount(drive: Path, rig: Path | None, ahead_mm: float | None, joint: Joint, out: Path) -> None:
    from flawline.weld.calibration.mount import find_mount

    if rig is None or ahead_mm is None or not 0 < ahead_mm <= 2000:
        raise InputError("--drive needs --rig, and --ahead-mm from 0 to 2000.")
    calibrated = Rig.load(rig)
    mount, length_mm = find_mount(drive, calibrated, ahead_mm, joint)
    calibrated.model_copy(update={"mount": mount}).save(out)
    say(f"From a drive of {length_mm:.0f} mm: the camera is {mount.camera_mm[2]:.0f} mm above the plate. Wrote {out}.")


def calibrate(
    folder: list[Path] | None = None,
    /,
    *,
    corners: str | None = None,
    square_mm: float | None = None,
    out: Path = Path("rig.toml"),
    colour: Colour | None = None,
    drive: Path | None = None,
    rig: Path | None = None,
    ahead_mm: float | None = None,
    joint: Joint = "butt",
    jobs: int | None = None,
) -> None:
    """Fit the camera and the laser's planes to pictures of a checkerboard, and write the rig.

    Args:
        folder: Pictures of the board in several poses, with and without the laser.
        corners: The board's inner corners, as in 7x6.
        square_mm: The side of one square.
        out: The rig file to write. A picture of the residuals goes beside it.
        colour: The laser's; by default it is found.
        drive: In place of the folder: video of a straight drive forward, centred over a weld. It mounts --rig.
        rig: With --drive: the rig to add to.
        ahead_mm: With --drive: from the point that the robot turns about to where the stripe crosses the weld.
        joint: With --drive: the joint that was driven along.
        jobs: Cores to use; by default all.
    """
    from flawline.outputs.folder import check_new_file
    from flawline.weld.calibration import fit
    from flawline.weld.report.plots import calibration_residuals

    check_new_file(out)
    if drive and not folder:
        return _add_mount(drive, rig, ahead_mm, joint, out)
    if drive or not (folder and corners and square_mm is not None):
        raise InputError("Give a folder of pictures with --corners and --square-mm, or else --drive.")
    if not (counts := re.fullmatch(r"\s*(\d{1,3})\s*[xX×,*]\s*(\d{1,3})\s*", corners)):
        raise InputError(f"--corners is {corners!r}. Give the inner corners across and down, as in 7x6.")
    plot = out.with_name(f"{out.stem}-residuals.png")
    with working(jobs) as threads:
        done = fit.calibrate(folder, (int(counts[1]), int(counts[2])), square_mm, colour=colour, threads=threads)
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
