"""The `flawline` command."""

import atexit
import gc
import os
import traceback
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from flawline import __version__
from flawline.core.errors import InputError
from flawline.core.verdict import STATUSES, Verdict

INTERRUPTED = 130
# Each has a module of its name, which loads only when it is called.
COMMANDS = {
    "weld": "Track, measure and grade a weld, and steer a crawler along it.",
    "casting": "Find flaws in a casting's X-ray sequence.",
    "connector": "Trace the wires in sockets and judge each part.",
    "serve": "Run an inspection as a station on the line.",
    "calibrate": "Fit a weld rig's camera, laser and mount.",
    "align": "Show focus, centring and tilt while you align an endoscope.",
    "evaluate": "Score results against your own labels.",
    "report": "Write a run's report again, or its archive PDF.",
    "recipe": "Print a recipe of the defaults.",
    "demo": "Simulate parts and inspect them.",
}
GROUPS = {
    "teach": ("Learn a part type from good parts.", ("casting", "connector")),
    "simulate": ("Make simulated input with its truth.", ("weld", "casting", "connector")),
    "train": ("Train the models that the inspections use.", ("block", "net")),
}

app = App(
    name="flawline",
    help="Industrial visual inspection. Exit status: 0 accept, 1 reject, 2 error, 3 review.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
for name, summary in COMMANDS.items():
    app.command(f"{__name__}.{name}:{name}", name=name, help=summary)
for name, (summary, members) in GROUPS.items():
    app.command(group := App(name=name, help=summary))
    for member in members:
        group.command(f"{__name__}.{name}:{name}_{member}", name=member, help=f"{summary[:-1]}: {member}.")


def _complain(text: str) -> None:
    from flawline.cli.terminal import complain

    complain(text)


def _explain(error: CycloptsError) -> str:
    from pydantic import ValidationError

    if isinstance(cause := error.__cause__, ValidationError):  # a setting, which cyclopts would print raw
        return " ".join(f"--{str(e['loc'][0]).replace('_', '-')} is {e['input']}: {e['msg']}." for e in cause.errors())
    return " ".join(str(error).split())


def main(arguments: Sequence[str] | None = None) -> int:
    """Every failure gives status 2. Python's own status for a crash is 1, which would read as `reject`."""
    atexit.register(gc.freeze)  # Python's last collection, over Numba's objects, would take a fifth of a second
    gc.set_threshold(50_000)  # and its collections during the imports as much again
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the cores are shared out by --jobs
    try:
        return app(arguments, exit_on_error=False, print_error=False) or 0
    except KeyboardInterrupt:
        _complain("Interrupted.")
        return INTERRUPTED
    except CycloptsError as error:
        _complain(_explain(error))
    except InputError as error:
        _complain(str(error))
    except OSError as error:
        _complain(f"{error.filename or 'The results'} cannot be written: {error.strerror}.")
    except Exception:
        traceback.print_exc()
    return STATUSES[Verdict.ERROR]
