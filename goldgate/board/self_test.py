"""What is checked on a board before any sample runs: the link, the clock and the SDRAM.

docs/how-to/first-light.md says what to do about each failure.
"""

from __future__ import annotations

import numpy as np

from goldgate.engines.bus import HardwareError
from goldgate.engines.registers import serial_registers as registers

from .serial_bus import SerialBus

_LINK_WORDS = 32
_POLLS = 1000  # the clock's measurement and the SDRAM's power-up end within a few requests
_CLOCK_TOLERANCE = 0.002
_WORD_BITS = 32


def check_link(bus: SerialBus) -> str:
    """Read a known word many times. Gives a line for the report."""
    identity = registers.SERIAL_BASE + registers.IDENTITY.address
    if set(bus.read_each([identity] * _LINK_WORDS)) != {registers.IDENTITY.reset}:
        raise HardwareError("the self-test failed: the identity changes from one read to the next")
    counters = bus.link.counters
    return (
        f"{counters.requests} requests at {bus.link.baud_rate:,} baud, {counters.retries} retries"
    )


def measure_clock(bus: SerialBus) -> float:
    """The clock in MHz, once the board has measured it."""
    if mhz := next(filter(None, (bus.clock_mhz() for _ in range(_POLLS))), None):
        return mhz
    raise HardwareError("the self-test failed: the board does not measure its clock")


def is_same_clock(measured_mhz: float, built_mhz: float) -> bool:
    """Whether they agree as nearly as the board can measure."""
    return abs(measured_mhz - built_mhz) <= _CLOCK_TOLERANCE * built_mhz


def check_sdram(bus: SerialBus) -> str:
    """Test every data pin and every address bit. This overwrites a few words of the memory."""
    status = registers.SERIAL_BASE + registers.MEMORY.address
    if not any(registers.MEMORY.unpack(bus.read(status))["initialized"] for _ in range(_POLLS)):
        raise HardwareError("the self-test failed: the SDRAM's power-up does not end")
    size, pins = bus.identity.memory_bytes, bus.identity.board.sdram.data_bits
    _check_data_pins(bus, pins)
    _check_addresses(bus, size)
    return f"{pins} data pins and every address bit of {size >> 20} MiB"


def _check_data_pins(bus: SerialBus, pins: int) -> None:
    """A lone 1 and then a lone 0 in each bit, which shows a pin that is stuck, open or shorted."""
    ones = np.uint32(1) << np.arange(_WORD_BITS, dtype="<u4")
    written = np.concatenate([ones, ~ones])
    address = bus.allocate(written.nbytes)
    try:
        bus.store(address, written.tobytes())
        read = np.frombuffer(bus.load(address, written.nbytes), "<u4")
    finally:
        bus.release(address)
    wrong_bits = int(np.bitwise_or.reduce(read ^ written))
    if wrong := sorted({bit % pins for bit in range(_WORD_BITS) if wrong_bits >> bit & 1}):
        if len(wrong) > pins // 2:
            raise HardwareError(
                "the self-test failed: the SDRAM does not return what was written, on most of its "
                "data pins. Suspect its clock: build with a lower --max-mhz"
            )
        raise HardwareError(
            f"the self-test failed: the SDRAM's data pins {', '.join(map(str, wrong))} do not "
            "return what was written. Check that this is the board that the bitstream is for"
        )


def _check_addresses(bus: SerialBus, size: int) -> None:
    """Each of these words has one address bit set. If a bit is ignored, two share their place."""
    offsets = [0, *(1 << bit for bit in range(2, size.bit_length() - 1))]
    addresses = [registers.MEMORY_BASE + offset for offset in offsets]
    values = [0x9E37_79B9 * (index + 1) % 2**_WORD_BITS for index in range(len(offsets))]
    for address, value in zip(addresses, values, strict=True):
        bus.write(address, value)
    for offset, value, found in zip(offsets, values, bus.read_each(addresses), strict=True):
        if found != value:
            cause = f"holds {found:#010x}, not {value:#010x}"
            if found in values:
                cause = f"is also the one at {offsets[values.index(found)]:#x}"
            raise HardwareError(
                f"the self-test failed: the SDRAM's word at {offset:#x} {cause}. An address pin "
                f"is faulty, or the chip is smaller than {size >> 20} MiB"
            )
