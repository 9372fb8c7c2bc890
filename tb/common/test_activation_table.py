"""The activation table on every input: equal to the golden model, close to true, monotonic."""

import cocotb
import numpy as np
from cocotb.triggers import RisingEdge

from goldgate.golden import activation
from tb.bench import count, rng, start
from tb.player import check_pipeline

LATENCY = 5


async def evaluate(dut, codes, function):
    edge, x, y, outputs = RisingEdge(dut.clk), dut.x, dut.y, []
    dut.enable.value, dut.sigmoid.value = 1, function == "sigmoid"
    for index, code in enumerate(codes.tolist() + [0] * LATENCY):
        x.value = code
        await edge
        if index >= LATENCY:
            outputs.append(y.value.to_signed())
    return np.array(outputs)


@cocotb.test()
@cocotb.parametrize(function=["sigmoid", "tanh"])
async def is_accurate_and_monotonic(dut, function):
    await start(dut, watch=False)
    codes = np.arange(-32768, 32768, count(1, icarus=15, nightly=1))
    outputs = await evaluate(dut, codes, function)
    true = np.tanh(codes / 4096) if function == "tanh" else 1 / (1 + np.exp(-codes / 4096))
    error = np.abs(outputs / 32768 - true).max() * 4096
    cocotb.log.info("%s: largest error %.3f x 2^-12 on %d inputs", function, error, len(codes))
    assert error <= 1
    assert (np.diff(outputs) >= 0).all()
    np.testing.assert_array_equal(outputs, getattr(activation, function)(codes))


@cocotb.test()
async def changes_function_every_cycle_and_stalls(dut):
    random, cases = rng(), []
    for code, sigmoid in random.integers((-32768, 0), (32768, 2), (500, 2)):
        function = activation.sigmoid if sigmoid else activation.tanh
        cases.append(({"x": code, "sigmoid": sigmoid}, {"y": function(code)}))
    await check_pipeline(dut, LATENCY, cases)


def test_activation_table(bench):
    bench("gg_activation_table")
