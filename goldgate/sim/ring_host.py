"""Works the ports of `hdl/ring_harness.sv` for a `RingSession`, inside the simulator."""

from __future__ import annotations

from typing import Any

from cocotb.triggers import FallingEdge, Timer

from .cables import Faults
from .harness import PERIOD_NS
from .host import HarnessHost


class RingHost(HarnessHost):
    def __init__(self, dut: Any) -> None:
        dut.board.value = dut.held.value = 0
        self._faults = Faults(dut)
        super().__init__(dut)

    async def select(self, board: int) -> None:
        await FallingEdge(self.dut.clk)
        self.dut.board.value = board

    async def hold(self, boards: int) -> None:
        self.dut.held.value = boards

    async def set_faults(self, faults: dict[str, Any]) -> None:
        self._faults.set_faults(**faults)

    async def idle(self, cycles: int) -> None:
        """Let so many cycles pass."""
        await Timer(cycles * PERIOD_NS, "ns")
