"""Transfers leave in order, at their region's address, and never before their waits are met."""

import random

import cocotb
import numpy as np
import pytest

from goldgate.engines.array.instructions import Instruction
from goldgate.engines.registers.array_isa import TRANSFER, Opcode, Region
from goldgate.verify import HandshakeMonitor, pack, send
from tb.array.blocks.surroundings import COUNT_BITS, random_fields, words
from tb.bench import count, settings
from tb.ports import begin, bounded_test, tick, willing

PASSED_ON = ["row_bytes", "rows", "stride", "local_address", "splittable"]


async def transfer(dut, waits, progress, share, warm):
    """`progress` grows only towards the waits of the first transfer left. Gives their cycles."""
    regions = [random.getrandbits(32) for _ in Region]
    records = [
        random_fields(TRANSFER) | {"region": random.choice(list(Region)), "indexed": 0}
        for _ in waits
    ]
    loads = [
        Instruction(Opcode.LOAD, "", fields, waits=each)
        for fields, each in zip(records, waits, strict=True)
    ]
    await begin(dut, s_valid=0, ready=0, regions=pack(regions, 32), progress=0, warm=warm)
    left, ready = HandshakeMonitor(dut, "", ["address", *PASSED_ON]), willing(share)
    cocotb.start_soon(send(dut, "s_", [{"word": each["word"]} for each in words(loads)], share))
    for wanted in waits:
        while True:
            await tick(dut, ready=next(ready), progress=pack(progress, COUNT_BITS))
            lagging = np.flatnonzero(np.less(progress, wanted))
            assert not (dut.valid.value and len(lagging)), f"{progress} does not meet {wanted}"
            if dut.valid.value and dut.ready.value:
                break
            if len(lagging) and random.random() < 0.2:
                progress[random.choice(lagging)] += 1
    await tick(dut)
    if warm:
        records = [each | {"rows": 1} if each["lasting"] else each for each in records]
    assert left.transfers == [
        ((regions[each["region"]] + each["offset"]) % 2**32, *map(each.get, PASSED_ON))
        for each in records
    ]
    assert not dut.valid.value
    return left.cycles


@bounded_test
async def holds_each_transfer_until_its_waits_are_met(dut):
    first = 2 ** (COUNT_BITS - 1) - 5  # so that the top bit of a count changes
    waits = [
        [random.choice([0, first + index // 2]) for _ in range(4)]
        for index in range(count(150, icarus=40))
    ]
    await transfer(dut, waits, [first] * 4, 0.4, warm=0)


@bounded_test
async def gives_one_every_three_cycles_or_four_if_pipelined(dut):
    period = 3 + settings()["PIPELINED"]
    assert set(np.diff(await transfer(dut, [[0] * 4] * 30, [0] * 4, 0, warm=1))) == {period}


@pytest.mark.parametrize("pipelined", [0, 1])
def test_transfer_queue(bench, pipelined):
    bench("gg_array_transfer_queue", {"PIPELINED": pipelined})
