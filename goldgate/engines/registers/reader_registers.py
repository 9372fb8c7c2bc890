# Written by scripts/generate_registers.py from rtl/soc/reader_registers.rdl.

from enum import IntEnum

from .layout import Field, Register


class ReaderSource(IntEnum):
    STREAM = 0
    ROM = 1
    CAMERA = 2
    NOTHING = 3


SCORE = Register("score", 0x0, 32, {"code": Field(0, 32, signed=True)}, count=256, stride=4)
HELD_CLASS = Register("held_class", 0x400, 32, {"index": Field(0, 8)})
HELD_FRAME = Register("held_frame", 0x404, 32, {"count": Field(0, 32)})
NEWEST_CLASS = Register("newest_class", 0x408, 32, {"index": Field(0, 8)})
FRAMES = Register("frames", 0x40C, 32, {"count": Field(0, 32)})
CONTROL = Register("control", 0x410, 32, {"source": Field(0, 2)})
STATUS = Register(
    "status",
    0x414,
    32,
    {
        "result": Field(0, 1),
        "too_short": Field(1, 1),
        "too_long": Field(2, 1),
        "busy": Field(3, 1),
    },
)
INTERRUPTS = Register("interrupts", 0x418, 32, {"events": Field(0, 3)})
COMMAND = Register(
    "command",
    0x41C,
    32,
    {
        "clear": Field(0, 1),
        "play": Field(1, 1),
    },
)
SIGNATURE = Register("signature", 0x420, 32, {"checksum": Field(0, 32)})
WEIGHTS = Register("weights", 0x424, 32, {"checksum": Field(0, 32)})
LOAD_DATA = Register("load_data", 0x428, 32, {"word": Field(0, 32)})
LOAD_ROW = Register(
    "load_row",
    0x42C,
    32,
    {
        "store": Field(0, 1),
        "table_id": Field(1, 15),
        "row": Field(16, 16),
    },
)
FIRST_RESULT = Register("first_result", 0x430, 32, {"cycles": Field(0, 32)})
LAST_RESULT = Register("last_result", 0x434, 32, {"cycles": Field(0, 32)})
WORK = Register("work", 0x800, 32, {"cycles": Field(0, 32)}, count=256, stride=4)
