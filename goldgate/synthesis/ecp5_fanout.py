"""Copies the flip-flops that have many loads, which neither Yosys nor nextpnr does.

A signal takes most of a cycle to cross an ECP5 85F. With a copy beside each group of loads, it
crosses in the cycle before, where a pipeline's control bit has little else to do. The groups follow
the hierarchy of the registers that the loads feed, because a block's registers are placed together.
"""

from __future__ import annotations

import copy
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from .netlist import COPY_SUFFIX, Cell

FEWEST_LOADS = 96  # of a flip-flop that is worth copying
LARGEST_GROUP = 72
SMALLEST_GROUP = 16

_DATA_PINS = {"DI", "CE", "LSR", *"ABCD"}  # of a flip-flop and a LUT


class _Load(NamedTuple):
    cell: str
    pin: str
    bit: int  # of the pin


def copy_loaded_flip_flops(module: dict[str, Any], owner: Callable[[str], str]) -> None:
    """Changes a flat module of Yosys's JSON. Every load keeps its value in every cycle.

    `owner` gives the hierarchical name of the register that a cell is or feeds.
    """
    cells: dict[str, Cell] = module["cells"]
    drivers: dict[int | str, Cell] = {}
    loads: dict[int | str, list[_Load]] = defaultdict(list)
    for name, cell in cells.items():
        for pin, nets in cell["connections"].items():
            for bit, net in enumerate(nets):
                if cell["port_directions"][pin] == "input":
                    loads[net].append(_Load(name, pin, bit))
                else:
                    drivers[net] = cell
    named = (net for wire in module["netnames"].values() for net in wire["bits"])
    new_nets = itertools.count(max(n for n in (0, *drivers, *named) if isinstance(n, int)) + 1)

    def is_early(cell: Cell, luts: int) -> bool:
        """Whether at most so many LUTs stand between the cell's inputs and flip-flops."""
        inputs = (n for pin, nets in cell["connections"].items() if pin in _DATA_PINS for n in nets)
        return all(
            source["type"] == "TRELLIS_FF"
            or (source["type"] == "LUT4" and luts > 0 and is_early(source, luts - 1))
            for source in (drivers[net] for net in inputs if net in drivers)
        )

    loaded = [
        (name, cell, loads[cell["connections"]["Q"][0]])
        for name, cell in cells.items()
        if cell["type"] == "TRELLIS_FF"
        and len(loads[cell["connections"]["Q"][0]]) >= FEWEST_LOADS
        and is_early(cell, luts=1)
    ]
    for name, flip_flop, its_loads in loaded:
        paths = {load: owner(load.cell).split(".") for load in its_loads}
        *groups, _kept_by_the_original = _groups(paths, level=0)
        for number, group in enumerate(groups):
            net = next(new_nets)
            cells[f"{name}{COPY_SUFFIX}{number}"] = duplicate = copy.deepcopy(flip_flop)
            duplicate["connections"]["Q"] = [net]
            for load in group:
                cells[load.cell]["connections"][load.pin][load.bit] = net


def _groups(paths: dict[_Load, list[str]], level: int) -> Iterator[list[_Load]]:
    """Each large part of this level of the hierarchy by itself, and last all the other loads."""
    parts: dict[str, dict[_Load, list[str]]] = defaultdict(dict)
    for load, path in paths.items():
        if len(path) > level and len(paths) > LARGEST_GROUP:
            parts[path[level]][load] = path
    large = [part for part in parts.values() if len(part) >= SMALLEST_GROUP]
    for part in large:
        yield from _groups(part, level + 1)
    grouped = {load for part in large for load in part}
    if others := [load for load in paths if load not in grouped]:
        yield others
