"""Operands that are cut into slices must give the whole product, even at their extremes."""

import random

import cocotb
import pytest

from goldgate.engines.stream.fabric import FABRICS
from goldgate.engines.stream.layout import levels
from goldgate.targets.families import ECP5
from goldgate.verify import pack
from tb.bench import count, settings
from tb.player import check_pipeline


def operands(terms, bits):
    half = 1 << (bits - 1)
    extremes = [-half, -1, 0, 1, half - 1, min(1 << 17, half) - 1]
    return [random.choice([*extremes, random.randrange(-half, half)]) for _ in range(terms)]


@cocotb.test()
async def sums_the_products(dut):
    terms, data_bits, weight_bits = (settings()[name] for name in ("TERMS", "DATA_W", "WEIGHT_W"))
    latency = 2 + levels(terms * FABRICS[ECP5].multipliers(data_bits, weight_bits))
    cases = []
    for _ in range(count(600)):
        values, weights = operands(terms, data_bits), operands(terms, weight_bits)
        total = sum(value * weight for value, weight in zip(values, weights, strict=True))
        inputs = {"values": pack(values, data_bits), "weights": pack(weights, weight_bits)}
        cases.append((inputs, {"sum": total}))
    await check_pipeline(dut, latency, cases)


@pytest.mark.parametrize(
    ("data_bits", "weight_bits", "sum_bits"),
    [(32, 19, 53), pytest.param(19, 18, 30, marks=pytest.mark.nightly)],
)
def test_stream_product_tree(bench, data_bits, weight_bits, sum_bits):
    widths = {"DATA_W": data_bits, "WEIGHT_W": weight_bits, "SUM_W": sum_bits}
    bench("gg_stream_product_tree", {"TERMS": 3, **widths})
