"""The DMA commands for a job's stream, against three nested loops."""

import random

import cocotb

from tb.player import chance, follow, handshake, struct


def jobs():
    while True:
        address, step_stride, stride, trailer = (random.getrandbits(32) for _ in range(4))
        job = {"sequences": random.choice([1, 2, 3, 4, 5, 8, 9, 12]), "start": 0}
        job |= {"slots_log2": random.randrange(3), "frames": random.randint(1, 3)}
        job |= {"row_bytes": random.getrandbits(12), "trailer_row_bytes": random.getrandbits(12)}
        job |= {"has_trailer": chance(0.5), "trailer_address": trailer}
        job["walk"] = struct((address, 32), (step_stride, 32), (stride, 32)).value
        yield job, {"cmd_valid": 0}  # the settings come a cycle before the start at least
        yield from handshake("start", job, {"cmd_valid": 0})
        slots = 1 << job["slots_log2"]
        for first in range(0, job["sequences"], slots):
            frames = [(address + n * step_stride, job["row_bytes"]) for n in range(job["frames"])]
            for start, size in frames + [(trailer, job["trailer_row_bytes"])] * job["has_trailer"]:
                command = {"cmd_address": (start + first * stride) % 2**32, "cmd_stride": stride}
                command |= {"cmd_row_bytes": size, "cmd_rows": min(slots, job["sequences"] - first)}
                yield from handshake("cmd_ready", job, command | {"cmd_valid": 1})


@cocotb.test()
async def gives_a_command_for_each_frame_of_each_set(dut):
    await follow(dut, jobs, "cmd_ready", cycles=1500, life=100)


def test_lstm_walker(bench):
    bench("gg_lstm_walker")
