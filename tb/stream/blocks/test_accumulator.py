"""Each group's totals come out after its last position, at any pace of producer and consumer."""

from itertools import product

import cocotb
import numpy as np
import pytest

from goldgate.verify import pack
from tb.bench import settings
from tb.player import chance, follow, signed

SHAPE = {"VALUE_W": 8, "RESULT_W": 11, "LANES": 2, "POSITIONS": 3, "PARTS": 2}


def frames():
    sizes = [settings()[name] for name in ("POSITIONS", "GROUPS", "PARTS")]
    presented = {}
    while True:
        values = signed(7, *sizes, SHAPE["LANES"])
        totals = (np.max if settings()["MAXIMUM"] else np.sum)(values, axis=(0, 2))
        for position, group, part in product(*map(range, sizes)):
            taken = False
            while not taken:
                valid, m_ready = chance(0.7), chance(0.6)
                ready = m_ready or not presented
                inputs = {"s_valid": valid, "m_ready": m_ready}
                inputs |= {"s_data": pack(values[position, group, part], 8)} if valid else {}
                yield inputs, presented | {"m_valid": bool(presented), "s_ready": ready}
                presented, taken = {} if ready else presented, valid and ready
            if (position + 1, part + 1) == (sizes[0], sizes[2]):
                presented = {"m_data": pack(totals[group], SHAPE["RESULT_W"])}


@cocotb.test()
async def keeps_a_total_for_each_group(dut):
    await follow(dut, frames, "s_data", cycles=1500, life=150)


@pytest.mark.parametrize(
    ("groups", "maximum", "registered"),
    [(5, 0, 1), (3, 1, 0), pytest.param(2, 1, 1, marks=pytest.mark.nightly)],
)
def test_accumulator(bench, groups, maximum, registered):
    variant = {"GROUPS": groups, "MAXIMUM": maximum, "REGISTERED": registered}
    bench("gg_stream_accumulator", SHAPE | variant)
