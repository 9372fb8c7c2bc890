# Written by scripts/generate_registers.py from rtl/lstm/lstm_registers.rdl.

from enum import IntEnum

from .layout import Field, Register

TIMEOUT_FACTOR = 4
TIMEOUT_SPARE_CYCLES = 1000


class InitialState(IntEnum):
    ZERO = 0
    KEPT = 1
    LOADED = 2


class Feedback(IntEnum):
    CARRY = 0
    SLIDE = 1
    REBASE = 2


class StageKind(IntEnum):
    LSTM = 0
    LINEAR = 1
    RELU = 2
    SIGMOID = 3
    TANH = 4


IDENTITY = Register(
    "identity",
    0x0,
    32,
    {
        "version": Field(0, 8, reset=0x1),
        "magic": Field(8, 24, reset=0x4C5354),
    },
)
GEOMETRY = Register(
    "geometry",
    0x4,
    32,
    {
        "banks": Field(0, 8),
        "weight_depth": Field(8, 16),
    },
)
CONTROL = Register(
    "control",
    0x8,
    32,
    {
        "load": Field(0, 1),
        "run": Field(1, 1),
        "cancel": Field(2, 1),
    },
)
STATUS = Register(
    "status",
    0xC,
    32,
    {
        "busy": Field(0, 1),
        "done": Field(1, 1),
        "bus_error": Field(2, 1),
        "framing_error": Field(3, 1),
        "order_error": Field(4, 1),
    },
)
CYCLES = Register("cycles", 0x10, 32, {"value": Field(0, 32)})
FIRST_CYCLES = Register("first_cycles", 0x14, 32, {"value": Field(0, 32)})
STAGE_CYCLES = Register("stage_cycles", 0x20, 32, {"value": Field(0, 32)}, count=8, stride=4)
MODEL = Register(
    "model",
    0x40,
    32,
    {
        "groups": Field(0, 8),
        "bytes": Field(8, 24),
    },
)
JOB = Register(
    "job",
    0x44,
    32,
    {
        "first_stage": Field(0, 3),
        "last_lstm_stage": Field(3, 3),
        "last_stage": Field(6, 3),
        "slots_log2": Field(9, 2),
        "all_steps": Field(11, 1),
        "initial_state": Field(12, 2),
        "store_state": Field(14, 1),
        "feedback": Field(15, 2),
    },
)
SIZES = Register(
    "sizes",
    0x48,
    32,
    {
        "inputs": Field(0, 10),
        "outputs": Field(10, 10),
        "state_bytes": Field(20, 12),
    },
)
SEQUENCES = Register("sequences", 0x4C, 32, {"value": Field(0, 24)})
STEPS = Register("steps", 0x50, 32, {"value": Field(0, 24)})
HORIZON = Register("horizon", 0x54, 32, {"value": Field(0, 16)})
SAMPLES_ADDRESS = Register("samples_address", 0x58, 32, {"value": Field(0, 32)})
SAMPLES_STEP_STRIDE = Register("samples_step_stride", 0x5C, 32, {"value": Field(0, 32)})
SAMPLES_SEQUENCE_STRIDE = Register("samples_sequence_stride", 0x60, 32, {"value": Field(0, 32)})
RESULTS_ADDRESS = Register("results_address", 0x64, 32, {"value": Field(0, 32)})
RESULTS_STEP_STRIDE = Register("results_step_stride", 0x68, 32, {"value": Field(0, 32)})
RESULTS_SEQUENCE_STRIDE = Register("results_sequence_stride", 0x6C, 32, {"value": Field(0, 32)})
MODEL_ADDRESS = Register("model_address", 0x70, 32, {"value": Field(0, 32)})
INITIAL_ADDRESS = Register("initial_address", 0x74, 32, {"value": Field(0, 32)})
INITIAL_STRIDE = Register("initial_stride", 0x78, 32, {"value": Field(0, 32)})
FINAL_ADDRESS = Register("final_address", 0x7C, 32, {"value": Field(0, 32)})
STAGE_WINDOW = Register(
    "stage_window",
    0x80,
    32,
    {
        "first": Field(0, 8),
        "last": Field(8, 8),
        "own": Field(16, 8),
        "kind": Field(24, 3),
        "hidden_bits": Field(27, 2),
    },
    count=8,
    stride=8,
)
STAGE_STORAGE = Register(
    "stage_storage",
    0x84,
    32,
    {
        "first_line": Field(0, 12),
        "first_group": Field(12, 7),
        "last_group": Field(19, 7),
    },
    count=8,
    stride=8,
)
