# Written by scripts/generate_registers.py from rtl/mlp/mlp_registers.rdl.

from enum import IntEnum

from .layout import Field, Register


class Fault(IntEnum):
    NONE = 0
    TIMEOUT = 1
    PEER_RESTARTED = 2
    MISMATCH = 3
    BAD_PROGRAM = 4
    STALLED = 5
    BUS_ERROR = 6
    CANCELLED = 7


IDENTITY = Register(
    "identity",
    0x0,
    32,
    {
        "version": Field(0, 8, reset=0x2),
        "magic": Field(8, 24, reset=0x4D4C50),
    },
)
GEOMETRY = Register(
    "geometry",
    0x4,
    32,
    {
        "tiles": Field(0, 8),
        "activations": Field(8, 8),
        "deltas": Field(16, 8),
    },
)
CONTROL = Register(
    "control",
    0x8,
    32,
    {
        "start": Field(0, 1),
        "cancel": Field(1, 1),
    },
)
STATUS = Register(
    "status",
    0xC,
    32,
    {
        "busy": Field(0, 1),
        "done": Field(1, 1),
        "fault": Field(2, 3),
    },
)
CYCLES = Register("cycles", 0x10, 32, {"value": Field(0, 32)})
RING = Register(
    "ring",
    0x20,
    32,
    {
        "has_left": Field(0, 1),
        "has_right": Field(1, 1),
        "root": Field(2, 1),
        "mail_to_left": Field(3, 1),
        "mail_from_right": Field(4, 1),
        "loopback": Field(5, 2),
    },
)
TIMEOUT = Register("timeout", 0x24, 32, {"value": Field(0, 32, reset=0x5F5E100)})
MAIL_WORDS = Register("mail_words", 0x28, 32, {"value": Field(0, 11, reset=0x400)})
PROGRAM_ADDRESS = Register("program_address", 0x2C, 32, {"value": Field(0, 32)})
PROGRAM_BYTES = Register("program_bytes", 0x30, 32, {"value": Field(0, 32)})
RESULT_ADDRESS = Register("result_address", 0x34, 32, {"value": Field(0, 32)})
RESULT_BYTES = Register("result_bytes", 0x38, 32, {"value": Field(0, 32)})
LINK_STATUS = Register(
    "link_status",
    0x40,
    32,
    {
        "lane_up": Field(0, 1),
        "channel_up": Field(1, 1),
        "connected": Field(2, 1),
        "timeout": Field(3, 1),
    },
    count=2,
    stride=16,
)
LINK_BLOCK_ERRORS = Register(
    "link_block_errors", 0x44, 32, {"value": Field(0, 32)}, count=2, stride=16
)
LINK_FRAME_ERRORS = Register(
    "link_frame_errors", 0x48, 32, {"value": Field(0, 32)}, count=2, stride=16
)
LINK_RETRANSMITS = Register(
    "link_retransmits", 0x4C, 32, {"value": Field(0, 32)}, count=2, stride=16
)
