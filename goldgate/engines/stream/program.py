"""A compiled network, as plain data. Needs numpy alone: it ships to boards."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from goldgate.golden.schema import stored

# Raise it when the same compiler decisions give other stages, or another layout of their tables.
INSTRUCTION_SET = 1


@stored("stream.table", "name bits rows")
@dataclass(frozen=True)
class MemoryTable:
    """The contents of one on-chip memory. Its number on the load bus is its place in the list."""

    name: str
    bits: int
    rows: tuple[int, ...]

    @classmethod
    def of(cls, name: str, fields: NDArray[Any], widths: Iterable[int]) -> MemoryTable:
        """From rows x fields of signed numbers, the first field lowest."""
        rows, bits = np.zeros(len(fields), object), 0
        for column, width in zip(fields.T, widths, strict=True):
            rows |= (column.astype(object) & ((1 << width) - 1)) << bits
            bits += width
        return cls(name, bits, tuple(rows))

    @property
    def file(self) -> str:
        return f"{self.name}.mem"

    def words(self) -> list[str]:
        """Each row in hexadecimal."""
        return [f"{row:0{-(-self.bits // 4)}x}" for row in self.rows]

    def as_mem(self) -> str:
        """As `$readmemh` reads it."""
        return "\n".join(self.words()) + "\n"

    def as_coe(self) -> str:
        """As Vivado's memory generator reads it."""
        vector = ",\n".join(self.words())
        return f"memory_initialization_radix=16;\nmemory_initialization_vector=\n{vector};\n"


@stored("stream.port", "tensor shape slots")
@dataclass(frozen=True, eq=False)
class StreamPort:
    """The input or the output. `slots` is beats x lanes of flat tensor indices, or -1 for none."""

    tensor: str
    shape: tuple[int, int, int]
    slots: NDArray[np.int64]

    def to_beats(self, codes: NDArray[Any]) -> NDArray[Any]:
        """From tensors to samples x beats x lanes."""
        return codes.reshape(len(codes), -1)[:, self.slots]

    def from_beats(self, beats: NDArray[Any]) -> NDArray[Any]:
        """The reverse of `to_beats`."""
        places = np.argsort(self.slots, axis=None)[(self.slots < 0).sum() :]
        return beats.reshape(-1, self.slots.size)[:, places].reshape(-1, *self.shape)


@stored(
    "stream.program",
    "signature tables input output element_bytes input_limits classes pictures layers latency "
    "interval",
)
@dataclass(frozen=True, eq=False)
class StreamProgram:
    """`signature` identifies the stages, and two programs that share it differ only in `tables`."""

    signature: int
    tables: tuple[MemoryTable, ...]
    input: StreamPort
    output: StreamPort
    element_bytes: int
    input_limits: tuple[int, int]
    classes: int  # 0 if the result is no vector of scores
    pictures: int  # in the ROM, which is the last table
    layers: tuple[str, ...]  # those that have a work counter
    latency: int
    interval: int

    @property
    def checksum(self) -> int:
        return tables_checksum(self.tables)

    def rom(self, codes: NDArray[Any], name: str = "pictures") -> MemoryTable:
        """Samples as a ROM: one row for each beat, clamped and as narrow as the first stage."""
        beats = self.input.to_beats(codes.clip(*self.input_limits))
        lanes, bits = self.input.slots.shape[1], self.tables[0].bits // 2
        return MemoryTable.of(name, beats.reshape(-1, lanes), [bits] * lanes)


def tables_checksum(tables: Iterable[MemoryTable]) -> int:
    """Never 0, which marks a load that is under way."""
    return crc32("".join(table.as_mem() for table in tables).encode()) or 1
