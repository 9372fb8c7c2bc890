# Written by scripts/generate_registers.py from rtl/mlp/mlp_commands.rdl.

from enum import IntEnum

from .layout import Field, Register


class Operation(IntEnum):
    LAYER = 1
    LOAD = 2
    STORE = 3
    BROADCAST = 4
    INFER = 5
    STEP = 6
    FINISH = 7


class HeadKind(IntEnum):
    SIGMOID_SQUARED_ERROR = 0
    SIGMOID = 1
    SOFTMAX = 2
    LINEAR = 3


COMMAND = Register(
    "command",
    0x0,
    128,
    {
        "operation": Field(0, 4),
        "index": Field(4, 2),
        "is_last": Field(6, 1),
        "carry": Field(7, 1),
        "keep": Field(8, 1),
        "samples": Field(9, 12),
        "multiplier": Field(21, 16),
        "shift": Field(37, 6),
        "inputs": Field(43, 12),
        "outputs": Field(55, 12),
        "input_base": Field(67, 16),
        "delta_base": Field(83, 16),
        "relu": Field(99, 1),
        "head": Field(100, 2),
        "momentum": Field(102, 16),
        "velocities": Field(118, 1),
    },
)
TIMING = Register(
    "timing",
    0x10,
    128,
    {
        "forward": Field(0, 32),
        "backward": Field(32, 32),
        "gradient": Field(64, 32),
        "all_reduce": Field(96, 32),
    },
)
