"""The arbiter against a model that passes a token round."""

import random

import cocotb
from cocotb.triggers import RisingEdge

from tb.bench import count, start

REQUESTERS = 5


@cocotb.test()
async def grants_go_round_and_stand_until_done(dut):
    dut.requests.value = dut.done.value = 0
    await start(dut, watch=False)
    token, held = 0, False
    for _ in range(count(2000)):
        asking = [r for r in range(REQUESTERS) if random.random() < 0.4]
        dut.requests.value = sum(1 << r for r in asking)
        dut.done.value = done = random.getrandbits(1)
        await RisingEdge(dut.clk)
        if asking and not held:
            token, held = min(asking, key=lambda r: (r - token - 1) % REQUESTERS), True
        assert dut.granted.value == held
        assert not held or dut.winner.value == token
        held = held and not done


def test_arbiter(bench):
    bench("gg_round_robin_arbiter", {"REQUESTERS": REQUESTERS})
