"""The wide multiplier as it is split for an ECP5. The requantizer's bench has the other split."""

import random

import cocotb
import pytest
from cocotb.triggers import FallingEdge

from tb.bench import count, settings, start

LATENCY = 5


def operand(bits):
    top = 1 << bits - 1
    return random.choice([-top, top - 1, -1, *(random.randrange(-top, top) for _ in range(5))])


@cocotb.test()
async def multiplies_and_adds(dut):
    await start(dut, watch=False)
    dut.enable.value = 1
    expected, addend = [], 0
    for _ in range(count(1000, icarus=300)):
        await FallingEdge(dut.clk)
        if len(expected) == LATENCY:
            assert dut.product.value.to_signed() == expected.pop(0)
        dut.a.value = a = operand(settings()["A_W"])
        dut.b.value = b = operand(32)
        dut.addend.value = addend  # of the operands before these
        addend = random.choice([0, 1 << 30, -1 << 30])
        expected.append(a * b + addend)


@pytest.mark.parametrize("bits", [19, 49])
def test_wide_multiplier_for_18_bit_ports(bench, bits):
    bench("gg_wide_multiplier", {"A_W": bits, "PORT_W": 18})
