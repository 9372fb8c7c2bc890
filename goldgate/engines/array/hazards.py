"""The waits that keep four units, which run at the same time, to the program's order of effects."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from goldgate.engines.registers.array_isa import Opcode, Region

from .geometry import Geometry
from .instructions import UNITS, Instruction
from .views import Footprint

BLOCK_BYTES = 64  # external memory is followed in blocks

Stamps = NDArray[np.int32]  # for each element, the number of a unit's last instruction to touch it


def _select(stamps: Stamps, footprint: Footprint) -> Stamps:
    strides = [stride * stamps.itemsize for stride in footprint.strides]
    offset = footprint.address * stamps.itemsize
    return np.ndarray(footprint.size, stamps.dtype, stamps, offset, strides)


def add_waits(
    instructions: Iterable[Instruction], regions: Mapping[Region, int], geometry: Geometry
) -> None:
    """Each instruction waits for the last writer of what it touches, and readers of what it writes.

    A unit keeps the order of its own instructions. `regions` are sizes in elements.
    """

    def stamps(units: Iterable[Opcode], size: int) -> dict[Opcode, Stamps]:
        return {unit: np.zeros(size, np.int32) for unit in units}

    read = stamps(UNITS, geometry.activation_depth)
    written = stamps((Opcode.VECTOR, Opcode.LOAD), geometry.activation_depth)
    external = {
        region: stamps(
            (Opcode.LOAD, Opcode.STORE), size * geometry.element_bytes // BLOCK_BYTES + 1
        )
        for region, size in regions.items()
    }
    issued = dict.fromkeys(UNITS, 0)

    for instruction in instructions:
        own = instruction.opcode
        issued[own] += 1
        touched = [
            (unit, _select(each, footprint))
            for footprints, tables in (
                (instruction.reads, [written]),
                (instruction.writes, [written, read]),
            )
            for footprint in footprints
            for table in tables
            for unit, each in table.items()
            if unit != own
        ]
        if own == Opcode.LOAD:  # it reads its index while the loads before it are still arriving
            touched += [(own, _select(written[own], index)) for index in instruction.reads]
        if own in (Opcode.LOAD, Opcode.STORE):
            span = instruction.external_bytes
            blocks = slice(span[0] // BLOCK_BYTES, span[-1] // BLOCK_BYTES + 1)
            for unit, each in external[Region(instruction.fields["region"])].items():
                if unit == own:
                    each[blocks] = issued[own]
                else:
                    touched.append((unit, each[blocks]))
        for unit, selected in touched:
            index = UNITS.index(unit)
            instruction.waits[index] = max(instruction.waits[index], int(selected.max()))
        for footprints, table in ((instruction.reads, read), (instruction.writes, written)):
            for footprint in footprints:
                _select(table[own], footprint)[...] = issued[own]
