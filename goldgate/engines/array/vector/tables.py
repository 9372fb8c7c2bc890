"""The tables that the vector unit is filled with. gg_array_table.sv reads them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from goldgate.engines.registers.array_isa import Opcode, TableMode, VectorKind
from goldgate.golden.graph import Integers
from goldgate.golden.ops.elementwise import Lookup

from ..geometry import Geometry
from ..instructions import Instruction

SEGMENTS = 512
FILLS = (VectorKind.FILL_TABLE, VectorKind.FILL_ROW_TABLE)


@dataclass(frozen=True)
class VectorTable:
    """The entries as a fill's payload, and the mode in which instructions read them."""

    entries: bytes
    mode: TableMode
    kind: VectorKind = VectorKind.FILL_TABLE

    @classmethod
    def of_knots(
        cls,
        knots: Integers,
        mode: TableMode = TableMode.INTERPOLATED,
        kind: VectorKind = VectorKind.FILL_TABLE,
    ) -> VectorTable:
        """Straight lines between 513 knots."""
        return cls(np.stack([knots[:-1], knots[1:]], axis=1).astype("<i2").tobytes(), mode, kind)

    def fill(self, layer: str) -> Instruction:
        """The instruction that must come before those that use the table."""
        fields = {"kind": int(self.kind), "wide_output": len(self.entries) > 256}
        return Instruction(Opcode.VECTOR, layer, fields, self.entries)


def lookup_table(layer: Lookup, geometry: Geometry) -> VectorTable:
    """A source that is narrower than its elements must first be shifted up to fill them."""
    if layer.knots is not None:
        return VectorTable.of_knots(layer.knots)
    if geometry.data_bits == 8:
        dtype = "i1" if layer.output.format.bits == 8 else "<i4"
        return VectorTable(layer.table.astype(dtype).tobytes(), TableMode.DIRECT)
    steps = layer.table.repeat(2 * SEGMENTS // len(layer.table))
    return VectorTable(steps.astype("<i2").tobytes(), TableMode.INTERPOLATED)


def is_fill(instruction: Instruction) -> bool:
    """Whether it fills the lanes' table or the rows'."""
    return instruction.opcode == Opcode.VECTOR and instruction.fields.get("kind") in FILLS


def without_repeated_fills(instructions: Iterable[Instruction]) -> Iterator[Instruction]:
    """Leaves out each fill of a table with what it holds already."""
    held: dict[int, bytes] = {}
    for instruction in instructions:
        if is_fill(instruction):
            if held.get(instruction.fields["kind"]) == instruction.payload:
                continue
            held[instruction.fields["kind"]] = instruction.payload
        yield instruction
