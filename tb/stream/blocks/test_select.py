"""The source changes only between frames, once the network is idle, and no beat is lost."""

import random

import cocotb

from goldgate.verify import pack
from tb.player import chance, follow

SOURCES = 3


def beats():
    wanted, chosen, is_open, in_frame, queue = 0, SOURCES, False, False, []
    while True:
        wanted = random.randrange(SOURCES + 1) if chance(0.1) else wanted
        data, last, valid = random.randbytes(SOURCES), *(random.getrandbits(SOURCES) for _ in "lv")
        idle, taken, mark = chance(0.4), chance(0.6), (1 << chosen) % 2**SOURCES
        ready = mark * (is_open and len(queue) < 2)
        inputs = {"wanted": wanted, "idle": idle, "m_ready": taken, "s_data": pack(list(data), 8)}
        outputs = {"chosen": mark, "in_frame": in_frame, "s_ready": ready, "m_valid": bool(queue)}
        yield inputs | {"s_last": last, "s_valid": valid}, outputs | (queue[0] if queue else {})
        queue = queue[taken:]
        if ready & valid:
            in_frame = not last & mark
            queue.append({"m_data": data[chosen], "m_last": not in_frame})
        changes, is_open = idle and not is_open, in_frame or chosen == wanted
        chosen = wanted if changes else chosen


@cocotb.test()
async def changes_source_between_frames(dut):
    await follow(dut, beats, "", cycles=1500, life=50)


def test_select(bench):
    bench("gg_stream_select", {"SOURCES": SOURCES})
