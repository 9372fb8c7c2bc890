"""The model's frame becomes settings and lines, and one of the wrong length is an error."""

import random

import cocotb

from goldgate.verify import pack
from tb.player import Masked, follow, handshake

LINE_BEATS, DEPTH = 6, 3
QUIET = {"write_settings": 0, "write_line": 0}


def frames():
    shown = {"error": 0}
    yield {"start": 0}, shown | {"loading": 0}
    while True:
        groups, lines = random.randint(1, 2), random.randint(1, DEPTH + 1)
        yield from handshake("start", {}, QUIET | {"loading": 0, "error": shown["error"]})
        shown = {}
        items = [("write_settings", at, 4) for at in range(2 * groups)]
        items += [("write_line", at, LINE_BEATS) for at in range(lines)]
        whole = sum(beats for *_, beats in items)
        left = random.choice([whole, whole, random.randint(1, whole), 8 * groups])
        for strobe, address, length in items[: 2 * groups + DEPTH]:
            beats = [random.getrandbits(64) for _ in range(min(length, left))]
            for beat in beats:
                left -= 1
                given = {"s_axis_tdata": beat, "s_axis_tlast": left == 0}
                given |= {"start": 0, "groups": groups}
                for inputs, outputs in handshake("s_axis_tvalid", given, QUIET | {"loading": 1}):
                    yield inputs, outputs | shown
                    shown = {}
            if len(beats) == length:
                data = Masked(pack(beats, 64), 2 ** (64 * length) - 1)
                shown = {strobe: 1, "address": address, "data": data}
            if left == 0:
                break
        shown["error"] = left > 0 or "write_line" not in shown
        yield {"start": 0}, QUIET | {"loading": 0} | shown


@cocotb.test()
async def stores_each_item_and_checks_the_length(dut):
    await follow(dut, frames, "groups s_axis_tdata s_axis_tlast s_axis_tvalid")


def test_lstm_loader(bench):
    bench("gg_lstm_loader", {"LINE_W": 64 * LINE_BEATS, "WEIGHT_DEPTH": DEPTH})
