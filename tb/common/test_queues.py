"""The FIFO and the skid buffer against a Python queue, in every cycle."""

import random
from collections import deque

import cocotb
import pytest
from cocotb.triggers import RisingEdge

from goldgate.errors import ToolError
from goldgate.tools.simulators import build
from goldgate.tools.sources import Design
from tb.bench import SIM, count, settings, start
from tb.ports import reset

WIDTH = 12


async def exercise(dut, cycles, sending, taking, queue):
    """Check each cycle's outputs. `queue` holds each word with the cycle from which it shows."""
    capacity, latency = settings()["capacity"], settings()["latency"]
    taken = 0
    for _ in range(cycles):
        dut.s_data.value = word = random.getrandbits(WIDTH)
        dut.s_valid.value = presents = random.random() < sending
        dut.m_ready.value = takes = random.random() < taking
        await RisingEdge(dut.clk)
        now = cocotb.simtime.get_sim_time("ns") // 10
        assert dut.s_ready.value == (len(queue) < capacity)
        assert dut.m_valid.value == (bool(queue) and queue[0][1] <= now)
        if "DEPTH" in settings():
            assert dut.count.value == len(queue)
        if dut.m_valid.value:
            assert dut.m_data.value == queue[0][0]
            if takes:
                queue.popleft()
                taken += 1
        if presents and dut.s_ready.value:
            queue.append((word, now + latency))
    return taken


async def begin(dut):
    dut.s_valid.value = dut.m_ready.value = 0
    await start(dut, waived={"s": ("withdrawal", "stability")})  # a queue must not depend on them
    return deque()


@cocotb.test()
async def keeps_order_from_empty_to_full(dut):
    queue = await begin(dut)
    for sending, taking in [(0.9, 0.1), (0.5, 0.5), (0.1, 0.9), (1, 0.5), (0.5, 1)]:
        assert await exercise(dut, count(400, icarus=150), sending, taking, queue)


@cocotb.test()
async def passes_a_word_every_cycle(dut):
    assert await exercise(dut, 200, 1, 1, await begin(dut)) == 200 - settings()["latency"]


@cocotb.test()
async def reset_empties_it(dut):
    await exercise(dut, 80, 1, 0, await begin(dut))
    await reset(dut)
    assert await exercise(dut, 50, 1, 0.5, deque())


@pytest.mark.parametrize(("depth", "latency"), [(2, 1), (5, 1), (70, 2)])
def test_fifo(bench, depth, latency):
    expected = {"capacity": depth, "latency": latency}
    bench("gg_fifo", {"WIDTH": WIDTH, "DEPTH": depth}, settings=expected)


def test_skid_buffer(bench):
    bench("gg_skid_buffer", {"WIDTH": WIDTH}, settings={"capacity": 2, "latency": 1})


def test_an_illegal_depth_stops_elaboration():
    with pytest.raises(ToolError, match="DEPTH must be at least 2"):
        build(Design("gg_fifo", {"DEPTH": 1}), SIM)
