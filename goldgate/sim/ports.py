"""Finds AXI4, AXI-Lite and AXI-Stream ports among flat signal names."""

from __future__ import annotations

import re
from collections.abc import Iterable

_VALID = re.compile(r"((?:\w+_)?axi[ls]?(?:_\w+)?)_(ar|aw|r|w|b|t)valid")
_FIELDS = ("id", "addr", "len", "size", "burst", "data", "strb", "keep", "resp", "last", "user")


def axi_channels(names: Iterable[str]) -> dict[tuple[str, str], list[str]]:
    """The payload fields of each (port, channel) among these signal names."""
    known = set(names)
    found = sorted(match.groups() for match in map(_VALID.fullmatch, known) if match)
    return {
        (port, channel): [name for name in _FIELDS if f"{port}_{channel}{name}" in known]
        for port, channel in found
        if f"{port}_{channel}ready" in known
    }
