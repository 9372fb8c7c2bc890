"""Frames of any length become frames of one length, with clamped values and a verdict for each."""

import random

import cocotb

from goldgate.verify import pack
from tb.player import chance, follow

BEATS, LANES, ELEMENT_W, DATA_W = 3, 2, 6, 4
LOWEST, HIGHEST = -5, 6


def frames():
    presented = {}
    while True:
        length = random.randint(1, BEATS + 2)
        for beat in range(max(length, BEATS)):
            values = [random.choice([-32, 31, *range(-8, 9)]) for _ in range(LANES)]
            fills, drops, moves = beat >= length, beat >= BEATS, False
            while not moves:
                inputs = {name: chance(0.7) for name in ("s_valid", "m_ready", "room")}
                inputs["limits"] = pack([LOWEST, HIGHEST], DATA_W)
                if inputs["s_valid"] and not fills:
                    inputs |= {"s_data": pack(values, ELEMENT_W), "s_last": beat == length - 1}
                free = drops or (inputs["room"] and (inputs["m_ready"] or not presented))
                moves = free and (fills or inputs["s_valid"])
                ends = moves and beat == BEATS - 1
                outputs = {"s_ready": free and not fills, "between": beat == 0, "ends": ends}
                outputs |= {"too_short": ends and fills, "too_long": ends and length > BEATS}
                yield inputs, outputs | presented | {"m_valid": bool(presented)}
                presented = {} if inputs["m_ready"] else presented
            if not drops:
                codes = [LOWEST if fills else min(max(each, LOWEST), HIGHEST) for each in values]
                presented = {"m_data": pack(codes, DATA_W)}


@cocotb.test()
async def fills_short_frames_and_cuts_long_ones(dut):
    await follow(dut, frames, "s_data s_last", cycles=1500, life=30)


def test_framer(bench):
    widths = {"ELEMENT_W": ELEMENT_W, "DATA_W": DATA_W}
    bench("gg_stream_framer", {"BEATS": BEATS, "LANES": LANES} | widths)
