"""Two filters in one multiplier must never disturb each other, even at the ends of their range."""

import cocotb
import numpy as np
import pytest

from goldgate.engines.stream.layout import ceil_div, levels
from goldgate.verify import pack
from tb.bench import count, rng, settings
from tb.player import check_pipeline


def case(values, weights):
    stored = weights.copy()
    stored[:, 1:] -= stored[:, :1] < 0
    inputs = {"values": pack(values, 8), "weights": pack(stored, 8)}
    return inputs, {"sums": pack(values @ weights, settings()["SUM_W"])}


@cocotb.test()
async def sums_the_products(dut):
    random, given = rng(), settings()
    terms, filters = given["TERMS"], given["FILTERS"]
    latency = given["CHAIN"] + 2 + levels(ceil_div(terms, given["CHAIN"]))
    ends = [-127 - (filters == 1), -1, 0, 1, 127]
    cases = [
        case(np.full(terms, value), np.tile([first, second][:filters], (terms, 1)))
        for value in (-128, -1, 1, 127)
        for first in ends
        for second in ends
    ]
    for allowed, number in ((ends, 500), (range(ends[0], 128), 100)):
        for _ in range(count(number)):
            values = random.integers(-128, 128, terms)
            cases.append(case(values, random.choice(allowed, (terms, filters))))
    await check_pipeline(dut, latency, cases)


@pytest.mark.parametrize(("terms", "chain", "filters"), [(10, 4, 2), (10, 5, 1)])
def test_stream_dot_product(bench, terms, chain, filters):
    bench(
        "gg_stream_dot_product", {"TERMS": terms, "CHAIN": chain, "FILTERS": filters, "SUM_W": 19}
    )
