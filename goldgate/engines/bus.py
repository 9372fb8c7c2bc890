"""All that a driver may ask of a board or a simulation. Needs numpy alone: it ships to boards."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

from numpy.typing import NDArray


class HardwareError(Exception):
    """The hardware reported an error status, did not finish, or is not the one expected."""


class Bus(Protocol):
    """Registers, the memory that the hardware's AXI4 masters reach, and its interrupt."""

    def read(self, address: int) -> int:
        """Read a 32-bit register."""

    def write(self, address: int, value: int) -> None:
        """Write a 32-bit register."""

    def allocate(self, size: int) -> int:
        """Reserve `size` contiguous bytes of memory, aligned to 4 KiB, and give their address."""

    def release(self, address: int) -> None:
        """Give back what `allocate` reserved."""

    def store(self, address: int, data: bytes) -> None:
        """Write memory so that the hardware sees it."""

    def load(self, address: int, size: int) -> bytes:
        """Read memory as the hardware left it."""

    def wait_for_interrupt(self, cycles: int) -> None:
        """Return once the interrupt line is high, or raise `HardwareError` after `cycles`."""

    def stream(self, data: bytes, frame_bytes: int, result_bytes: int, cycles: int) -> bytes:
        """Send `data` to the input stream in frames, and give the result frame of each.

        Both lengths are whole beats, and the first byte is a beat's lowest. Raises
        `HardwareError` after `cycles`, or if a result has another length.
        """


@contextmanager
def allocated(bus: Bus, size: int) -> Iterator[int]:
    """The address of that many bytes, which are released at the end of the block."""
    address = bus.allocate(size)
    try:
        yield address
    finally:
        bus.release(address)


@dataclass(frozen=True)
class BatchResult:
    """What a driver returns for one start of the hardware. Cycles come from its counters."""

    outputs: dict[str, NDArray[Any]]  # by tensor name, one sample for each row
    cycles: int  # from the start to the interrupt
    first_result_cycles: int  # from the start to the first sample's last output
    layers: dict[str, dict[str, int]] = field(default_factory=dict)
    """For the last sample, by layer name: "cycles", and any split of them that the engine has."""
    interval: float | None = None  # between results, if samples do not finish one by one
