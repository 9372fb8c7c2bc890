"""Weight tiles that come from the activation memory, in place of the program."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from goldgate.engines.registers.array_isa import TILE_FETCH, Opcode, Region, TileSource

from ..costs import tile_count
from ..geometry import WORD_BYTES, Geometry
from ..instructions import Instruction
from ..views import Buffer, Footprint
from .tiles import expanded

Tiles = tuple[bytes, bool, bool, bool]  # a payload, and the fields in FORM
FORM = ("wide", "nibbles", "high_nibbles")


def has_tiles(instruction: Instruction) -> bool:
    """Whether its payload is weights."""
    is_matrix = instruction.opcode == Opcode.MATRIX
    return is_matrix and bool(instruction.payload) and not instruction.fields.get("tile_source")


def tiles_of(instruction: Instruction) -> Tiles:
    """Equal for instructions with the same weights."""
    wide, nibbles, high = (bool(instruction.fields.get(name)) for name in FORM)
    return instruction.payload, wide, nibbles, high


def resident_elements(instruction: Instruction, geometry: Geometry) -> int:
    """The activation memory that its tiles would take."""
    return tile_count(instruction, geometry) * geometry.tile_lines * geometry.line_elements


class StoredLines(NamedTuple):
    """Lines of tiles, by their first element in the work region and on chip."""

    geometry: Geometry
    layer: str
    external: int
    address: int
    lines: int

    def part(self, start: int, stop: int) -> StoredLines:
        """Only these lines."""
        skipped = start * self.geometry.line_elements
        moved = self.external + skipped, self.address + skipped
        return StoredLines(self.geometry, self.layer, *moved, stop - start)

    def load(self, lasting: bool = False) -> Instruction:
        """A `lasting` one has short rows, since later samples still read its first."""
        size, elements = self.geometry.element_bytes, self.lines * self.geometry.line_elements
        splittable = self.geometry.load_ports == 2 and self.lines % 2 == 0
        rows = self.lines if lasting else 1 + splittable
        fields = {
            "region": int(Region.WORK),
            "offset": self.external * size,
            "row_bytes": elements * size // rows,
            "rows": rows,
            "stride": elements * size // rows,
            "local_address": self.address,
            "lasting": lasting,
            "splittable": splittable,
            "index_address": elements // 2 * splittable,
        }
        writes = [Footprint(self.address, (1, 1, elements), (0, 0, 1))]
        return Instruction(Opcode.LOAD, self.layer, fields, writes=writes)


class TileStore:
    """The tiles that loads bring, as constants from element `external` of the work region."""

    def __init__(self, geometry: Geometry, external: int) -> None:
        self.geometry, self._external = geometry, external
        self._data = bytearray()

    def buffer(self) -> Buffer:
        """All the tiles so far."""
        data = np.frombuffer(self._data, self.geometry.dtype)
        return Buffer(len(data), data=data, external=self._external)

    def add(self, users: Sequence[Sequence[Instruction]], address: int) -> StoredLines:
        """Makes instructions read their tiles from `address` on, to which those must be loaded.

        Each entry of `users` has instructions with the same weights.
        """
        geometry, first, end = self.geometry, len(self._data), address
        for alike in users:
            size = resident_elements(alike[0], geometry)
            self._data += self._lines(tiles_of(alike[0]))
            fetch = TILE_FETCH.pack(address=end, stride=geometry.line_elements)
            for each in alike:
                each.payload = fetch.to_bytes(WORD_BYTES, "little")
                each.fields = each.fields | {"tile_source": TileSource.RESIDENT, "nibbles": 0}
                each.reads = [*each.reads, Footprint(end, (1, 1, size), (0, 0, 1))]
            end += size
        external = self._external + first // geometry.element_bytes
        count = (end - address) // geometry.line_elements
        return StoredLines(geometry, users[0][0].layer, external, address, count)

    def _lines(self, tiles: Tiles) -> bytes:
        geometry = self.geometry
        weights = expanded(tiles[0], geometry, *tiles[1:])
        lines = weights.reshape(len(weights) * geometry.tile_lines, -1)
        return np.pad(lines, [(0, 0), (0, geometry.line_elements - lines.shape[1])]).tobytes()
