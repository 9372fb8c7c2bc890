"""Finds the engines: each is the `ENGINE` of `engines/<name>/engine.py`, imported when needed."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from goldgate.errors import InputError

from .engine import Engine, Hardware

# With no --engine, a model goes to the first that takes it. The array leads because one bitstream
# runs any model, and the streaming engine comes after it because each network needs its own.
_ORDER = ("array", "lstm", "stream", "mlp")


def names() -> list[str]:
    """Every engine's name, in the order in which they are tried."""
    return list(_ORDER)


def hardware(name: str | None) -> Hardware[Any]:
    """The engine of that name, or with none the first, whether or not it runs models."""
    name = name or names()[0]
    if name not in names():
        raise InputError(f"unknown engine {name!r}: choose from {', '.join(sorted(names()))}")
    found: Hardware[Any] = import_module(f"goldgate.engines.{name}.engine").ENGINE
    return found


def engines(name: str | None = None) -> Iterator[Engine[Any]]:
    """The engine of that name, or with none, every engine that runs models."""
    for found in map(hardware, names() if name is None else [name]):
        if isinstance(found, Engine):
            yield found
        elif name is not None:
            raise InputError(f"the {name} engine runs no model files: choose another --engine")
