"""The asynchronous FIFO, with the synchronizer, counter and reset bridge that it is made of."""

import itertools
import random
import re

import cocotb
import pytest
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge, Timer

from goldgate.errors import ToolError
from goldgate.tools.simulators import lint
from goldgate.tools.sources import Design
from tb.bench import count, settings
from tb.ports import bounded_test, willing

PERIODS = [(10_000, 6_400), (6_400, 6_402), (3_000, 23_000), (23_000, 3_000)]


class Side:
    """One clock domain: it sends 0, 1, 2, ... and expects the same, afresh after each reset."""

    def __init__(self, dut, name, period, stalls=0.0):
        self.port = lambda signal: getattr(dut, f"{name}_{signal}")
        self.clock = Clock(self.port("clk"), period, "ps")
        self.sent = self.received = 0
        self.sends, self.takes = willing(stalls), willing(stalls)
        self.port("s_valid").value = self.port("m_ready").value = 0
        self.clock.start(start_high=False)
        cocotb.start_soon(self.run())

    async def run(self):
        s_data, s_valid, s_ready = map(self.port, ("s_data", "s_valid", "s_ready"))
        m_data, m_valid, m_ready = map(self.port, ("m_data", "m_valid", "m_ready"))
        edge, rst = RisingEdge(self.port("clk")), self.port("rst")
        while rst.value != 1:  # what an earlier test left is not ours
            await edge
        while True:
            await edge
            if rst.value:
                self.sent = self.received = 0
            else:
                self.sent += bool(s_valid.value and s_ready.value)
                if m_valid.value and m_ready.value:
                    assert int(m_data.value) == self.received & 0xFFFF
                    self.received += 1
            s_data.value = self.sent & 0xFFFF
            s_valid.value = next(self.sends)
            m_ready.value = next(self.takes)


async def start(dut, periods, stalls=0.0):
    dut.rst.value = 1
    near, far = Side(dut, "near", periods[0], stalls), Side(dut, "far", periods[1], stalls)
    await Timer(8 * max(periods), "ps")
    await RisingEdge(dut.near_clk)
    dut.rst.value = 0
    return near, far


async def pulse_reset(dut):
    dut.rst.value = 1
    await RisingEdge(dut.near_clk)
    dut.rst.value = 0


@bounded_test
@cocotb.parametrize(periods=PERIODS)
async def keeps_order_under_stalls_and_short_resets(dut, periods):
    near, far = await start(dut, periods, stalls=0.4)
    for _ in range(count(10)):
        for wait in (random.randint(1, 12), 100):
            await pulse_reset(dut)
            await ClockCycles(dut.near_clk, wait * max(periods) // periods[0])
    await Timer(200 * max(periods), "ps")
    assert min(near.received, far.received) > 30


@bounded_test
@cocotb.parametrize(periods=PERIODS)
async def moves_a_word_in_every_cycle_of_the_slower_clock(dut, periods):
    sides = await start(dut, periods)
    await Timer(30 * max(periods), "ps")
    before = [side.received for side in sides]
    await Timer(100 * max(periods), "ps")
    assert all(side.received - earlier >= 99 for side, earlier in zip(sides, before, strict=True))


@bounded_test
async def holds_one_word_more_than_its_depth(dut):
    near, far = await start(dut, PERIODS[0])
    far.takes = itertools.repeat(False)
    await ClockCycles(dut.near_clk, 60)
    assert near.sent == settings()["DEPTH"] + 1


@bounded_test
async def stays_in_reset_while_the_far_clock_is_stopped(dut):
    near, far = await start(dut, PERIODS[0])
    await ClockCycles(dut.near_clk, 40)
    far.clock.stop()
    await pulse_reset(dut)
    await ClockCycles(dut.near_clk, 40)
    assert dut.near_rst.value
    assert not dut.near_s_ready.value and not dut.near_m_valid.value
    far.clock.start()
    await ClockCycles(dut.near_clk, 60)
    assert min(near.received, far.received) > 30


@bounded_test
@cocotb.parametrize(periods=PERIODS[:2])
async def a_second_reset_reaches_the_far_side_whenever_it_comes(dut, periods):
    await start(dut, periods)
    for gap in range(1, 16):
        for wait in (gap, 1):
            await pulse_reset(dut)
            await ClockCycles(dut.near_clk, wait)
        far_was_reset = False
        while dut.near_rst.value:
            far_was_reset |= bool(dut.far_rst.value)
            await RisingEdge(dut.near_clk)
        assert far_was_reset and not dut.far_rst.value, gap


@bounded_test
@cocotb.parametrize(periods=PERIODS)
async def the_near_reset_covers_the_far_one_and_a_long_reset_holds_both(dut, periods):
    await start(dut, periods)
    for length in (1, 2, 60):
        await Timer(40 * max(periods), "ps")
        await RisingEdge(dut.near_clk)
        dut.rst.value, near, far = 1, "", ""
        for cycle in range(1, length + 30 * max(periods) // periods[0]):
            await RisingEdge(dut.near_clk)
            near, far = near + str(dut.near_rst.value), far + str(dut.far_rst.value)
            dut.rst.value = cycle < length
        assert re.fullmatch("1+0+", near) and re.fullmatch("0*1+0+", far), (near, far)
        assert length <= far.rindex("1") < near.rindex("1")


def test_clock_crossing(bench):
    bench("clock_crossing_bench", {"DEPTH": 8})


def test_the_depth_must_be_a_power_of_two():
    with pytest.raises(ToolError, match="power of two"):
        lint(Design("gg_async_fifo", {"DEPTH": 12}))
