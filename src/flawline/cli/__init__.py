"""The `flawline` command."""

import atexit
import gc
import os
import sys
import traceback
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from flawline import __version__
from flawline.cli import commands
from flawline.core.errors import InputError
from flawline.core.verdict import STATUSES, Verdict
from flawline.registry import INSPECTIONS

INTERRUPTED = 130
# Each is a name in `commands`, as is an inspection's own command, if it has one.
COMMANDS = {
    "serve": "Run an inspection as a station on the line.",
    "user": "Manage who may sign in at a station.",
    "backup": "Copy a station's data, also while it runs.",
    "restore": "Make a station's data folder from a backup.",
    "teach": "Learn a part type from good parts.",
    "calibrate": "Fit a weld rig's camera, laser and mount.",
    "align": "Show focus, centring and tilt while you align an endoscope.",
    "evaluate": "Score results against your own labels.",
    "qualify": "Study repeatability, escapes and detection, for an auditor.",
    "report": "Write a run's report again, or its archive PDF.",
    "recipe": "Print a recipe of the defaults.",
    "simulate": "Make simulated input with its truth.",
    "train": "Train the models that the inspections use.",
    "demo": "Simulate parts and inspect them.",
}


def make_app(arguments: Sequence[str]) -> App:
    """Only the command that is called is loaded. The rest are listed by their summaries."""
    app = App(
        name="flawline",
        help="Industrial visual inspection. Exit status: 0 accept, 1 reject, 2 error, 3 review.",
        version=__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=()),
        suppress_keyboard_interrupt=False,
        result_action="return_value",
    )
    called = next((word for word in arguments if not word.startswith("-")), None)
    for name, summary in ({name: each.summary for name, each in INSPECTIONS.items()} | COMMANDS).items():
        if name != called:
            app.command(App(name=name, help=summary))
        elif name in dir(commands):
            app.command(getattr(commands, name), name=name)
        else:
            from flawline.cli.run import command_for

            app.command(command_for(INSPECTIONS[name]), name=name)
    return app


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
        arguments = sys.argv[1:] if arguments is None else arguments
        return make_app(arguments)(arguments, exit_on_error=False, print_error=False) or 0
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
