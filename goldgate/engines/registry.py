"""Finds the engines: each is the `ENGINE` of `engines/<name>/engine.py`."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from goldgate.errors import InputError

from .engine import Engine, Hardware


def names() -> list[str]:
    """In alphabetical order, which is also the order in which they are offered a model."""
    return sorted(path.parent.name for path in Path(__file__).parent.glob("*/engine.py"))


def hardware(name: str | None) -> Hardware[Any]:
    name = name or names()[0]
    if name not in names():
        raise InputError(f"unknown engine {name!r}: choose from {', '.join(names())}")
    found: Hardware[Any] = import_module(f"goldgate.engines.{name}.engine").ENGINE
    return found


def engines(name: str | None = None) -> Iterator[Engine[Any]]:
    """The engine of that name, or with none, every engine that runs models."""
    for found in map(hardware, names() if name is None else [name]):
        if isinstance(found, Engine):
            yield found
        elif name is not None:
            raise InputError(f"the {name} engine runs no model files: choose another --engine")
