# Written by scripts/generate_registers.py from rtl/serial/serial_registers.rdl.

from .layout import Field, Register

FLAG = 126
ESCAPE = 125
ESCAPE_MASK = 32
LONGEST_FRAME = 1023
OUTCOME_DONE = 0
OUTCOME_BAD_ADDRESS = 1
OUTCOME_NO_ANSWER = 2
OUTCOME_MALFORMED = 3
BOARD_BASE = 8192
SERIAL_BASE = 12288
MEMORY_BASE = 268435456
CLOCK_UNIT_HZ = 10000
IDENTITY = Register(
    "identity",
    0x0,
    32,
    {
        "version": Field(0, 8, reset=0x1),
        "magic": Field(8, 24, reset=0x474753),
    },
)
BOARD_ID = Register("board_id", 0x4, 32, {"value": Field(0, 32)})
ENGINE_ID = Register("engine_id", 0x8, 32, {"value": Field(0, 32)})
MEMORY = Register(
    "memory",
    0xC,
    32,
    {
        "address_bits": Field(0, 8),
        "data_bits": Field(8, 8),
        "initialized": Field(16, 1),
    },
)
CLOCK = Register("clock", 0x10, 32, {"value": Field(0, 16)})
CYCLES = Register("cycles", 0x14, 32, {"value": Field(0, 32)})
