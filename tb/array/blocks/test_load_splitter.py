"""Loads reach the ports whole or in halves, and each finishes once, in order."""

import random

import cocotb
import pytest

from goldgate.engines.registers.array_isa import TRANSFER
from tb.array.blocks.surroundings import LOCAL_BITS
from tb.bench import settings
from tb.player import chance, follow, struct

MOST_OPEN = 7  # five in a read port, and two on their way to the activation memory


def random_load():
    return {
        "s_splittable": chance(0.5),
        "s_address": random.getrandbits(32),
        "s_local_address": random.getrandbits(LOCAL_BITS),
        "s_rows": random.randint(1, TRANSFER.fields["rows"].highest),
        "s_half": random.getrandbits(LOCAL_BITS),
    }


def commands(load, splits):
    """What each of the two ports must see."""
    first, half = (load["s_address"], load["s_local_address"]), load["s_half"]
    second = first[0] + half * settings()["DATA_W"] // 8, first[1] + half
    return {
        "m_address": struct((second[0] if splits else None, 32), (first[0], 32)),
        "m_local_address": struct(
            (second[1] if splits else None, LOCAL_BITS), (first[1], LOCAL_BITS)
        ),
        "m_rows": load["s_rows"] >> splits,
    }


def script():
    """`ends` has an entry for each part that is open: whether its end is that of its load."""
    load, port, ends, was_split = None, 0, [], False
    share = random.choice([0.05, 0.5])
    while True:
        load = load or (random_load() if chance(0.5) else None)
        splits = bool(load) and load["s_splittable"] and load["s_rows"] % 2 == 0
        valid = bool(load) and (port == 1 or not ends or not (splits or was_split))
        ready = [chance(0.6) and len(ends) < MOST_OPEN, chance(0.6)]
        part_finishes = len(ends) > port and chance(share)
        is_taken, is_last = valid and ready[port], port == splits

        inputs = {"s_valid": bool(load), "m_ready": ready[0] + 2 * ready[1], **(load or {})}
        outputs = {"m_valid": valid << port, "finishes": part_finishes and ends[0]}
        if load:
            outputs |= commands(load, splits) | {"s_ready": is_taken and is_last}
        yield inputs | {"part_finishes": part_finishes}, outputs

        del ends[:part_finishes]
        if is_taken and port == 0:
            ends, was_split = ends + [False] * splits + [True], splits
        if is_taken:
            load, port = (None, 0) if is_last else (load, 1)


@cocotb.test()
async def keeps_loads_in_order(dut):
    await follow(dut, script, "s_splittable s_address s_local_address s_rows s_half")


@pytest.mark.parametrize("bits", [8, pytest.param(16, marks=pytest.mark.nightly)])
def test_load_splitter(bench, bits):
    bench("gg_array_load_splitter", {"DATA_W": bits})
