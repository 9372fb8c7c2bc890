"""The waits that keep four units, which run at the same time, to the program's order of effects."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from goldgate.engines.registers.array_isa import Opcode, Region

from ..geometry import Geometry
from ..instructions import UNITS, Instruction
from ..views import Footprint

BLOCK_BYTES = 64  # external memory is followed in blocks


class _Stamps:
    """For each element of a memory, the number of one unit's last instruction to touch it.

    A unit often touches the same elements many times in a row. Only the last of those is written.
    """

    def __init__(self, size: int) -> None:
        self._numbers = np.zeros(size, np.int32)
        self._views: dict[Footprint, NDArray[np.int32]] = {}
        self._unwritten: dict[Footprint, int] = {}  # oldest first
        self._found: dict[Footprint, int] = {}  # since the last `touch`

    def touch(self, footprint: Footprint, number: int) -> None:
        self._unwritten.pop(footprint, None)
        self._unwritten[footprint] = number
        self._found.clear()

    def latest(self, footprint: Footprint) -> int:
        """The last instruction to touch any of these elements, or 0."""
        if footprint not in self._found:
            for touched, number in self._unwritten.items():
                self._view(touched).fill(number)
            self._unwritten.clear()
            self._found[footprint] = int(self._view(footprint).max())
        return self._found[footprint]

    def _view(self, footprint: Footprint) -> NDArray[np.int32]:
        if footprint not in self._views:
            numbers, (address, size, strides) = self._numbers, footprint
            offset, *steps = (each * numbers.itemsize for each in (address, *strides))
            self._views[footprint] = np.ndarray(size, numbers.dtype, numbers, offset, steps)
        return self._views[footprint]


def _blocks(transfer: Instruction) -> Footprint:
    first, last = (transfer.external_bytes[end] // BLOCK_BYTES for end in (0, -1))
    return Footprint(first, (1, 1, last + 1 - first), (0, 0, 1))


def add_waits(
    instructions: Iterable[Instruction], regions: Mapping[Region, int], geometry: Geometry
) -> None:
    """Each instruction waits for the last writer of what it touches, and readers of what it writes.

    A unit keeps the order of its own instructions. `regions` are sizes in elements.
    """

    def stamps(units: Iterable[Opcode], size: int) -> dict[Opcode, _Stamps]:
        return {unit: _Stamps(size) for unit in units}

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
        reads, writes, waits = instruction.reads, instruction.writes, instruction.waits
        conflicts = [(written, (*reads, *writes)), (read, writes)]
        accesses = [(read, reads), (written, writes)]
        if own in (Opcode.LOAD, Opcode.STORE):
            in_region = external[Region(instruction.fields["region"])], [_blocks(instruction)]
            conflicts.append(in_region)
            accesses.append(in_region)
        needs = [
            (unit, each.latest(footprint))
            for table, footprints in conflicts
            for footprint in footprints
            for unit, each in table.items()
            if unit != own
        ]
        if own == Opcode.LOAD:  # it reads its index while the loads before it are still arriving
            needs += [(own, written[own].latest(index)) for index in reads]
        for unit, number in needs:
            index = UNITS.index(unit)
            waits[index] = max(waits[index], number)
        for table, footprints in accesses:
            for footprint in footprints:
                table[own].touch(footprint, issued[own])
