"""The load and store units: rows of external memory, which are stored end to end on chip."""

from __future__ import annotations

import numpy as np

from goldgate.engines.registers.array_isa import Region
from goldgate.golden.graph import Wide

from .decode import Decoded, require
from .machine import Machine, Memory


def load(machine: Machine, instruction: Decoded) -> None:
    """Copy external memory to the activation memory. A lasting load is whole only once."""
    only_row = None
    if instruction["splittable"]:
        rows, row_bytes = instruction["rows"], instruction["row_bytes"]
        half = instruction["index_address"] * machine.geometry.element_bytes
        is_plain = instruction["stride"] == row_bytes and not instruction["indexed"]
        require(is_plain and 2 * half == rows * row_bytes, "is splittable, and has no such halves")
    if instruction["indexed"]:
        require(instruction["rows"], "indexes a table with no rows")
        places = instruction["index_address"] + np.arange(4 // machine.geometry.element_bytes)
        index = machine.activations.read(places).astype(machine.geometry.dtype).view("<u4")
        only_row = min(int(index[0]), instruction["rows"] - 1)
    elif instruction["lasting"] and machine.warm and machine.geometry.resident:
        only_row = 0
    region, external, local = _addresses(machine, instruction, only_row)
    data = region.read(external).astype(np.uint8)
    machine.activations.write(local, data.view(machine.geometry.dtype))


def store(machine: Machine, instruction: Decoded) -> None:
    """Copy the activation memory to external memory."""
    region, external, local = _addresses(machine, instruction)
    elements = machine.activations.read(local).astype(machine.geometry.dtype)
    region.write(external, elements.view(np.uint8))


def _addresses(
    machine: Machine, instruction: Decoded, only_row: int | None = None
) -> tuple[Memory, Wide, Wide]:
    """The region, the addresses of its bytes, and those of the elements on chip."""
    rows, row_bytes = instruction["rows"] if only_row is None else 1, instruction["row_bytes"]
    size, depth = machine.geometry.element_bytes, machine.geometry.activation_depth
    require(not instruction.payload, "is longer than one word")
    require(instruction["region"] in machine.regions, "names no region")
    require(row_bytes % size == 0, "has rows that end inside an element")
    elements = rows * row_bytes // size
    require(1 <= elements <= depth, f"moves {elements:,} elements, not 1 to {depth:,}")
    starts = instruction["offset"] + instruction["stride"] * (np.arange(rows) + (only_row or 0))
    external = np.add.outer(starts, np.arange(row_bytes)).ravel()
    local = instruction["local_address"] + np.arange(elements)
    return machine.regions[Region(instruction["region"])], external, local
