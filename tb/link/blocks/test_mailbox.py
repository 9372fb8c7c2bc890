"""The mailbox's exchanges, with requests and give-ups at any time, and messages of wrong length."""

import random

import cocotb

from goldgate.verify import pack
from tb.player import chance, follow, handshake

QUIET = {"ram_enable": 0, "ram_strobes": 0, "m_axis_tvalid": 0, "s_axis_tready": 0, "mismatch": 0}
INBOX = 1024


def exchange(words):
    beats = [range(first, min(first + 4, words)) for first in range(0, words, 4)]
    for places in beats:
        values, answer = [random.getrandbits(32) for _ in places], {}
        for place, value in zip(places, values, strict=True):
            yield answer, {"ram_enable": 1, "ram_address": place}
            answer = {"ram_read_data": value}
        yield answer, {}
        beat = {"m_axis_tdata": pack(values, 32), "m_axis_tlast": places is beats[-1]}
        yield from handshake("m_axis_tready", {}, beat | {"m_axis_tvalid": 1})
    for places in beats:
        values, wrong = [random.getrandbits(32) for _ in range(4)], chance(0.15)
        beat = {"s_axis_tdata": pack(values, 32), "s_axis_tlast": (places is beats[-1]) != wrong}
        for place, value in zip(places, values, strict=False):
            while chance(0.3):
                yield {"s_axis_tvalid": 0}, {}
            stored = {"ram_enable": 1, "ram_strobes": 15, "ram_write_data": value}
            stored |= {"ram_address": INBOX + place, "s_axis_tready": place == places[-1]}
            yield beat | {"s_axis_tvalid": 1}, stored
        while wrong:
            yield {}, {"mismatch": 1}


def requests():
    words, rest, step = random.randint(1, 9), None, None
    write_done = requested = landed = failed = False
    while True:
        was_done, write_done = write_done, write_done != chance(0.08)
        allowed, give_up, busy = chance(0.5), chance(0.025), step is not None
        inputs, outputs = step or ({}, {})
        inputs = inputs | {"write_done": write_done, "allowed": allowed, "give_up": give_up}
        flags = {"busy": busy, "landed": landed, "failed": failed}
        yield inputs | {"final_word": words - 1}, QUIET | flags | outputs
        under_way = busy or requested
        if busy:
            step = next(rest, None)
            landed = landed if step else not requested
        elif requested and allowed:
            rest, requested = exchange(words), False
            step = next(rest)
        if write_done and not was_done:
            requested, landed, failed = True, False, False
        if give_up and under_way:
            step, requested, landed, failed = None, False, False, True


@cocotb.test()
async def sends_receives_and_gives_up(dut):
    noisy = "ram_read_data m_axis_tready s_axis_tdata s_axis_tlast s_axis_tvalid"
    await follow(dut, requests, noisy, cycles=4000, life=80)


def test_mailbox(bench):
    bench("gg_link_mailbox")
