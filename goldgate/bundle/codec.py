"""A bundle's documents: JSON beside one block of bytes. Needs numpy alone: it ships to boards.

Reading has two steps, with room for a migration between them. `parse` gives plain data, and
`build` makes the dataclasses that `golden.schema` declares. So a file can run no code.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from math import prod
from typing import Any

import numpy as np

from goldgate.golden import schema

_ANNOTATED_TYPES: dict[str, tuple[type, ...]] = {
    "str": (str,),
    "bytes": (bytes,),
    "bool": (bool, np.bool_),
    "int": (int, np.integer),
    "float": (int, float, np.number),
    "tuple": (tuple, np.ndarray),
}


@dataclass(eq=False)
class Record:
    """A stored dataclass as plain data. One that is used in several places is one object."""

    kind: str
    values: dict[str, Any]


def encode(data: object) -> tuple[bytes, bytes]:
    """The JSON and the block. An object that compares by identity is stored once."""
    block = bytearray()
    numbers: dict[int, int] = {}

    def place(content: bytes) -> int:
        block.extend(content)
        return len(block) - len(content)

    def plain(value: Any) -> object:
        if isinstance(value, np.ndarray | np.generic):
            array = np.asarray(value, value.dtype.newbyteorder("<"))
            form = "array" if isinstance(value, np.ndarray) else "scalar"
            start = place(array.tobytes())
            return {form: _numeric(array.dtype).str, "shape": array.shape, "at": start}
        if isinstance(value, bytes):
            return {"bytes": len(value), "at": place(value)}
        if isinstance(value, int) and abs(value) >> 63:  # Python refuses long decimal numbers
            return {"hex": f"{value:x}"}
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        if isinstance(value, Mapping):
            return {"map": {key: plain(item) for key, item in value.items()}}
        return record(value) if is_dataclass(value) else value

    def record(value: object) -> object:
        if id(value) in numbers:
            return {"$ref": numbers[id(value)]}
        if (declared := schema.BY_TYPE.get(type(value))) is None:
            raise TypeError(f"{type(value).__name__} has no stored name: declare it with @stored")
        node: dict[str, object] = {"$kind": declared.kind}
        if type(value).__eq__ is object.__eq__:
            node["$id"] = numbers[id(value)] = len(numbers)
        return node | {key: plain(item) for key, item in sorted(declared.values(value).items())}

    # With no line ending, which a checkout on Windows could change.
    return json.dumps(plain(data), separators=(",", ":")).encode(), bytes(block)


def parse(text: bytes, block: bytes) -> Any:
    """What `encode` wrote, as `Record`s, tuples, dictionaries, arrays, bytes and scalars."""
    shared: dict[int, Record] = {}

    def parsed(node: Any) -> Any:
        if isinstance(node, dict) and "$ref" in node:
            return shared[node["$ref"]]
        if isinstance(node, dict) and "$kind" in node:
            values = {key: parsed(item) for key, item in node.items() if not key.startswith("$")}
            record = Record(node["$kind"], values)
            if "$id" in node:
                shared[node["$id"]] = record
            return record
        return parse_value(node, block, parsed)

    return parsed(json.loads(text))


def parse_value(node: Any, block: bytes, parse_item: Callable[[Any], Any]) -> Any:
    """Any JSON node but a record. `parse_item` reads what a list or a map holds."""

    def taken(size: int) -> bytes:
        if not 0 <= node["at"] <= node["at"] + size <= len(block):
            raise ValueError("some data is outside its file")
        return block[node["at"] : node["at"] + size]

    if isinstance(node, list):
        return tuple(map(parse_item, node))
    if not isinstance(node, dict):
        return node
    if "map" in node:
        return {key: parse_item(item) for key, item in node["map"].items()}
    if "bytes" in node:
        return taken(node["bytes"])
    if "hex" in node:
        return int(node["hex"], 16)
    dtype = _numeric(np.dtype(str(node["scalar"] if "scalar" in node else node["array"])))
    content = taken(prod(map(int, node["shape"])) * dtype.itemsize)
    array = np.frombuffer(content, dtype).reshape(node["shape"]).copy()
    return array[()] if "scalar" in node else array


def build(data: Any) -> Any:
    """Plain data with each `Record` made into the dataclass that is declared for its kind."""

    def built(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(built, value))
        if isinstance(value, dict):
            return {key: built(item) for key, item in value.items()}
        return instance(value) if isinstance(value, Record) else value

    @cache
    def instance(record: Record) -> object:
        if (declared := schema.BY_KIND.get(record.kind)) is None:
            raise ValueError(f"it holds a {record.kind!r}, which this goldgate does not know")
        made = declared.make(built(record.values))
        for field in fields(made):
            if not _suits(getattr(made, field.name), str(field.type)):
                raise ValueError(f"the {field.name} of a {record.kind} is no {field.type}")
        return made

    return built(data)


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
    return isinstance(value, _ANNOTATED_TYPES.get(outermost, object))


def _numeric(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.kind not in "biuf":
        raise ValueError(f"an array holds {dtype}, not numbers")
    return dtype
