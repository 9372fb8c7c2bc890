"""The cocotb test of `simulation.py`'s first baseline: cocotbext-axi on every port, no stalls."""

import pickle
import time
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles

from goldgate.sim.host import current_cycle
from goldgate.sim.protocol_bus import ProtocolBus


@cocotb.test()
async def usual_way(dut: Any) -> None:
    work = pickle.loads(Path("work.pickle").read_bytes())  # which `simulation.py` just wrote
    bus = ProtocolBus(dut, stall_share=0)
    dut.rst.value = 1
    Clock(dut.clk, 10, "ns").start(start_high=False)
    await ClockCycles(dut.clk, 16)
    dut.rst.value = 0
    seconds = time.process_time()
    check = await bus.drive(lambda: work(bus))
    Path("rate.txt").write_text(str(current_cycle() / (time.process_time() - seconds)))
    check()
