"""The size of one build of the array. Needs numpy alone: it ships to boards."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from goldgate.golden.schema import stored

WORD_BYTES = 32
RESCALE_BYTES = 5  # of each lane, in a vector instruction's payload
CHAIN = 4
STACK = 3  # steps whose lanes a stacked vector holds
QUAD = 4  # pixels that a step reads at once, 2 x 2, on a build with QUADS
LINE_STEPS = 32  # in the longest row that a sliding pass remembers
LOW_BYTE = 128  # what the matrix unit takes off a 16-bit code, to make its low byte signed
FETCH_CYCLES = 2  # for each word of a program that is too long to stay on chip
SMALLEST_RING = 32  # words of the program memory
ROW_DEPTH = 128  # rows in one instruction of the vector unit
HEADROOM_BITS = (0, 8, 15, 20)  # by the value of an instruction's `headroom`


@stored(
    "array.geometry",
    "rows cols data_bits pixels activation_depth sum_depth program_depth mixed matmul resident "
    "pipelined ring_halvings quads load_ports",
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
    matmul: int = 0  # 1 if a computed tensor may be the weights of a product
    resident: int = 0  # 1 if weights may stay in the activation memory
    pipelined: int = 0  # 1 if it has the pipeline stages for a slower FPGA
    ring_halvings: int = 0  # the program's ring is half of its memory, halved this many times more
    quads: int = 0  # 1 if a step can read 2 x 2 pixels
    load_ports: int = 1  # this changes only the cycles: a program runs with any number

    @property
    def ring_words(self) -> int:
        """The part of the program memory through which the end of a longer program passes."""
        return self.program_depth // 2 >> self.ring_halvings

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

    def code_range(self, width: int) -> tuple[int, int]:
        """The lowest and highest code that this many elements hold."""
        half = 1 << self.data_bits * width - 1
        return -half, half - 1

    @property
    def diagonal(self) -> int:
        """Lanes that one tile can pass straight through."""
        return min(self.rows, self.cols)

    @property
    def maximum_bits(self) -> int:
        """Bits that the accumulators compare. A maximum counts from their most negative value."""
        return self.code_bits + self.mixed

    @property
    def sliding_windows(self) -> tuple[tuple[int, int], ...]:
        """The rows of taps, and the taps in a row, that one sliding pass can apply to a lane."""
        if self.rows < 4 * CHAIN:
            return ((2, CHAIN), (1, CHAIN)) if self.rows > CHAIN else ()
        return (4, CHAIN), (1, CHAIN), (2, 2 * CHAIN), (1, 2 * CHAIN)

    @property
    def tile_lines(self) -> int:
        """Reads of the activation memory that fetch a resident tile."""
        return -(-self.tile_words() // 2)

    @property
    def line_elements(self) -> int:
        """From one of those reads to the next."""
        weights = self.rows * self.cols // self.tile_lines
        return max(weights, self.port_bytes // self.element_bytes)

    def tile_words(self, wide: bool = False, nibbles: bool = False) -> int:
        """Words of a payload for each tile. Each of the two forms halves it."""
        return -(-(self.rows * self.cols * self.element_bytes >> wide + nibbles) // WORD_BYTES)

    def tile_cycles(self, wide: bool = False, nibbles: bool = False) -> int:
        """The fewest cycles between two passes with different tiles from a payload."""
        return max(self.tile_words(wide or nibbles) + 1, CHAIN) + self.pipelined
