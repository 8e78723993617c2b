"""Packages whose names load on first use, so that a command imports only the libraries that it needs."""

from collections.abc import Callable
from importlib import import_module


def lazily(package: str, homes: dict[str, str]) -> Callable[[str], object]:
    """A package's `__getattr__`, from each name's module within it. A module that is its own home is given whole."""

    def load(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(f"{package}.{homes[name]}")
        return module if homes[name] == name else getattr(module, name)

    return load
