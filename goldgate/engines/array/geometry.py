"""The size of one build of the array. Needs numpy alone: it ships to boards."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from goldgate.golden.schema import stored

WORD_BYTES = 32
CHAIN = 4


@stored(
    "array.geometry", "rows cols data_bits pixels activation_depth sum_depth program_depth mixed"
)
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
    mixed: int = 0  # 1 if its elements are bytes, and a 16-bit code takes two

    @property
    def dtype(self) -> np.dtype[np.signedinteger]:
        return np.dtype(f"<i{self.element_bytes}")

    @property
    def element_bytes(self) -> int:
        return self.data_bits // 8

    @property
    def sum_bits(self) -> int:
        return 32 if self.code_bits == 8 else 48

    @property
    def code_bits(self) -> int:
        """Bits in the widest activation."""
        return 16 if self.mixed else self.data_bits

    @property
    def port_bytes(self) -> int:
        """Bytes in one access to the activation memory."""
        return max(self.rows * self.element_bytes, self.cols * self.code_bits // 8, 8)

    def width(self, bits: int) -> int:
        """Elements of the activation memory that hold one code of this many bits."""
        return -(-bits // self.data_bits)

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
