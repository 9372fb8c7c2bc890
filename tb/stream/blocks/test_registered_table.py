"""A REGISTERED table answers after two enabled cycles, and takes a load a cycle late."""

import random
from itertools import islice

import cocotb

from tb.bench import count
from tb.player import Player, chance

ROWS, TABLE = 5, 3


def accesses():
    rows, pipeline, loading, word = [None] * ROWS, [None, None], None, 0
    while True:
        strobe = loading is None and chance(0.4)
        word = word if loading is not None else random.randrange(256)
        table, target = random.choice([TABLE, TABLE, TABLE + 1]), random.randrange(ROWS)
        enable, row = chance(0.7), random.randrange(ROWS)
        load = word << 32 | target << 16 | table << 1 | strobe
        outputs = {} if pipeline[1] is None else {"data": pipeline[1]}
        yield {"load": load, "enable": enable, "row": row}, outputs
        if enable:
            pipeline = [None if row == loading else rows[row], pipeline[0]]
        if loading is not None:
            rows[loading] = word
        loading = target if strobe and table == TABLE else None


@cocotb.test()
async def reads_what_was_loaded(dut):
    player, script = Player(dut, []), accesses()
    await player.start({"load": 0, "enable": 0, "row": 0})
    await player.play(islice(script, count(1000)))


def test_registered_table(bench):
    bench("gg_stream_table", {"ROWS": ROWS, "TABLE": TABLE, "REGISTERED": 1})
