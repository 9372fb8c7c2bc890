"""Two filters in one multiplier must never disturb each other, even at the ends of their range."""

import numpy as np
import pytest
from cocotb.triggers import FallingEdge

from goldgate.engines.stream.layout import ceil_div, levels
from goldgate.engines.stream.program import MemoryTable
from tb.bench import count, rng, settings, start, within


def word(values, bits):
    return MemoryTable.of("", values.reshape(1, -1), [bits] * values.size).rows[0]


@within(30)
async def sums_the_products(dut):
    random, given = rng(), settings()
    terms, filters = given["TERMS"], given["FILTERS"]
    latency = given["CHAIN"] + 2 + levels(ceil_div(terms, given["CHAIN"]))
    ends = [-127 - (filters == 1), -1, 0, 1, 127]
    cases = [
        (np.full(terms, value), np.tile([first, second][:filters], (terms, 1)))
        for value in (-128, -1, 1, 127)
        for first in ends
        for second in ends
    ]
    for _ in range(count(500)):
        cases.append((random.integers(-128, 128, terms), random.choice(ends, (terms, filters))))
    await start(dut, watch=False)
    for index, (values, weights) in enumerate(cases + cases[:latency]):
        await FallingEdge(dut.clk)
        dut.enable.value = 0
        while random.random() < 0.2:
            await FallingEdge(dut.clk)
        if index >= latency:
            assert dut.sums.value == word(np.dot(*cases[index - latency]), given["SUM_W"])
        stored = weights.copy()
        stored[:, 1:] -= stored[:, :1] < 0
        dut.enable.value, dut["values"].value, dut.weights.value = (
            1,
            word(values, 8),
            word(stored, 8),
        )


@pytest.mark.parametrize(("terms", "chain", "filters"), [(10, 4, 2), (10, 5, 1)])
def test_stream_dot_product(bench, terms, chain, filters):
    bench(
        "gg_stream_dot_product", {"TERMS": terms, "CHAIN": chain, "FILTERS": filters, "SUM_W": 19}
    )
