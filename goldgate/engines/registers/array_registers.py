# Written by scripts/generate_registers.py from rtl/array/array_registers.rdl.

from enum import IntEnum

from .layout import Field, Register

WATCHDOG_CYCLES = 65536
TIMEOUT_FACTOR = 20


class Fault(IntEnum):
    NONE = 0
    BUS = 1
    INSTRUCTION = 2
    STALLED = 3
    SETUP = 4


IDENTITY = Register(
    "identity",
    0x0,
    32,
    {
        "version": Field(0, 8, reset=0x2),
        "magic": Field(8, 24, reset=0x474741),
    },
)
GEOMETRY = Register(
    "geometry",
    0x4,
    32,
    {
        "rows": Field(0, 8),
        "cols": Field(8, 8),
        "data_bits": Field(16, 8),
        "pixels": Field(24, 4),
        "mixed": Field(28, 1),
        "matmul": Field(29, 1),
        "resident": Field(30, 1),
        "pipelined": Field(31, 1),
    },
)
DEPTHS = Register(
    "depths",
    0x8,
    32,
    {
        "activations": Field(0, 8),
        "sums": Field(8, 8),
        "program_words": Field(16, 8),
        "ring_halvings": Field(24, 8),
    },
)
FEATURES = Register("features", 0xC, 32, {"quads": Field(0, 1)})
CONTROL = Register(
    "control",
    0x10,
    32,
    {
        "start": Field(0, 1),
        "soft_reset": Field(1, 1),
        "acknowledge": Field(2, 1),
        "same_program": Field(3, 1),
    },
)
STATUS = Register(
    "status",
    0x14,
    32,
    {
        "busy": Field(0, 1),
        "done": Field(1, 1),
        "fault": Field(2, 3),
    },
)
PROGRAM_ADDRESS = Register("program_address", 0x20, 32, {"value": Field(0, 32)})
PROGRAM_WORDS = Register("program_words", 0x24, 32, {"value": Field(0, 32)})
WORK_ADDRESS = Register("work_address", 0x28, 32, {"value": Field(0, 32)})
SAMPLES = Register("samples", 0x2C, 32, {"value": Field(0, 32)})
INPUT_ADDRESS = Register("input_address", 0x30, 32, {"value": Field(0, 32)})
INPUT_STRIDE = Register("input_stride", 0x34, 32, {"value": Field(0, 32)})
OUTPUT_ADDRESS = Register("output_address", 0x38, 32, {"value": Field(0, 32)})
OUTPUT_STRIDE = Register("output_stride", 0x3C, 32, {"value": Field(0, 32)})
CYCLES_LOW = Register("cycles_low", 0x40, 32, {"value": Field(0, 32)})
CYCLES_HIGH = Register("cycles_high", 0x44, 32, {"value": Field(0, 32)})
FIRST_CYCLES = Register("first_cycles", 0x48, 32, {"value": Field(0, 32)})
SAMPLES_DONE = Register("samples_done", 0x4C, 32, {"value": Field(0, 32)})
LAYER = Register("layer", 0x50, 32, {"value": Field(0, 9)})
LAYER_COMPUTE = Register("layer_compute", 0x60, 32, {"value": Field(0, 32)})
LAYER_WEIGHTS = Register("layer_weights", 0x64, 32, {"value": Field(0, 32)})
LAYER_ACTIVATIONS = Register("layer_activations", 0x68, 32, {"value": Field(0, 32)})
LAYER_DRAIN = Register("layer_drain", 0x6C, 32, {"value": Field(0, 32)})
