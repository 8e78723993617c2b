"""The `flawline` command. Its modules import NumPy and OpenCV only when they run, so that --help is quick."""

import atexit
import gc
import os
import traceback
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter
from pydantic import ValidationError

from flawline.cli.align import align
from flawline.cli.calibrate import calibrate
from flawline.cli.casting import casting
from flawline.cli.connector import connector
from flawline.cli.demo import demo
from flawline.cli.evaluate import evaluate
from flawline.cli.recipe import recipe
from flawline.cli.report import report
from flawline.cli.serve import serve
from flawline.cli.simulate import simulate_casting, simulate_connector, simulate_weld
from flawline.cli.teach import teach_casting, teach_connector
from flawline.cli.terminal import complain
from flawline.cli.train import train_block, train_net
from flawline.cli.weld import weld
from flawline.model.errors import InputError
from flawline.model.record import VERSION
from flawline.model.verdict import STATUSES, Verdict

INTERRUPTED = 130

app = App(
    name="flawline",
    help="Industrial visual inspection. Exit status: 0 accept, 1 reject, 2 error, 3 review.",
    version=VERSION,
    help_format="markdown",
    default_parameter=Parameter(negative=()),
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
app.command(weld)
app.command(casting)
app.command(connector)
app.command(calibrate)
app.command(align)
app.command(teach := App(name="teach", help="Learn a part type from good parts."))
teach.command(teach_casting, name="casting")
teach.command(teach_connector, name="connector")
app.command(evaluate)
app.command(report)
app.command(serve)
app.command(demo)
app.command(recipe)
app.command(simulate := App(name="simulate", help="Make simulated input with its truth."))
simulate.command(simulate_weld, name="weld")
simulate.command(simulate_casting, name="casting")
simulate.command(simulate_connector, name="connector")
app.command(train := App(name="train", help="Train the models that the inspections use."))
train.command(train_block, name="block")
train.command(train_net, name="net")


def _explain(error: CycloptsError) -> str:
    if isinstance(cause := error.__cause__, ValidationError):  # a setting, which cyclopts would print raw
        return " ".join(f"--{str(e['loc'][0]).replace('_', '-')} is {e['input']}: {e['msg']}." for e in cause.errors())
    return " ".join(str(error).split())


def main(arguments: Sequence[str] | None = None) -> int:
    """Every failure gives status 2. Python's own status for a crash is 1, which would read as `reject`."""
    atexit.register(gc.freeze)  # Python's last collection, over Numba's objects, would take a fifth of a second
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the cores are shared out by --jobs
    try:
        return app(arguments, exit_on_error=False, print_error=False) or 0
    except KeyboardInterrupt:
        complain("Interrupted.")
        return INTERRUPTED
    except CycloptsError as error:
        complain(_explain(error))
    except InputError as error:
        complain(str(error))
    except OSError as error:
        complain(f"{error.filename or 'The results'} cannot be written: {error.strerror}.")
    except Exception:
        traceback.print_exc()
    return STATUSES[Verdict.ERROR]
