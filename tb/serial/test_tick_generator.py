"""Ticks come at the oscillator's rate, whatever the clock is."""

import cocotb
import numpy as np
import pytest
from cocotb.clock import Clock
from cocotb.simtime import get_sim_time
from cocotb.triggers import FallingEdge, RisingEdge

from tb.bench import settings, within

OSCILLATOR_NS = 40


@within(2000)
@cocotb.parametrize(clock_ns=[10, 13.6, 26])
async def each_tick_is_one_cycle_and_on_time(dut, clock_ns):
    Clock(dut.oscillator, OSCILLATOR_NS, "ns").start()
    Clock(dut.clk, clock_ns, "ns").start()
    times = []
    for _ in range(settings()["ticks"]):
        await RisingEdge(dut.tick)
        times.append(get_sim_time("ns"))
        await FallingEdge(dut.tick)
        assert get_sim_time("ns") - times[-1] == pytest.approx(clock_ns)
    late = np.array(times[1:]) - np.arange(len(times) - 1) * 1e9 / settings()["RATE_HZ"]
    assert np.ptp(late) < OSCILLATOR_NS + clock_ns + 1e-4 * (times[-1] - times[0])


@pytest.mark.parametrize(("rate", "ticks"), [(921_600, 200), (128_650, 20)])
def test_tick_generator(bench, rate, ticks):
    bench("gg_tick_generator", {"RATE_HZ": rate}, settings={"ticks": ticks})
