"""Finds the engines: each is the `ENGINE` of `engines/<name>/engine.py`, imported when needed."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module
from typing import Any

from goldgate.errors import InputError
from goldgate.targets.boards import Ecp5Board
from goldgate.targets.devices import DEFAULT_DEVICE

from .engine import Engine, Hardware, Platform

# With no --engine, a model goes to the first that takes it. The array leads because one bitstream
# runs any model, and the streaming engine comes after it because each network needs its own.
_ORDER = ("array", "lstm", "stream", "mlp")
_ON_ECP5_BOARDS = ("array", "stream")  # the engines that those boards have a top for


def names(platform: Platform = DEFAULT_DEVICE) -> list[str]:
    """The name of every engine for a device or board, in the order in which they are tried."""
    return list(_ON_ECP5_BOARDS if isinstance(platform, Ecp5Board) else _ORDER)


def hardware(name: str | None, platform: Platform = DEFAULT_DEVICE) -> Hardware[Any]:
    """The engine of that name, or with none the first, whether or not it runs models."""
    name = name or names()[0]
    if name not in names():
        raise InputError(f"unknown engine {name!r}: choose from {', '.join(sorted(names()))}")
    if name not in names(platform):
        raise InputError(
            f"the {platform.name} does not take the {name} engine: choose from "
            f"{', '.join(names(platform))}, or give --device in place of --board"
        )
    found: Hardware[Any] = import_module(f"goldgate.engines.{name}.engine").ENGINE
    return found


def engines(name: str | None = None, platform: Platform = DEFAULT_DEVICE) -> Iterator[Engine[Any]]:
    """The engine of that name, or with none, every engine that runs models."""
    for each in names(platform) if name is None else [name]:
        found = hardware(each, platform)
        if isinstance(found, Engine):
            yield found
        elif name is not None:
            raise InputError(f"the {name} engine runs no model files: choose another --engine")
