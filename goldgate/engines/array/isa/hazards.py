"""Checks that a program's waits make the four units give the interpreter's results.

It follows the elements that the interpreter really touches, and shares nothing with the
compiler's pass that sets the waits. A wait counts also if other waits imply it.
"""

from __future__ import annotations

from collections import deque

import numpy as np
from numpy.typing import NDArray

from goldgate.engines.array.assembly.assembler import WAITS
from goldgate.engines.array.instructions import UNITS
from goldgate.engines.registers.array_isa import Opcode
from goldgate.golden.graph import Wide

from .decode import Decoded, ProgramError, require
from .machine import ON_CHIP, Memory, Observer

Counts = list[int]  # for each of `UNITS`, a number of its instructions in this sample


class HazardCheck(Observer):
    """Raises `ProgramError` at the first access that could overtake an earlier instruction's.

    So does a read of an element on chip that the program has not written.
    """

    def __init__(self) -> None:
        self._is_set: NDArray[np.bool_] | None = None  # for each element on chip
        self._start_sample()

    def _start_sample(self) -> None:
        # By memory, access and unit: the number of the unit's last instruction at each element.
        self._last: dict[tuple[str, str, int], NDArray[np.int32]] = {}
        # For each unit, its instructions so far, with what must have finished before each starts.
        self._issued: list[list[tuple[Decoded, Counts]]] = [[] for _ in UNITS]
        self._sums: deque[Counts] = deque()  # for each queued entry, what finished before it
        self._unit, self.finished = 0, [0] * len(UNITS)

    def begins(self, instruction: Decoded) -> None:
        if instruction.opcode == Opcode.FINISH:
            self._start_sample()
            return
        self._unit = UNITS.index(instruction.opcode)
        own = self._issued[self._unit]
        self.finished = list(own[-1][1]) if own else [0] * len(UNITS)
        for unit, wait in enumerate(WAITS):
            self.wait_for(unit, instruction[wait])
        own.append((instruction, self.finished))

    def wait_for(self, unit: int, count: int) -> None:
        """The current instruction starts after `count` of the unit's, and all that those follow."""
        name, issued = UNITS[unit].name.lower(), self._issued[unit]
        reason = f"waits for {count} {name} instructions, and only {len(issued)} come before it"
        require(count <= len(issued), reason)
        if count:
            self._learn(issued[count - 1][1])
            self.finished[unit] = max(self.finished[unit], count)

    def sends_sums(self, sums: Wide) -> None:
        before = list(self.finished)
        before[self._unit] = len(self._issued[self._unit]) - 1
        self._sums.extend([before] * len(sums))

    def takes_sums(self, entries: int) -> None:
        """Nothing is written until the first of them has been made."""
        taken = [self._sums.popleft() for _ in range(entries)]
        self._learn(taken[0])

    def reads(self, memory: Memory, addresses: Wide) -> None:
        self._access(memory, addresses, "reads", ("writes",))
        if memory.name == ON_CHIP and not (is_set := self._set_in(memory)[addresses]).all():
            address = addresses.flat[is_set.argmin()]
            raise ProgramError(f"reads address {address} of {ON_CHIP}, which nothing has written")

    def writes(self, memory: Memory, addresses: Wide) -> None:
        self._access(memory, addresses, "writes", ("writes", "reads"))
        if memory.name == ON_CHIP:
            self._set_in(memory)[addresses] = True

    def lacks_wait(self, unit: int, count: int, conflict: str) -> None:
        """The current instruction is safe only after `count` instructions of `unit`."""
        raise ProgramError(f"{conflict}, with no wait for it: it needs {WAITS[unit]}={count}")

    def _set_in(self, memory: Memory) -> NDArray[np.bool_]:
        if self._is_set is None:
            self._is_set = np.zeros(len(memory.data), np.bool_)
        return self._is_set

    def _learn(self, counts: Counts) -> None:
        self.finished[:] = map(max, self.finished, counts)

    def _access(self, memory: Memory, addresses: Wide, own: str, clashes: tuple[str, ...]) -> None:
        # A unit keeps its own order, but a load reads its index before earlier loads have arrived.
        is_index = (UNITS[self._unit], own, memory.name) == (Opcode.LOAD, "reads", ON_CHIP)
        for (name, access, unit), last in self._last.items():
            if (
                name != memory.name
                or access not in clashes
                or (unit == self._unit and not is_index)
            ):
                continue
            if len(self._issued[unit]) == self.finished[unit]:
                continue
            numbers = last[addresses]
            if (count := int(numbers.max(initial=0))) > self.finished[unit]:
                other, address = self._issued[unit][count - 1][0], addresses.flat[numbers.argmax()]
                conflict = f"{own} address {address} of {name}, which instruction {other.index}"
                self.lacks_wait(unit, count, f"{conflict} {access}")
        if (key := (memory.name, own, self._unit)) not in self._last:
            self._last[key] = np.zeros(len(memory.data), np.int32)
        self._last[key][addresses] = len(self._issued[self._unit])
