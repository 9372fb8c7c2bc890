"""The banked RAM against a Python dictionary, at the edges of its banks."""

import random

import cocotb
import pytest
from cocotb.triggers import RisingEdge

from tb.bench import count, settings, start


@cocotb.test()
async def is_one_ram_across_its_banks(dut):
    depth = settings()["DEPTH"]
    edges = {at % depth for first in range(0, depth, 512) for at in (first - 1, first, first + 5)}
    addresses, words, expected, checked = sorted(edges), {}, None, 0
    dut.write_enable.value = dut.read_enable.value = 0
    await start(dut, watch=False)
    for _ in range(count(1000, icarus=400)):
        dut.write_data.value = word = random.getrandbits(16)
        dut.write_enable.value = writes = random.random() < 0.5
        dut.write_address.value = written = random.choice(addresses)
        dut.read_enable.value = reads = random.random() < 0.6
        dut.read_address.value = read = random.choice(addresses)
        await RisingEdge(dut.clk)
        if expected is not None:
            assert dut.read_data.value == expected
            checked += 1
        if reads:
            expected = words.get(read)
        if writes:
            words[written] = word
    assert checked > 200


@pytest.mark.parametrize(
    "depth", [1536, *(pytest.param(each, marks=pytest.mark.nightly) for each in (5, 1000, 2600))]
)
def test_banked_ram(bench, depth):
    bench("gg_banked_ram", {"WIDTH": 16, "DEPTH": depth})
