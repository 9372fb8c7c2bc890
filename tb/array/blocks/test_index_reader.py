"""An index is read once, limited to the table, and multiplied in a cycle for each of its bits."""

import random

import cocotb

from tb.array.blocks.surroundings import MEMORY_LATENCY
from tb.player import chance, follow, handshake


def loads():
    while True:
        while chance(0.4):
            yield {"wanted": 0, "taken": 0}, {"read": 0, "ready": 0, "distance": 0}
        rows, stride = random.randint(1, 20), random.getrandbits(32)
        index = random.choice([random.randrange(rows), rows, 2**20, random.getrandbits(32)])
        row, given = min(index, rows - 1), {"wanted": 1, "rows": rows, "stride": stride, "taken": 0}
        busy = {"read": 0, "ready": 0}
        yield given, busy
        yield from handshake("granted", given, busy | {"read": 1})
        yield from [(given, busy)] * (MEMORY_LATENCY - 1)
        yield given | {"read_data": index}, busy
        yield from [(given, busy)] * (row.bit_length() + 1)
        yield from handshake("taken", given, busy | {"ready": 1, "distance": row * stride % 2**32})


@cocotb.test()
async def gives_the_distance_of_the_row(dut):
    await follow(dut, loads, "rows stride granted read_data", cycles=1500, life=30)


def test_index_reader(bench):
    bench("gg_array_index_reader")
