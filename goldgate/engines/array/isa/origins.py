"""Follows each value back through loads and stores, to the instruction that computed it."""

from __future__ import annotations

from collections import deque

import numpy as np
from numpy.typing import NDArray

from goldgate.engines.registers.array_isa import Opcode
from goldgate.golden.graph import Wide

from .decode import Decoded
from .machine import Memory, Observer

_COMPUTED, _WROTE = 0, 1


class Origins(Observer):
    """Instructions are counted from 1 in the order in which they ran, and 0 stands for none."""

    def __init__(self) -> None:
        self._ran: list[Decoded] = []
        self._counts: dict[str, NDArray[np.int32]] = {}  # by memory: (computed or wrote, element)
        self._carried = np.zeros(1, np.int32)  # what computed the values that a transfer read
        self._queue: deque[Decoded] = deque()
        self.sums_from: dict[Decoded, Decoded] = {}  # the matrix instruction behind a vector one

    def begins(self, instruction: Decoded) -> None:
        self._ran.append(instruction)

    def sends_sums(self, sums: Wide) -> None:
        self._queue.extend([self._ran[-1]] * len(sums))

    def takes_sums(self, entries: int) -> None:
        self.sums_from[self._ran[-1]], *_ = [self._queue.popleft() for _ in range(entries)]

    def reads(self, memory: Memory, addresses: Wide) -> None:
        if self._copies:
            self._carried = self._of(memory)[_COMPUTED, addresses.ravel()]

    def writes(self, memory: Memory, addresses: Wide) -> None:
        counts = self._of(memory)
        counts[:, addresses] = len(self._ran)
        if self._copies:  # one side counts bytes, and the other elements
            source = np.arange(len(addresses)) * len(self._carried) // len(addresses)
            counts[_COMPUTED, addresses] = self._carried[source]

    def first(self, memory: str, addresses: Wide, *, computed: bool) -> Decoded | None:
        """The earliest that computed one of these values, or else that wrote one there."""
        rows = self._counts[memory][:, addresses] if memory in self._counts else ()
        for counts in rows if computed else rows[_WROTE:]:
            if counts.any():
                return self._ran[int(counts[counts > 0].min()) - 1]
        return None

    @property
    def _copies(self) -> bool:
        return self._ran[-1].opcode in (Opcode.LOAD, Opcode.STORE)

    def _of(self, memory: Memory) -> NDArray[np.int32]:
        if memory.name not in self._counts:
            self._counts[memory.name] = np.zeros((2, len(memory.data)), np.int32)
        return self._counts[memory.name]
