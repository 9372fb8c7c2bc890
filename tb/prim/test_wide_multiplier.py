"""The wide multiplier as it is split for an ECP5. The requantizer's bench has the other split."""

import random

import cocotb
import pytest

from tb.bench import count, settings
from tb.player import check_pipeline

LATENCY = 5


def operand(bits):
    top = 1 << bits - 1
    return random.choice([-top, top - 1, -1, *(random.randrange(-top, top) for _ in range(5))])


@cocotb.test()
async def multiplies_and_adds(dut):
    cases, addend = [], 0
    for _ in range(count(1000, icarus=300)):
        a, b = operand(settings()["A_W"]), operand(32)
        inputs = {"a": a, "b": b, "addend": addend}  # it comes a cycle after its operands
        addend = random.choice([0, 1 << 30, -1 << 30, operand(31)])
        cases.append((inputs, {"product": a * b + addend}))
    await check_pipeline(dut, LATENCY, [*cases, ({"addend": addend}, {})])


@pytest.mark.parametrize("bits", [19, 49])
def test_wide_multiplier_for_18_bit_ports(bench, bits):
    bench("gg_wide_multiplier", {"A_W": bits, "PORT_W": 18})
