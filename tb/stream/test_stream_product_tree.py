"""Operands that are cut into slices must give the whole product, even at their extremes."""

import random

import pytest
from cocotb.triggers import FallingEdge

from goldgate.engines.stream.fabric import FABRICS
from goldgate.engines.stream.layout import levels
from goldgate.targets.families import ECP5
from tb.bench import count, settings, start, within


def operands(terms, bits):
    half = 1 << (bits - 1)
    extremes = [-half, -1, 0, 1, half - 1, min(1 << 17, half) - 1]
    return [random.choice([*extremes, random.randrange(-half, half)]) for _ in range(terms)]


def word(values, bits):
    return sum(value % (1 << bits) << (index * bits) for index, value in enumerate(values))


@within(2000)
async def sums_the_products(dut):
    terms, data_bits, weight_bits = (settings()[name] for name in ("TERMS", "DATA_W", "WEIGHT_W"))
    latency = 2 + levels(terms * FABRICS[ECP5].multipliers(data_bits, weight_bits))
    sums = []
    await start(dut, watch=False)
    for _ in range(count(600)):
        await FallingEdge(dut.clk)
        dut.enable.value = 0
        while random.random() < 0.2:
            await FallingEdge(dut.clk)
        if len(sums) >= latency:
            assert dut.sum.value == word([sums[-latency]], settings()["SUM_W"])
        values, weights = operands(terms, data_bits), operands(terms, weight_bits)
        sums.append(sum(value * weight for value, weight in zip(values, weights, strict=True)))
        dut.enable.value = 1
        dut["values"].value, dut.weights.value = word(values, data_bits), word(weights, weight_bits)


@pytest.mark.parametrize(
    ("data_bits", "weight_bits", "sum_bits"),
    [(32, 19, 53), pytest.param(19, 18, 30, marks=pytest.mark.nightly)],
)
def test_stream_product_tree(bench, data_bits, weight_bits, sum_bits):
    widths = {"DATA_W": data_bits, "WEIGHT_W": weight_bits, "SUM_W": sum_bits}
    bench("gg_stream_product_tree", {"TERMS": 3, **widths})
