import sys
from getpass import getpass
from pathlib import Path
from typing import Literal

from flawline.cli.terminal import say
from flawline.core.errors import InputError


def _password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    if (password := getpass()) != getpass("Again: "):
        raise InputError("The two passwords differ.")
    return password


def user(
    action: Literal["add", "remove", "list"],
    name: str | None = None,
    /,
    *,
    data: Path,
    role: Literal["operator", "engineer"] = "operator",
) -> None:
    """Manage who may sign in at a station. It may be running.

    Args:
        action: add asks for a password, or reads it from a pipe. It also resets one.
        name: The user's, as it is to stand on decisions.
        data: The station's data folder.
        role: An operator decides on parts. An engineer may also change recipes.
    """
    from flawline.station.store.connection import DATABASE, Database
    from flawline.station.store.users import User, Users

    if (name is None) != (action == "list"):
        raise InputError("add and remove take a name, and list takes none.")
    if action != "add" and not (data / DATABASE).is_file():
        raise InputError(f"{data} holds no {DATABASE}. Give a station's --data folder.")
    data.mkdir(parents=True, exist_ok=True)
    users = Users(Database(data))
    if name is not None and action == "add":
        users.put(User(name, role), _password())
    elif name is not None:
        users.remove(name)
    for line in [f"{each.name}: {each.role}" for each in users.all()] or ["The station has no users."]:
        say(line)
