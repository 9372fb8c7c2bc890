"""The RAM against a Python list, with lanes, held reads and collisions."""

import random

import cocotb
import pytest
from cocotb.triggers import RisingEdge

from tb.bench import count, settings, start

LANES, LANE_W, DEPTH = 3, 8, 11


@cocotb.test()
async def reads_a_word_and_holds_it(dut):
    await start(dut, watch=False)
    words = [[None] * LANES for _ in range(DEPTH)]
    shown, checked = [None], 0
    for _ in range(count(2000, icarus=400)):
        lanes = [random.getrandbits(LANE_W) for _ in range(LANES)]
        dut.write_data.value = int.from_bytes(bytes(lanes), "little")
        dut.write_enable.value = enables = random.getrandbits(LANES)
        dut.write_address.value = written = random.randrange(DEPTH)
        dut.read_address.value = read = random.randrange(DEPTH)
        dut.read_enable.value = reads = random.random() < 0.7
        await RisingEdge(dut.clk)
        if None not in shown:
            assert dut.read_data.value == int.from_bytes(bytes(shown), "little")
            checked += 1
        if reads:
            shown = list(words[read])
            if enables and read == written and not settings()["READ_FIRST"] and None not in shown:
                shown = [lane ^ 0xFF for lane in shown]  # how simulation shows an undefined word
        for lane in range(LANES):
            if enables >> lane & 1:
                words[written][lane] = lanes[lane]
    assert checked > 200


@pytest.mark.parametrize("read_first", [1, 0])
def test_ram(bench, read_first):
    sizes = {"WIDTH": LANES * LANE_W, "LANE_W": LANE_W, "DEPTH": DEPTH}
    bench("gg_ram", sizes | {"READ_FIRST": read_first})
