"""Driving and reading a block's ports, a cycle at a time."""

import random

import cocotb
import numpy as np
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge

from tb.bench import pauses, start, within

bounded_test = within(500)


def codes(generator, bits, shape):
    """Signed numbers, a third of them at one end of their range."""
    half = 1 << bits - 1
    ends = generator.choice([-half, half - 1], shape)
    return np.where(generator.random(shape) < 1 / 3, ends, generator.integers(-half, half, shape))


def willing(share):
    """Whether a neighbour acts in each cycle, when it stalls in about `share` of them."""
    return (not paused for paused in pauses(random.Random(random.random()), share))


def drive(dut, **inputs):
    for name, value in inputs.items():
        dut[name].value = int(value)


async def begin(dut, watch=True, **inputs):
    drive(dut, **inputs)
    await start(dut, watch=watch)


async def tick(dut, **inputs):
    """One cycle with these inputs. Afterwards the outputs read as they were in that cycle."""
    drive(dut, **inputs)
    await RisingEdge(dut.clk)


async def reset(dut, **inputs):
    await tick(dut, rst=1, **inputs)
    dut.rst.value = 0


async def cut_short(dut, work, cycles, idle, quiet, watched=30):
    """Reset for one cycle, `cycles` into `work`. With `idle` inputs, `quiet` outputs stay low."""
    task = cocotb.start_soon(work)
    await ClockCycles(dut.clk, cycles)
    await FallingEdge(dut.clk)
    task.cancel()
    await reset(dut)
    for cycle in range(watched):
        await tick(dut, **idle)
        high = [name for name in quiet.split() if dut[name].value]
        assert not high, f"{high} high {cycle} cycles after a reset, {cycles} cycles into the work"
