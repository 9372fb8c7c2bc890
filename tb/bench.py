"""What a bench needs, inside the simulator or outside it. `conftest.py` has the runner."""

import json
import os
import warnings

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles

from goldgate.sim.checker import watch_ports
from goldgate.sim.stalls import pauses, stall
from tb.known_outputs import watch_outputs

__all__ = [
    "NIGHTLY",
    "SEED",
    "SIM",
    "WAVES",
    "count",
    "pauses",
    "rng",
    "settings",
    "stall",
    "start",
]

warnings.filterwarnings("ignore", category=DeprecationWarning, module=r"cocotbext\.axi")

SIM = os.environ.get("SIM") or "verilator"
SEED = int(os.environ.get("SEED") or 1)
WAVES = os.environ.get("WAVES") == "1"
NIGHTLY = os.environ.get("NIGHTLY") == "1"
SHORT_RUN = os.environ.get("SHORT_RUN") == "1"


def count(usual, icarus=None, nightly=None):
    """How many cases to run: a tenth on Icarus and ten times as many at night, unless given."""
    if SIM == "icarus":
        return max(1, usual // 10) if icarus is None else icarus
    if NIGHTLY:
        return 10 * usual if nightly is None else nightly
    return usual


def rng():
    """A generator from SEED and, in a cocotb test, its name: a test run alone draws the same."""
    return np.random.default_rng(cocotb.RANDOM_SEED if cocotb.is_simulation else SEED)


def settings():
    """In a cocotb test, the `parameters` and `settings` that its pytest item gave to `bench`."""
    return json.loads(os.environ["BENCH_SETTINGS"])


async def start(dut, clk=None, rst=None, period_ns=10, **checks):
    """Start the clock and hold reset for four cycles. Create bus models before this.

    From then on the protocol checker watches every AXI port. `checks` go to `watch_ports`.
    """
    clk = dut.clk if clk is None else clk
    rst = getattr(dut, "rst", None) if rst is None else rst
    if rst is not None:
        rst.value = 1
    Clock(clk, period_ns, "ns").start(start_high=False)
    await ClockCycles(clk, 4)
    if rst is not None:
        rst.value = 0
        watch_ports(dut, clk, rst, **checks)
        if SHORT_RUN:
            watch_outputs(dut, os.environ["BENCH_OUTPUTS"].split(), clk, rst)
    await ClockCycles(clk, 1)
