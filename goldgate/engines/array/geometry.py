"""The size of one build of the array. Needs numpy alone: it ships to boards."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from goldgate.golden.schema import stored

WORD_BYTES = 32
CHAIN = 4


@stored("array.geometry", "rows cols data_bits pixels activation_depth sum_depth program_depth")
@dataclass(frozen=True)
class Geometry:
    """The parameters of `gg_array_soc` that a program depends on."""

    rows: int
    cols: int
    data_bits: int
    pixels: int
    activation_depth: int
    sum_depth: int
    program_depth: int

    @property
    def dtype(self) -> np.dtype[np.signedinteger]:
        return np.dtype(f"<i{self.element_bytes}")

    @property
    def element_bytes(self) -> int:
        return self.data_bits // 8

    @property
    def sum_bits(self) -> int:
        return 32 if self.data_bits == 8 else 48

    @property
    def headroom(self) -> int:
        """The left shift that the vector unit gives both operands of an add."""
        return 20 if self.data_bits == 8 else 15

    @property
    def diagonal(self) -> int:
        """Lanes that one tile can pass straight through."""
        return min(self.rows, self.cols)

    @property
    def taps(self) -> int:
        """The longest filter that one sliding pass applies to a lane."""
        return min(self.rows // 2, 2 * CHAIN) if self.rows > CHAIN else 0

    @property
    def tile_words(self) -> int:
        return -(-self.rows * self.cols * self.element_bytes // WORD_BYTES)

    @property
    def tile_cycles(self) -> int:
        """The fewest cycles between two passes with different tiles."""
        return max(self.tile_words + 1, CHAIN)
