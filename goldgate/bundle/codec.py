"""Dataclasses, tuples and arrays as JSON beside one block of bytes. Needs numpy alone.

Reading makes only the dataclasses that the caller names, so a file can run no code.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from math import prod
from types import ModuleType
from typing import Any

import numpy as np

_KINDS: dict[str, tuple[type, ...]] = {
    "str": (str,),
    "bytes": (bytes,),
    "bool": (bool, np.bool_),
    "int": (int, np.integer),
    "float": (int, float, np.number),
    "tuple": (tuple, np.ndarray),
}


def encode(data: object) -> tuple[bytes, bytes]:
    """The JSON and the block. Objects that compare by identity stay shared."""
    block = bytearray()
    numbers: dict[int, int] = {}

    def place(content: bytes) -> int:
        block.extend(content)
        return len(block) - len(content)

    def plain(value: Any) -> object:
        if isinstance(value, np.ndarray | np.generic):
            array = np.asarray(value, value.dtype.newbyteorder("<"))
            kind = "array" if isinstance(value, np.ndarray) else "scalar"
            start = place(array.tobytes())
            return {kind: _numeric(array.dtype).str, "shape": array.shape, "at": start}
        if isinstance(value, bytes):
            return {"bytes": len(value), "at": place(value)}
        if isinstance(value, int) and abs(value) >> 63:  # Python refuses long decimal numbers
            return {"hex": f"{value:x}"}
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        if isinstance(value, Mapping):
            return {"map": {key: plain(item) for key, item in value.items()}}
        if not is_dataclass(value):
            return value
        if id(value) in numbers:
            return {"same": numbers[id(value)]}
        node = {field.name: plain(getattr(value, field.name)) for field in fields(value)}
        if _is_shared(type(value)):
            numbers[id(value)] = len(numbers)
        return {"type": type(value).__name__, "fields": node}

    # With no line ending, which a checkout on Windows could change.
    return json.dumps(plain(data), separators=(",", ":")).encode(), bytes(block)


def decode(text: bytes, block: bytes, modules: Iterable[ModuleType] = ()) -> Any:
    """The reverse of `encode`, for the dataclasses in `modules`. Lists come back as tuples."""
    classes = {
        value.__name__: value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type) and is_dataclass(value)
    }
    shared: list[object] = []

    def taken(start: int, size: int) -> bytes:
        if not 0 <= start <= start + size <= len(block):
            raise ValueError("some data lies outside its file")
        return block[start : start + size]

    def made(node: Any) -> Any:
        if isinstance(node, list):
            return tuple(map(made, node))
        if not isinstance(node, dict):
            return node
        if "shape" in node:
            dtype = _numeric(np.dtype(str(node.get("array", node.get("scalar")))))
            content = taken(node["at"], prod(map(int, node["shape"])) * dtype.itemsize)
            array = np.frombuffer(content, dtype).reshape(node["shape"]).copy()
            return array if "array" in node else array[()]
        if "bytes" in node:
            return taken(node["at"], node["bytes"])
        if "hex" in node:
            return int(node["hex"], 16)
        if "map" in node:
            return {key: made(item) for key, item in node["map"].items()}
        if "same" in node:
            return shared[node["same"]]
        kind = classes[node["type"]]
        value = kind(**{name: made(item) for name, item in node["fields"].items()})
        for field in fields(value):
            if not _suits(getattr(value, field.name), str(field.type)):
                raise ValueError(f"{kind.__name__}.{field.name} is no {field.type}")
        if _is_shared(kind):
            shared.append(value)
        return value

    return made(json.loads(text))


def _suits(value: object, annotation: str) -> bool:
    """Above all, no text may stand among numbers, which become parameters in HDL."""
    if value is None and annotation.endswith(" | None"):
        return True
    items = value if isinstance(value, tuple) else ()
    if "str" not in annotation and any(isinstance(item, str) for item in items):
        return False
    if annotation.startswith("tuple[int, int") and not all(_suits(n, "int") for n in items):
        return False
    outermost = annotation.removesuffix(" | None").partition("[")[0]
    return isinstance(value, _KINDS.get(outermost, object))


def _is_shared(kind: type) -> bool:
    return not any("__eq__" in vars(base) for base in kind.__mro__[:-1])


def _numeric(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.kind not in "biuf":
        raise ValueError(f"an array holds {dtype}, not numbers")
    return dtype
