"""A gate follows `room` by one cycle, and is open after a reset."""

import random

import cocotb

from tb.player import chance, follow


def beats():
    is_open = True
    while True:
        inputs = {name: chance(0.6) for name in ("room", "s_valid", "m_ready")}
        data = random.randrange(256)
        outputs = {"m_valid": inputs["s_valid"] and is_open, "m_data": data}
        yield inputs | {"s_data": data}, outputs | {"s_ready": inputs["m_ready"] and is_open}
        is_open = inputs["room"]


@cocotb.test()
async def passes_beats_while_there_is_room(dut):
    await follow(dut, beats, "", cycles=300, life=10)


def test_gate(bench):
    bench("gg_stream_gate")
