"""The same netlist in fewer cells and nets: a simulator's build grows with the square of both."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from .netlist import Cell

_WIDEST_BANK = 32
_SHARED_PINS = ("C", "CE", "R")


def compact(module: dict[str, Any]) -> None:
    """Joins flip-flops into banks, and leaves one net for each output of a cell."""
    cells, groups = module["cells"], defaultdict(list)
    for name, cell in list(cells.items()):
        if cell["type"] == "FDRE" and cell["parameters"].keys() == {"INIT"}:
            groups[tuple(cell["connections"][pin][0] for pin in _SHARED_PINS)].append(name)
    for names in groups.values():
        for start in range(0, len(names), _WIDEST_BANK):
            cells[names[start]] = _bank([cells.pop(n) for n in names[start : start + _WIDEST_BANK]])
    outputs = (
        bits
        for cell in cells.values()
        for pin, bits in cell["connections"].items()
        if cell["port_directions"][pin] == "output" and bits
    )
    module["netnames"] = {f"net{index}": {"bits": bits} for index, bits in enumerate(outputs)}
    module["netnames"] |= {name: {"bits": port["bits"]} for name, port in module["ports"].items()}


def _bank(members: list[Cell]) -> Cell:
    data = {pin: [cell["connections"][pin][0] for cell in members] for pin in "DQ"}
    initial = "".join(cell["parameters"]["INIT"][-1] for cell in reversed(members))
    return members[0] | {
        "type": "flip_flop_bank",
        "parameters": {"WIDTH": len(members), "INIT": initial},
        "connections": members[0]["connections"] | data,
    }
