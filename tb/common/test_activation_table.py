"""The activation table on every input: equal to the golden model, close to true, monotonic."""

import cocotb
import numpy as np
from cocotb.triggers import RisingEdge

from goldgate.golden import activation
from tb.bench import count, rng, start

LATENCY = 5


async def evaluate(dut, codes, sigmoids, stalls=0.0):
    edge, generator, outputs = RisingEdge(dut.clk), rng(), []
    x, sigmoid, y = dut.x, dut.sigmoid, dut.y
    dut.enable.value = 1
    inputs = zip(codes.tolist(), sigmoids.tolist(), strict=True)
    for index, (x.value, sigmoid.value) in enumerate([*inputs, *[(0, 0)] * LATENCY]):
        while stalls and generator.random() < stalls:
            dut.enable.value = 0
            await edge
            dut.enable.value = 1
        await edge
        if index >= LATENCY:
            outputs.append(y.value.to_signed())
    return np.array(outputs)


@cocotb.test()
@cocotb.parametrize(function=["sigmoid", "tanh"])
async def is_accurate_and_monotonic(dut, function):
    await start(dut, watch=False)
    codes = np.arange(-32768, 32768, count(1, icarus=15, nightly=1))
    outputs = await evaluate(dut, codes, np.full(len(codes), function == "sigmoid"))
    true = np.tanh(codes / 4096) if function == "tanh" else 1 / (1 + np.exp(-codes / 4096))
    error = np.abs(outputs / 32768 - true).max() * 4096
    cocotb.log.info("%s: largest error %.3f x 2^-12 on %d inputs", function, error, len(codes))
    assert error <= 1
    assert (np.diff(outputs) >= 0).all()
    np.testing.assert_array_equal(outputs, getattr(activation, function)(codes))


@cocotb.test()
async def changes_function_every_cycle_and_stalls(dut):
    await start(dut, watch=False)
    codes, sigmoids = rng().integers(-32768, 32768, 500), rng().random(500) < 0.5
    expected = np.where(sigmoids, activation.sigmoid(codes), activation.tanh(codes))
    np.testing.assert_array_equal(await evaluate(dut, codes, sigmoids, stalls=0.3), expected)


def test_activation_table(bench):
    bench("gg_activation_table")
