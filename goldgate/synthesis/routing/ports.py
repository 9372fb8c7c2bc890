"""Keeps a packed netlist's ports, which nextpnr does not write again once it has read them."""

from __future__ import annotations

import itertools
import json
from pathlib import Path
from typing import Any

_PORTS_FILE = "ports.json"


def save_ports(module: dict[str, Any], directory: Path) -> None:
    """By the names of their nets, because each run of nextpnr numbers the nets anew."""
    names = {net["bits"][0]: name for name, net in module["netnames"].items()}
    ports = {
        name: port | {"bits": [names.get(bit) for bit in port["bits"]]}
        for name, port in module["ports"].items()
    }
    (directory / _PORTS_FILE).write_text(json.dumps(ports))


def restore_ports(module: dict[str, Any], directory: Path) -> None:
    """A bit that has no net in `module` gets a new one."""
    numbers = {name: net["bits"][0] for name, net in module["netnames"].items()}
    spare = itertools.count(max(numbers.values()) + 1)
    module["ports"] = json.loads((directory / _PORTS_FILE).read_text())
    for port in module["ports"].values():
        port["bits"] = [numbers.get(name) or next(spare) for name in port["bits"]]
