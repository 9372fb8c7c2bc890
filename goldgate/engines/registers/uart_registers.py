# Written by scripts/generate_registers.py from rtl/axi/uart_registers.rdl.

from .layout import Field, Register

RECEIVE = Register("receive", 0x0, 32, {"data": Field(0, 8)})
TRANSMIT = Register("transmit", 0x4, 32, {"data": Field(0, 8)})
STATUS = Register(
    "status",
    0x8,
    32,
    {
        "rx_valid": Field(0, 1),
        "rx_full": Field(1, 1),
        "tx_empty": Field(2, 1, reset=0x1),
        "tx_full": Field(3, 1),
        "interrupt_enabled": Field(4, 1),
        "overrun": Field(5, 1),
        "frame_error": Field(6, 1),
        "parity_error": Field(7, 1),
    },
)
CONTROL = Register(
    "control",
    0xC,
    32,
    {
        "reset_tx": Field(0, 1),
        "reset_rx": Field(1, 1),
        "enable_interrupt": Field(4, 1),
    },
)
