"""What the regression adds to `goldgate.verify`: its tiers, and its RTL's conventions."""

import os

import cocotb
import numpy as np

from goldgate import verify
from goldgate.verify import pauses, settings, stall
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
    "within",
]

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


def within(microseconds):
    """Declares a cocotb test with this time limit, which is ten times as long at night.

    Give it about three times what the test needs, so that a hang soon shows its stalled handshakes.
    """
    return cocotb.test(timeout_time=count(microseconds, icarus=microseconds), timeout_unit="us")


def rng():
    """As `goldgate.verify.rng`, and outside a simulator a generator from SEED."""
    return verify.rng() if cocotb.is_simulation else np.random.default_rng(SEED)


async def start(dut, clk="clk", rst=None, period_ns=10, **options):
    """As `goldgate.verify.start`, for `clk` and `rst` alone: a bench drives any others itself.

    The AXI buses inside the top are watched too, and in a short run every output is checked for X.
    """
    rst = getattr(dut, "rst", False) if rst is None else rst
    if SHORT_RUN and SIM == "icarus" and rst is not False:
        watch_outputs(dut, clk, rst)
    return await verify.start(dut, clk, rst, period_ns, **{"internal": True} | options)
