"""A driver's `Bus` on a board, over PYNQ's `MMIO` and `allocate`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from goldgate.engines import mover
from goldgate.engines.bus import Bus, HardwareError
from goldgate.engines.registers import board_registers as registers
from goldgate.errors import ToolError
from goldgate.targets.boards import DEFAULT_BOARD

AS_ROOT = "run this from the root shell that `sudo -i` opens, since plain sudo does not set up PYNQ"
_WINDOW = 0x1_0000


@contextmanager
def pynq_errors(doing: str, remedy: str = AS_ROOT) -> Iterator[None]:
    """A failure of PYNQ's is a tool's, and must not look like one of the hardware."""
    try:
        yield
    except (RuntimeError, OSError, ValueError, MemoryError) as error:
        raise ToolError(f"PYNQ could not {doing} ({error}): {remedy}") from None


class PynqBus(Bus):
    """The HP ports do not see the processor's caches, so no buffer is ever left dirty."""

    def __init__(self, pynq: Any, base: int = DEFAULT_BOARD.engine_base) -> None:
        with pynq_errors("reach the registers"):
            self._pynq, self._registers = pynq, pynq.MMIO(base, _WINDOW)
        self._buffers: dict[int, Any] = {}
        identity = self.read(mover.SHELL + registers.IDENTITY.address)
        if identity != registers.IDENTITY.reset:
            raise HardwareError(
                f"the hardware at {base:#x} is not goldgate's, or is another version (it reads "
                f"{identity:#010x}): load the bitstream that was built from this bundle"
            )
        mover.cancel(self)  # a process that was killed may have left a frame open

    def read(self, address: int) -> int:
        return int(self._registers.read(int(address)))

    def write(self, address: int, value: int) -> None:
        self._registers.write(int(address), int(value))

    def allocate(self, size: int) -> int:
        remedy = (
            "close other programs that use the FPGA or restart the board, and leave out --loaded"
        )
        with pynq_errors(f"allocate {size:,} bytes of contiguous memory", remedy):
            buffer = self._pynq.allocate((max(int(size), 1),), np.uint8)
        buffer.flush()  # or its zeros could leave the cache later, over what the hardware wrote
        self._buffers[int(buffer.device_address)] = buffer
        return int(buffer.device_address)

    def release(self, address: int) -> None:
        self._buffers.pop(address).freebuffer()

    def store(self, address: int, data: bytes) -> None:
        buffer, offset = self._find(address)
        buffer[offset : offset + len(data)] = np.frombuffer(data, np.uint8)
        buffer.flush()

    def load(self, address: int, size: int) -> bytes:
        buffer, offset = self._find(address)
        buffer.invalidate()
        return bytes(buffer[offset : offset + size].tobytes())

    def wait_for_interrupt(self, cycles: int) -> None:
        """Polls, which is quicker than Linux's interrupts for all but long runs."""
        level = mover.SHELL + registers.ENGINE_IRQ.address
        if not any(self.read(level) for _ in range(cycles // mover.CYCLES_A_POLL + 1000)):
            raise HardwareError(f"the interrupt did not come within {cycles:,} cycles")

    def stream(self, data: bytes, frame_bytes: int, result_bytes: int, cycles: int) -> bytes:
        return mover.move(self, data, frame_bytes, result_bytes, cycles)

    def _find(self, address: int) -> tuple[Any, int]:
        start = max(start for start in self._buffers if start <= address)
        return self._buffers[start], address - start
