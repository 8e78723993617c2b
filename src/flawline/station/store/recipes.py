"""A station's recipes. Each is frozen with the files that it names, so that any record can be run again."""

import hashlib
import json
import re
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import tomlkit
from pydantic import BaseModel

from flawline.core.errors import InputError
from flawline.core.recipe import Recipe
from flawline.core.settings import Settings
from flawline.outputs.durable import write_durably
from flawline.sources.text import read_text
from flawline.station.store.connection import Database, timestamp


class Change(BaseModel):
    at: str
    name: str
    user: str | None
    """Null for an edit on the disk, or if the station has no users."""
    change: str
    frozen: str
    """The recipe from then on, under the data folder."""


class Recipes:
    def __init__(self, kind: type[Recipe], data: Path, default: Path | None, database: Database) -> None:
        self._database = database
        self._kind, self._folder, self._frozen = kind, data / "recipes", data / "frozen"
        self._default, self._lock = default or self._folder / "default.toml", threading.RLock()
        self._loaded: dict[str, tuple[dict[Path, tuple[int, int]], Path]] = {}
        self.frozen = lru_cache(64)(kind.load)
        """The recipe in a frozen file."""
        for folder in (self._folder, self._frozen):
            folder.mkdir(exist_ok=True)
        if not default and not self._default.exists():
            write_durably(self._default, kind().to_toml().encode())
        self.get("default")

    def names(self) -> list[str]:
        return sorted({"default", *(path.stem for path in self._folder.glob("[!.]*.toml"))})

    def _path(self, name: str) -> Path:
        """A request only ever picks from the list."""
        if name == "default":
            return self._default
        if name not in self.names():
            raise InputError(f"There is no recipe {name!r}. The recipes are {', '.join(self.names())}.")
        return self._folder / f"{name}.toml"

    def _keep(self, content: bytes, suffix: str) -> Path:
        if not (path := self._frozen / f"{hashlib.sha256(content).hexdigest()[:32]}{suffix}").exists():
            write_durably(path, content)
        return path

    def get(self, name: str, user: str | None = None, change: str = "Its file was edited.") -> Path:
        """Its frozen file. An edit holds from the next part on, and is logged as this user's change."""

        def stamp(path: Path) -> tuple[int, int]:
            return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else (0, 0)

        def freeze(named: Path) -> str:
            stamps[named] = stamp(named)
            if not named.is_file():
                raise InputError(f"The recipe {name!r} names {named.name}, which does not exist.")
            return str(self._keep(named.read_bytes(), named.suffix))

        with self._lock:
            path = self._path(name)
            if name not in self._loaded or any(stamp(each) != was for each, was in self._loaded[name][0].items()):
                stamps = {path: stamp(path)}
                was_written = name in self._loaded and self._loaded[name][0][path][1]
                if was_written and not stamps[path][1]:  # as for an instant while an editor saves it
                    raise InputError(
                        f"The recipe {path.name} has become empty. For the defaults, write format = 1 in it."
                    )
                if (recipe := self._kind.load(path)).method == "paper":
                    raise InputError("A station refuses method 'paper', which is known to pass defects.")
                recipe = self._kind.load(json.loads(json.dumps(recipe.model_dump(), default=freeze)))
                self._loaded[name] = stamps, self._keep(recipe.to_toml(self._frozen).encode(), ".toml")
                try:
                    self._log(name, user, change, self._loaded[name][1])
                except sqlite3.OperationalError:
                    del self._loaded[name]  # no change holds before it is logged
                    raise
            return self._loaded[name][1]

    def _log(self, name: str, user: str | None, change: str, frozen: Path) -> None:
        last = self._database.row("SELECT frozen FROM recipe_changes WHERE name = ? ORDER BY rowid DESC LIMIT 1", name)
        if (kept := f"{self._frozen.name}/{frozen.name}") != (last and last[0]):
            row = (timestamp(), name, user, change if last else "It was first used.", kept)
            self._database.write("INSERT INTO recipe_changes VALUES (?, ?, ?, ?, ?)", *row)

    def changes(self) -> list[Change]:
        """The newest first."""
        return [Change(**row) for row in self._database.rows("SELECT * FROM recipe_changes ORDER BY rowid DESC")]

    def now(self, name: str) -> Recipe:
        return self.frozen(self.get(name))

    def zones(self, name: str) -> list[dict[str, Any]]:
        return list(self.now(name).model_dump(mode="json", exclude_defaults=True).get("zones", []))

    @contextmanager
    def _editing_zones(self, name: str, user: str | None, change: str) -> Iterator[list[Any]]:
        """The rest of the file stays as it was typed. The earlier text is kept under frozen/."""
        with self._lock:
            self.get(name)  # an edit on the disk is not this user's
            document = tomlkit.parse(text := read_text(path := self._path(name)))
            key = next((each for each in document if each.lower() == "zones"), "zones")
            yield cast("list[Any]", document.setdefault(key, tomlkit.aot()))
            if not document[key]:
                del document[key]
            write_durably(
                trial := path.with_name(f".{path.name}"), (tomlkit.dumps(document) or "format = 1\n").encode()
            )
            try:
                self._kind.load(trial)
                self._keep(text.encode(), ".toml")
                trial.replace(path)
            finally:
                trial.unlink(missing_ok=True)
            self.get(name, user, change)

    def add_zone(self, name: str, zone: Settings, picture: bytes, user: str | None) -> None:
        """Once, however often it is sent."""
        path, table = self._path(name), zone.model_dump(mode="json", exclude_defaults=True)
        table["picture"] = f"{path.stem}-zone-{hashlib.sha256(picture).hexdigest()[:8]}.png"
        with self._editing_zones(name, user, f"The zone {table['name']!r} was added.") as zones:
            write_durably(path.with_name(table["picture"]), picture)
            if table not in zones:
                zones.append(table)

    def delete_zone(self, name: str, zone_name: str, user: str | None) -> None:
        """With all its outlines."""
        with self._editing_zones(name, user, f"The zone {zone_name!r} was deleted.") as zones:
            for index, zone in reversed(list(enumerate(self.zones(name)))):
                if zone["name"] == zone_name:
                    # To the parser, the comments over the next table end this one.
                    below = re.search(r"(?m)(^\s*#.*\n)+\s*\Z", zones[index].as_string())
                    del zones[index]
                    if below and index < len(zones):
                        zones[index].trivia.indent += below[0]
