from pathlib import Path
from typing import TYPE_CHECKING

from flawline.cli.terminal import say
from flawline.core.errors import InputError
from flawline.core.wording import counted

if TYPE_CHECKING:
    from flawline.station.store.backup import Copied


def _tell(copied: Copied, folder: Path) -> None:
    say(f"{folder} holds {counted(copied.parts, 'part')}. {counted(copied.files, 'file')} copied.")
    if copied.missing:
        raise InputError(
            f"{counted(len(copied.missing), 'file')} that records name could not be found, such as {copied.missing[0]}."
        )


def backup(data: Path, /, *, out: Path) -> None:
    """Copy a station's data, also while it runs.

    Args:
        data: The station's data folder.
        out: An empty folder, or an earlier backup of this station, which is brought up to date.
    """
    from flawline.station.store.backup import back_up

    _tell(back_up(data, out), out)


def restore(backup: Path, /, *, data: Path) -> None:
    """Make a station's data folder from a backup.

    Args:
        backup: The folder that `flawline backup` wrote.
        data: The new data folder, which must be empty.
    """
    from flawline.station.store.backup import restore

    _tell(restore(backup, data), data)
