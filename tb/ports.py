"""Driving and reading a block's ports, a cycle at a time."""

import random
from collections import defaultdict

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


async def begin(dut, **inputs):
    drive(dut, **inputs)
    await start(dut)


async def tick(dut, **inputs):
    """One cycle with these inputs. Afterwards the outputs read as they were in that cycle."""
    drive(dut, **inputs)
    await RisingEdge(dut.clk)


async def reset(dut, **inputs):
    await tick(dut, rst=1, **inputs)
    dut.rst.value = 0


class Timeline:
    """Inputs and expected outputs by cycle, for a block with fixed latencies.

    In a cycle that gives it no value, a port in `quiet` is zero and one in `noisy` is random. An
    output in `strobes` must be zero unless something else is expected.
    """

    def __init__(self, quiet=(), noisy=(), strobes=()):
        self._quiet, self._noisy, self._strobes = dict.fromkeys(quiet, 0), noisy, strobes
        self._inputs, self._outputs = defaultdict(dict), defaultdict(dict)

    def give(self, cycle, **inputs):
        self._inputs[cycle].update(inputs)

    def expect(self, cycle, port, lanes, bits=1, first_lane=0):
        width = np.size(lanes) * bits
        self._outputs[cycle][port, first_lane * bits] = f"{pack(lanes, bits):0{width}b}"

    async def play(self, dut):
        assert self._outputs
        widths = {port: len(dut[port]) for port in self._noisy}
        zeros = {(port, 0): "0" for port in self._strobes}
        await begin(dut, **self._quiet, **dict.fromkeys(widths, 0))
        for cycle in range(max(self._outputs) + 2):
            noise = {port: random.getrandbits(width) for port, width in widths.items()}
            await tick(dut, **self._quiet | noise | self._inputs[cycle])
            for (port, lsb), expected in (zeros | self._outputs[cycle]).items():
                found = str(dut[port].value)[-lsb - len(expected) : -lsb or None]
                assert found == expected, f"{port}, from bit {lsb}, in cycle {cycle}"
