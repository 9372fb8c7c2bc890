# Written by scripts/generate_registers.py from rtl/board/board_registers.rdl.

from .layout import Field, Register

CANCEL_CYCLES = 1000000
IDENTITY = Register(
    "identity",
    0x0,
    32,
    {
        "version": Field(0, 8, reset=0x1),
        "magic": Field(8, 24, reset=0x474742),
    },
)
ENGINE_IRQ = Register("engine_irq", 0x4, 32, {"high": Field(0, 1)})
BEATS = Register(
    "beats",
    0x8,
    32,
    {
        "input_bytes": Field(0, 16),
        "result_bytes": Field(16, 16),
    },
)
CONTROL = Register(
    "control",
    0xC,
    32,
    {
        "start": Field(0, 1),
        "cancel": Field(1, 1),
    },
)
STATUS = Register(
    "status",
    0x10,
    32,
    {
        "busy": Field(0, 1),
        "bus_error": Field(1, 1),
        "length_error": Field(2, 1),
    },
)
FRAMES = Register("frames", 0x20, 32, {"value": Field(0, 32)})
FRAME_BEATS = Register("frame_beats", 0x24, 32, {"value": Field(0, 32)})
INPUT_ADDRESS = Register("input_address", 0x28, 32, {"value": Field(0, 32)})
INPUT_BYTES = Register("input_bytes", 0x2C, 32, {"value": Field(0, 32)})
RESULT_ADDRESS = Register("result_address", 0x30, 32, {"value": Field(0, 32)})
RESULT_BYTES = Register("result_bytes", 0x34, 32, {"value": Field(0, 32)})
