"""The requantizer lane and its clamp against the golden rescale."""

import cocotb
import numpy as np
import pytest

from goldgate.golden.fixed_point import Rescale, requantize
from tb.bench import count, rng, settings
from tb.player import check_pipeline


def any_magnitude(random, bits):
    """Mostly of a random length, so that small values and the two ends both come up."""
    top = 1 << (bits - 1)
    if random.random() < 0.1:
        return int(random.choice([-top, top - 1, -1, 0, 1]))
    return int(random.integers(-top, top)) >> int(random.integers(bits))


@cocotb.test()
async def rescales_as_the_golden_model(dut):
    random, top = rng(), 1 << (settings()["RESULT_W"] - 1)

    def case(value, multiplier, shift, double):
        rounding = "double" if double else "single"
        rescale = Rescale(np.array([abs(multiplier)]), np.array([31 - shift]), rounding)
        signed = np.array([-value if multiplier < 0 else value])
        expected = requantize(signed, rescale, 0, (-top, top - 1))[0]
        inputs = {"value": value, "multiplier": multiplier, "shift": shift}
        return {**inputs, "double_rounding": double}, {"result": expected}

    ties = [
        case(value, 1 << 30, shift, double)
        for value in range(-9, 10)
        for shift in (31, 32, 33)
        for double in (0, 1)
    ]
    # Just below, at and above each end of the result's range.
    ends = [case(end + step, 1, 1, 0) for end in (-2 * top, 2 * top) for step in range(-3, 3)]
    cases = ties + (ends if 2 * top < 1 << (settings()["VALUE_W"] - 2) else [])
    for _ in range(count(3000)):
        double = int(random.integers(2))
        multiplier = any_magnitude(random, 32)
        multiplier = multiplier & 0x7FFF_FFFF if double else multiplier
        value = any_magnitude(random, settings()["VALUE_W"])
        cases.append(case(value, multiplier, int(random.integers(1, 64)), double))
    await check_pipeline(dut, 8, cases)


@cocotb.test()
async def clamps_after_the_zero_point(dut):
    random, cases = rng(), []
    for _ in range(count(2000)):
        zero_point, *ends = random.integers(-128, 128, 3).tolist()
        lowest, highest = sorted(ends)
        value = any_magnitude(random, int(random.choice([10, 32])))
        inputs = {"value": value, "zero_point": zero_point, "lowest": lowest, "highest": highest}
        cases.append((inputs, {"code": min(max(value + zero_point, lowest), highest)}))
    await check_pipeline(dut, 2, cases)


@pytest.mark.parametrize(("value_bits", "result_bits"), [(32, 32), (48, 32), (32, 9), (25, 9)])
def test_requantizer(bench, value_bits, result_bits):
    bench("gg_requantizer", {"VALUE_W": value_bits, "RESULT_W": result_bits}, tests="rescales")


def test_offset_clamp(bench):
    bench("gg_offset_clamp", tests="clamps")
