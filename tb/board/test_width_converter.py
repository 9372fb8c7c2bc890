"""Beats become words and words beats, one beat a cycle, with zeros above a short word."""

import random

import cocotb

from goldgate.verify import pack
from tb.player import chance, follow

PARTS = 3


def joins():
    gathered, word = [], {}
    while True:
        beat = {"s_data": random.getrandbits(8), "s_last": chance(0.2), "s_valid": chance(0.7)}
        taken = chance(0.6)
        room = taken or not word
        yield beat | {"m_ready": taken}, word | {"m_valid": bool(word), "s_ready": room}
        word = {} if taken else word
        if beat["s_valid"] and room:
            gathered.append(beat["s_data"])
            if beat["s_last"] or len(gathered) == PARTS:
                gathered, word = [], {"m_data": pack(gathered, 8), "m_last": beat["s_last"]}


def splits():
    while True:
        while chance(0.3):
            yield {"s_valid": 0}, {"m_valid": 0}
        beats, last = list(random.randbytes(PARTS)), chance(0.5)
        for left, beat in zip(reversed(range(PARTS)), beats, strict=True):
            for taken in [0] * random.randrange(3) + [1]:
                inputs = {"s_data": pack(beats, 8), "s_last": last, "s_valid": 1}
                outputs = {"m_data": beat, "m_last": last and not left, "m_valid": 1}
                yield inputs | {"m_ready": taken}, outputs | {"s_ready": taken and not left}


@cocotb.test()
async def keeps_every_beat_in_its_place(dut):
    script = joins if len(dut.m_data) > len(dut.s_data) else splits
    await follow(dut, script, "s_data s_last m_ready", cycles=1000, life=20)


def test_wider(bench):
    bench("gg_width_converter", {"S_WIDTH": 8, "M_WIDTH": 8 * PARTS})


def test_narrower(bench):
    bench("gg_width_converter", {"S_WIDTH": 8 * PARTS, "M_WIDTH": 8})
