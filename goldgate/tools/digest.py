"""Names plain data by its content, and remembers the last few results under such names."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, cast

import numpy as np

Value = TypeVar("Value")

_MOST_REMEMBERED = 12
_remembered: dict[str, Any] = {}


def digest(data: object) -> str:
    """Of dataclasses, containers, arrays and scalars. Anything else counts by its `repr`."""
    hashed = hashlib.sha256()

    def absorb(value: object) -> None:
        if isinstance(value, int | float | str):  # most values, so they are tried first
            hashed.update(f"{value!r},".encode())
        elif isinstance(value, np.ndarray):
            hashed.update(f"{value.dtype}{value.shape}".encode())
            hashed.update(
                repr(value.tolist()).encode() if value.dtype == object else value.tobytes()
            )
        elif isinstance(value, bytes):
            hashed.update(b"%d:%b" % (len(value), value))
        elif is_dataclass(value):
            absorb([type(value).__name__, *(getattr(value, field.name) for field in fields(value))])
        elif isinstance(value, Mapping):
            absorb(list(value.items()))
        elif isinstance(value, list | tuple):
            hashed.update(b"[%d" % len(value))
            for item in value:
                absorb(item)
        else:
            hashed.update(f"{value!r},".encode())

    absorb(data)
    return hashed.hexdigest()[:32]


def remembered(key: object, make: Callable[[], Value]) -> Value:
    """What `make` gave for an equal key earlier in this process, or what it gives now."""
    name = digest(key)
    value = _remembered.pop(name) if name in _remembered else make()
    _remembered[name] = value
    for oldest in list(_remembered)[:-_MOST_REMEMBERED]:
        _remembered.pop(oldest, None)
    return cast(Value, value)
