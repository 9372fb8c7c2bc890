"""A result's last beat waits for its frame's verdict, and only an intact frame is published."""

import random

import cocotb

from tb.player import chance, follow

BEATS, FRAMES = 3, 2


def results():
    send, beat, verdicts, queue = chance(0.8), 0, [], []
    while True:
        inputs = {name: chance(0.6) for name in ("s_valid", "m_axis_tready", "verdict_bad")}
        code, last = random.randint(-8, 7), beat == BEATS - 1
        inputs |= {"send": send, "s_data": code % 16, "verdict_valid": chance(0.2)}
        ready, room = len(queue) < 2 and (bool(verdicts) or not last), len(verdicts) < FRAMES
        takes = ready and inputs["s_valid"]
        outputs = {"s_ready": ready, "verdict_ready": room, "beat": beat}
        outputs |= {"publish": takes and last and not verdicts[0], "m_axis_tvalid": bool(queue)}
        yield inputs, outputs | {"awaited": bool(verdicts or queue)} | (queue[0] if queue else {})
        queue = queue[inputs["m_axis_tready"] :]
        queue += [{"m_axis_tdata": code, "m_axis_tlast": last}] * (takes and send)
        verdicts = verdicts[takes and last :]
        verdicts += [inputs["verdict_bad"]] * (inputs["verdict_valid"] and room)
        beat = (beat + takes) % BEATS


@cocotb.test()
async def waits_for_each_verdict(dut):
    await follow(dut, results, "", cycles=1000, life=30)


def test_results(bench):
    bench("gg_stream_results", {"BEATS": BEATS, "CODE_W": 4, "FRAMES": FRAMES})
