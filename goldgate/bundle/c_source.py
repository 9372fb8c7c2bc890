"""Writes data as C99: one struct, after the arrays that it points to."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from goldgate.engines.firmware import Array, DmaBuffer, Fields

_WIDTH = 100
_LONGEST_TEXT = 200  # bytes of a name
_PLAIN = frozenset(b" !#$%&'()+,-./:;<=>@[]^_`{|}~")  # no quote, backslash, `*` or trigraph


@dataclass(frozen=True)
class Struct:
    """A pointer to one struct of a C type."""

    type: str
    fields: Fields


def define(header: str, name: str, fields: Fields) -> str:
    """C that defines `const NAME_t NAME`, which `header` declares."""
    definitions: list[str] = []

    def pointer(label: str, declaration: str, values: list[str] | None) -> str:
        symbol = f"{label}_{len(definitions)}"
        body = "" if values is None else f" = {{\n{_filled(values)}\n}}"
        definitions.append(f"static {declaration.replace('@', symbol)}{body};\n")
        return symbol

    def members(struct: Fields) -> list[str]:
        return [f".{key} = {literal(key, value)}" for key, value in struct.items()]

    def literal(label: str, value: Any) -> str:
        if isinstance(value, Struct):
            return "&" + pointer(label, f"const {value.type} @", members(value.fields))
        if isinstance(value, DmaBuffer) and isinstance(value.content, bytes):
            declaration = f"const DMA_BUFFER(@, {len(value.content)})"
            return pointer(label, declaration, _numbers(value.content))
        if isinstance(value, DmaBuffer):
            return pointer(label, f"DMA_BUFFER(@, {value.content!s})", None)
        if isinstance(value, Array):
            return array(label, value)
        if isinstance(value, Mapping):
            return "{" + ", ".join(members(value)) + "}"
        if isinstance(value, str):
            return quoted(value)
        if isinstance(value, float | np.floating):
            return repr(float(value))
        return "0" if value is None else _number(int(value))

    def array(label: str, value: Array) -> str:
        if not len(value.items):
            return "0"
        declaration = f"{'' if value.writable else 'const '}{value.type} @[{len(value.items)}]"
        if isinstance(value.items[0], Mapping | np.floating):
            return pointer(label, declaration, [literal(label, item) for item in value.items])
        blank = value.writable and not np.any(value.items)
        return pointer(label, declaration, None if blank else _numbers(value.items))

    own = members(fields)
    return "\n".join(
        [
            f'// Written by goldgate.\n#include "{header}"\n#include "platform.h"\n',
            *definitions,
            f"const {name}_t {name} = {{\n{_filled(own)}\n}};\n",
        ]
    )


def quoted(text: str) -> str:
    """A string literal in which nothing of `text` can be anything but text."""
    return '"{}"'.format(
        "".join(
            chr(byte) if bytes([byte]).isalnum() or byte in _PLAIN else f"\\{byte:03o}"
            for byte in text.replace("\0", "?").encode(errors="replace")[:_LONGEST_TEXT]
        )
    )


def _number(value: int) -> str:
    return f"{value:#x}" if value >= 2**31 else str(value)


def _numbers(items: Sequence[int] | np.typing.NDArray[Any]) -> list[str]:
    return list(map(_number, items.tolist() if isinstance(items, np.ndarray) else items))


def _filled(values: list[str]) -> str:
    count = max((_WIDTH - 1) // (max(map(len, values)) + 2), 1)
    rows = (values[start : start + count] for start in range(0, len(values), count))
    return "\n".join("  " + ", ".join(row) + "," for row in rows)
