"""The counters behind a streaming network's cycle figures."""

import random

import cocotb

from goldgate.verify import pack
from tb.player import chance, follow

STAGES = 2


def cycles():
    elapsed, results, worked = 0, [], [0]
    while True:
        inputs = {"beat_in": chance(0.3), "result_out": elapsed > 0 and chance(0.2)}
        work = [sum(bits >> stage & 1 for bits in worked[:-1]) for stage in range(STAGES)]
        first, last = (results[0], results[-1]) if results else (0, 0)
        worked.append(random.getrandbits(STAGES))
        outputs = {"first_result": first, "last_result": last, "work": pack(work, 32)}
        yield inputs | {"working": worked[-1]}, outputs
        elapsed += elapsed > 0 or inputs["beat_in"]
        results += [elapsed] * inputs["result_out"]


@cocotb.test()
async def counts_from_the_first_beat(dut):
    await follow(dut, cycles, "", cycles=500, life=15, reset="clear")


def test_meter(bench):
    bench("gg_stream_meter", {"STAGES": STAGES})
