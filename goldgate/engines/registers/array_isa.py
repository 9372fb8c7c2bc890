# Written by scripts/generate_registers.py from rtl/array/array_isa.rdl.

from enum import IntEnum

from .layout import Field, Register


class Opcode(IntEnum):
    MATRIX = 1
    VECTOR = 2
    LOAD = 3
    STORE = 4
    FINISH = 5
    LOOP = 6
    STEP = 7


class TileSource(IntEnum):
    PAYLOAD = 0
    RESIDENT = 1
    ROWS = 2
    COLUMNS = 3


class VectorKind(IntEnum):
    SUMS = 0
    ADD = 1
    SUBTRACT = 2
    MULTIPLY = 3
    FILL_TABLE = 4
    RESCALE = 5
    FILL_ROW_TABLE = 6
    NORMALIZE = 7
    SOFTMAX = 8
    ROW_MAXIMUM = 9
    ROW_SUM = 10
    ROW_SQUARES = 11
    ROW_LOOKUPS = 12


class TableMode(IntEnum):
    NONE = 0
    DIRECT = 1
    INTERPOLATED = 2
    TANH = 3
    SIGMOID = 4


class Headroom(IntEnum):
    NONE = 0
    BITS_8 = 1
    BITS_15 = 2
    BITS_20 = 3


class Region(IntEnum):
    WORK = 0
    INPUTS = 1
    OUTPUTS = 2


HEADER = Register(
    "header",
    0x0,
    128,
    {
        "opcode": Field(0, 3),
        "mark": Field(3, 1),
        "words": Field(4, 20),
        "after_matrix": Field(24, 18),
        "after_vector": Field(42, 18),
        "after_load": Field(60, 18),
        "after_store": Field(78, 18),
    },
)
MATRIX = Register(
    "matrix",
    0x40,
    512,
    {
        "skip": Field(0, 1),
        "opens": Field(1, 1),
        "closes": Field(2, 1),
        "maximum": Field(3, 1),
        "one_tile": Field(4, 1),
        "sliding": Field(5, 1),
        "long_taps": Field(6, 1),
        "stacked": Field(7, 1),
        "wide": Field(8, 1),
        "centred": Field(9, 1),
        "nibbles": Field(10, 1),
        "high_nibbles": Field(11, 1),
        "tile_source": Field(12, 2),
        "inner_is_row": Field(14, 1),
        "results": Field(15, 13),
        "sum_start": Field(28, 12),
        "sum_skip": Field(40, 6),
        "base": Field(46, 20),
        "inner_start": Field(66, 22, signed=True),
        "outer_start": Field(88, 22, signed=True),
        "row_limit": Field(110, 21),
        "column_limit": Field(131, 21),
        "inner_last": Field(152, 16),
        "inner_step": Field(168, 20),
        "outer_last": Field(188, 13),
        "outer_step": Field(201, 20),
        "segment_last": Field(221, 16),
        "last_lanes": Field(237, 7),
        "kernel_column_last": Field(244, 16),
        "kernel_column_step": Field(260, 20),
        "kernel_row_last": Field(280, 16),
        "kernel_row_step": Field(296, 20),
        "lead": Field(316, 3),
        "tail": Field(319, 2),
        "outer_lead": Field(321, 2),
        "pad": Field(323, 16, signed=True),
        "twin_row": Field(339, 20),
        "twin_column": Field(359, 20),
        "quads": Field(379, 1),
    },
)
TILE_FETCH = Register(
    "tile_fetch",
    0x80,
    256,
    {
        "address": Field(0, 20),
        "stride": Field(20, 20),
        "columns": Field(40, 7),
        "zero_point": Field(47, 8, signed=True),
    },
)
VECTOR = Register(
    "vector",
    0xC0,
    512,
    {
        "kind": Field(0, 4),
        "twin": Field(4, 1),
        "table_mode": Field(5, 3),
        "double_rounding": Field(8, 1),
        "lanes": Field(9, 7),
        "zero_point": Field(16, 16, signed=True),
        "lowest": Field(32, 18, signed=True),
        "highest": Field(50, 18, signed=True),
        "inner_last": Field(68, 16),
        "outer_last": Field(84, 13),
        "output_start": Field(97, 20),
        "left_start": Field(117, 20),
        "right_start": Field(137, 20),
        "output_inner": Field(157, 20),
        "output_outer": Field(177, 20),
        "output_twin": Field(197, 20),
        "left_inner": Field(217, 20),
        "left_outer": Field(237, 20),
        "right_inner": Field(257, 20),
        "right_outer": Field(277, 20),
        "left_zero_point": Field(297, 16, signed=True),
        "right_zero_point": Field(313, 16, signed=True),
        "left_multiplier": Field(329, 31),
        "left_shift": Field(360, 6),
        "right_multiplier": Field(366, 31),
        "right_shift": Field(397, 6),
        "headroom": Field(403, 2),
        "wide_output": Field(405, 1),
        "wide_left": Field(406, 1),
        "wide_right": Field(407, 1),
        "repeats_left": Field(408, 1),
        "repeats_right": Field(409, 1),
        "row_offsets": Field(410, 1),
        "continues_row": Field(411, 1),
        "staggers_inner": Field(412, 1),
        "staggers_outer": Field(413, 1),
    },
)
RESCALE = Register(
    "rescale",
    0x100,
    64,
    {
        "multiplier": Field(0, 32, signed=True),
        "shift": Field(32, 6),
    },
)
TRANSFER = Register(
    "transfer",
    0x120,
    256,
    {
        "region": Field(0, 2),
        "offset": Field(2, 32),
        "row_bytes": Field(34, 22),
        "rows": Field(56, 20),
        "stride": Field(76, 32),
        "local_address": Field(108, 20),
        "lasting": Field(128, 1),
        "indexed": Field(129, 1),
        "index_address": Field(130, 20),
        "splittable": Field(150, 1),
    },
)
LOOP = Register(
    "loop",
    0x140,
    256,
    {
        "turn_last": Field(0, 16),
        "body_last": Field(16, 20),
    },
)
STEP = Register(
    "step",
    0x160,
    256,
    {
        "first": Field(0, 32),
        "second": Field(32, 20),
        "third": Field(52, 20),
    },
)
