"""All that one instruction leaves for the next, and the hooks through which it is watched."""

from __future__ import annotations

from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goldgate.engines.array.program import Program
from goldgate.engines.registers.array_isa import Region
from goldgate.golden.graph import Wide

from .decode import Decoded, require

ON_CHIP = "the activation memory"


def wrap(values: Any, bits: int) -> Any:
    """The low `bits` of each number, as a signed number."""
    half = 1 << bits - 1
    return ((values + half) & (2 * half - 1)) - half


class Observer:
    """Is told what each instruction does. The hazard check and the diagnosis are observers."""

    def begins(self, instruction: Decoded) -> None:
        """The calls that follow belong to this instruction."""

    def reads(self, memory: Memory, addresses: Wide) -> None:
        """Its result may depend on these elements."""

    def writes(self, memory: Memory, addresses: Wide) -> None:
        """It has changed these elements."""

    def sends_sums(self, sums: Wide) -> None:
        """It queues these sums for the vector unit: (entries, pixel lanes, columns)."""

    def takes_sums(self, entries: int) -> None:
        """It takes the oldest entries from that queue."""


class Memory:
    """The activation memory, or a region of external memory. Instructions never index `data`."""

    def __init__(self, name: str, data: NDArray[Any], observer: Observer, *, wraps: bool) -> None:
        self.name, self.data, self._observer, self._wraps = name, data, observer, wraps

    def read(self, addresses: Wide) -> Wide:
        """The elements at addresses of any shape."""
        addresses = self._inside(addresses)
        self._observer.reads(self, addresses)
        return self.data[addresses].astype(np.int64)

    def write(self, addresses: Wide, values: NDArray[Any]) -> None:
        """Of two values for one address, the later one stays."""
        addresses = self._inside(addresses).ravel()
        self.data[addresses] = values.ravel()
        self._observer.writes(self, addresses)

    def _inside(self, addresses: Wide) -> Wide:
        size = len(self.data)
        if self._wraps:
            return addresses & (size - 1)
        require(addresses.max(initial=-1) < size, f"goes past the {size:,} bytes of {self.name}")
        return addresses


class Machine:
    """The state of an array that has been given a program, and has not run it yet."""

    def __init__(self, program: Program, observer: Observer | None = None) -> None:
        self.geometry = geometry = program.geometry
        self.observer = observer = observer or Observer()
        elements = np.zeros(geometry.activation_depth, geometry.dtype)
        self.activations = Memory(ON_CHIP, elements, observer, wraps=True)
        sizes = program.work_bytes, program.input_bytes, program.output_bytes
        self.regions = {
            region: Memory(
                f"the {region.name.lower()} region", np.zeros(size, np.uint8), observer, wraps=False
            )
            for region, size in zip(Region, sizes, strict=True)
        }
        for offset, data in program.constants:
            self.regions[Region.WORK].data[offset : offset + len(data)] = memoryview(data)

        self.warm = False  # it has finished a sample, so what lasting loads bring is on chip
        self.open_sums: Wide | None = None  # (results, pixel lanes, columns), until they close
        self.open_steps: list[int] = []  # the fields that shaped the pass which opened them
        self.always_visited: Wide = np.zeros(0, np.int64)  # by every instruction since
        self.closed_sums: deque[Wide] = deque()  # entries that wait for the vector unit
        self.lane_parameters = b""  # as far as any vector instruction has set them
        self.tables: dict[int, Wide] = {}  # entries, by the kind of instruction that fills them
        self.row_offsets: list[int] = []  # of as many rows as have been given one
        self.row_gains: list[tuple[int, int]] = []  # multiplier and shift
        self.row_total: int | None = None  # the last, which an instruction may continue
