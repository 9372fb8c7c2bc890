"""Register access over AXI-Lite with a time limit, inside the simulator."""

from __future__ import annotations

import logging
from collections.abc import Coroutine
from typing import Any

from cocotb.triggers import SimTimeoutError, with_timeout
from cocotbext.axi import AxiLiteBus, AxiLiteMaster

from goldgate.engines.bus import HardwareError

from .harness import PERIOD_NS

_PATIENCE_CYCLES = 10_000


class Registers:
    def __init__(self, dut: Any, prefix: str = "s_axil") -> None:
        logging.getLogger(f"cocotb.{dut._name}.{prefix}").setLevel(logging.WARNING)
        self.master = AxiLiteMaster(AxiLiteBus.from_prefix(dut, prefix), dut.clk, dut.rst)

    async def read(self, address: int) -> int:
        """Read a 32-bit register."""
        answer = await _answered(self.master.read(address, 4), f"read of register {address:#x}")
        return int.from_bytes(answer.data, "little")

    async def write(self, address: int, value: int) -> None:
        """Write a 32-bit register."""
        data = (int(value) & 0xFFFF_FFFF).to_bytes(4, "little")
        await _answered(self.master.write(address, data), f"write to register {address:#x}")


async def _answered(access: Coroutine[Any, Any, Any], what: str) -> Any:
    try:
        answer = await with_timeout(access, _PATIENCE_CYCLES * PERIOD_NS, "ns")
    except SimTimeoutError:
        raise HardwareError(f"s_axil: no answer to the {what}") from None
    if answer.resp:
        raise HardwareError(f"s_axil: {answer.resp.name} on the {what}")
    return answer
