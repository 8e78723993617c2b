from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from flawline.casting.recipe import CastingRecipe
from flawline.cli.run import Run, run_jobs
from flawline.cli.terminal import say
from flawline.connector.recipe import ConnectorRecipe
from flawline.registry import INSPECTIONS
from flawline.weld.recipe import WeldRecipe

VOIDS, COURSE_MM = 4, 330
SOCKETS: tuple[list[str], ...] = ([], ["gap"], ["lacking"], ["bent"])
SOCKET_DESIGN = 9


def demo(*, out: Path | None = None) -> None:
    """Simulate three welds, a wheel with voids and some sockets, inspect them and write their reports.

    Args:
        out: Folder for the results; by default a new one under flawline-results.
    """
    from flawline.batch.part import Job
    from flawline.casting.simulate import turntable
    from flawline.connector.simulate import lots
    from flawline.core.part import Part
    from flawline.outputs.folder import OWN_NAMES, check_unused, new_folder
    from flawline.vision.threads import configure_opencv
    from flawline.weld.report.plots import crawler_path
    from flawline.weld.simulate import crawler, footage, site
    from flawline.weld.simulate.laser import Head
    from flawline.weld.simulate.seam import Branch, Flaw, Seam, save_scan

    out = out or new_folder("demo")
    seam, wheel = out / "simulated-weld", out / "simulated-wheel"
    fillet, lap, sockets = out / "simulated-fillet", out / "simulated-lap.csv", out / "simulated-sockets"
    check_unused(out, (*OWN_NAMES, seam.name, fillet.name, lap.name, wheel.name, sockets.name, "steering.png"))
    bead = Seam(flaws=(Flaw("undercut", (12, 23)),), branch=Branch(60))
    say(f"Simulating a bead {bead.width_mm:g} mm wide and {bead.height_mm:g} mm high in sun, with an undercut and a T.")
    say("Simulating a video of a sound fillet, a scan of a lap joint with a pore, and a crawler's run.")
    say(f"Simulating a wheel with {VOIDS} voids, and {len(SOCKETS)} sockets. The truth is under {out}.")
    course = site.make_course(1, COURSE_MM)
    robot = crawler.Crawler(course, Head((320, 240)), crawler.far_off(1), 1)
    samples = (lots.sample(seed, 5, faults, SOCKET_DESIGN, is_clean=True) for seed, faults in enumerate(SOCKETS))
    configure_opencv()
    with ThreadPoolExecutor() as pool:  # rendering takes far longer than inspecting
        steered, turned = (
            pool.submit(crawler.steer, robot, COURSE_MM),
            pool.submit(turntable.simulate, seed=1, voids=VOIDS),
        )
        filmed = pool.submit(footage.Run(seed=1, seam=bead, sun=True, dark=range(72, 75)).save, seam)
        footage.run_along(Seam("fillet", height_mm=0.5), seed=1, frames=30).save(fillet)
        save_scan(Seam("lap", height_mm=0.5, legs_mm=(9, 8)).with_fault("pore", 40).scan(40), lap)
        pictures = lots.save(sockets, samples)
        (sequence := turned.result()).save(wheel)
        filmed.result()
    jobs = [
        Job(
            INSPECTIONS["weld"],
            Part((seam,)),
            WeldRecipe(rig=seam / "rig.toml", speed_mm_s=footage.RATE * footage.STEP_MM, thickness_mm=12, level="C"),
        ),
        Job(
            INSPECTIONS["weld"],
            Part((fillet,)),
            WeldRecipe(rig=fillet / "rig.toml", joint="fillet", throat_mm=5, thickness_mm=12, level="C"),
        ),
        Job(INSPECTIONS["weld"], Part((lap,)), WeldRecipe(joint="lap", throat_mm=5, thickness_mm=8, level="C")),
        Job(INSPECTIONS["casting"], Part((wheel / "views",)), CastingRecipe(mm_per_px=round(sequence.mm_per_px, 4))),
        *(Job(INSPECTIONS["connector"], Part((picture,)), ConnectorRecipe()) for picture in pictures),
    ]
    run_jobs(jobs, Run(out), in_full=False)
    journey = steered.result()
    plot = crawler_path(course.welds, journey.places, journey.errors_mm, crawler.PROBE_MM, out / "steering.png")
    say(
        f"A simulated crawler, steered round a junction from 15 mm off, ends {journey.errors_mm[-1]:.1f} mm off: {plot}"
    )
