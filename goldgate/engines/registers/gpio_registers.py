# Written by scripts/generate_registers.py from rtl/axi/gpio_registers.rdl.

from .layout import Field, Register

CHANNEL_DATA = Register("channel_data", 0x0, 32, {"pins": Field(0, 32)}, count=2, stride=8)
CHANNEL_DIRECTION = Register(
    "channel_direction", 0x4, 32, {"is_input": Field(0, 32, reset=0xFFFFFFFF)}, count=2, stride=8
)
GLOBAL_INTERRUPT = Register("global_interrupt", 0x11C, 32, {"enable": Field(31, 1)})
INTERRUPT_STATUS = Register("interrupt_status", 0x120, 32, {"changed": Field(0, 2)})
INTERRUPT_ENABLE = Register("interrupt_enable", 0x128, 32, {"channels": Field(0, 2)})
