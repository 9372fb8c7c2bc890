"""Driving and reading a block's ports, a cycle at a time."""

import random

import cocotb
import numpy as np
from cocotb.triggers import RisingEdge

from tb.bench import count, pauses, start

bounded_test = cocotb.test(timeout_time=count(500, icarus=500), timeout_unit="us")


def pack(lanes, bits):
    """Lane 0 is lowest. Each is cut to `bits`."""
    lanes = np.array(lanes, object).flat  # NumPy's own types cannot hold every 64-bit lane
    return sum(int(lane) % 2**bits << index * bits for index, lane in enumerate(lanes))


def unpack(signal, bits, lanes):
    """The first `lanes`, signed. The others may be X."""
    text = str(signal.value)
    word, half = int(text[len(text) - bits * lanes :], 2), 1 << bits - 1
    return [((word >> lane * bits) + half) % (2 * half) - half for lane in range(lanes)]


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
