"""Compiles a bundle's firmware for the host, and stands in for a UART where the RTL has none."""

import subprocess
from pathlib import Path

from goldgate.engines.registers import uart_registers
from goldgate.targets.boards import PYNQ_Z2
from tb.bench import NIGHTLY

UART = PYNQ_Z2.engine_base + 0x1000
FLAGS = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"]
FLAGS += ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
FLAGS += ["-O2", "-fsanitize=address"] * NIGHTLY


def for_host(bundle, name="host", *defines):
    """The program, as a command. Undefined behaviour stops it."""
    firmware = bundle / "firmware"
    sources = [*firmware.glob("*.c"), *firmware.glob("programs/*.c"), *firmware.glob("drivers/*.c")]
    command = ["gcc", *FLAGS, *defines, "-Iinclude", "-Idrivers", "-o", name]
    subprocess.run(
        [*command, *sources, Path(__file__).with_name("host.c")], cwd=firmware, check=True
    )
    return [firmware / name]


class Console:
    """A bus with a UART that is never full, and keeps what it is sent."""

    def __init__(self, bus):
        self.bus, self._sent = bus, bytearray()

    @property
    def text(self):
        return self._sent.decode()

    def __getattr__(self, name):
        return getattr(self.bus, name)

    def read(self, address):
        if address == UART + uart_registers.STATUS.address:
            return uart_registers.STATUS.reset
        return self.bus.read(address)

    def write(self, address, value):
        if address == UART + uart_registers.TRANSMIT.address:
            self._sent.append(value)
        else:
            self.bus.write(address, value)
