"""Sums and maxima over the passes of a layer, with passes as close together as they may be."""

import random

import numpy as np
import pytest

from goldgate.verify import pack
from tb.bench import count, rng, settings
from tb.player import Timeline
from tb.ports import bounded_test, codes

TO_SUMS, TO_TOTALS, PASS_SPACING = 2, 3, 4


def timeline():
    return Timeline(
        quiet=["rst", "valid"],
        noisy=["address", "fresh", "closing", "single", "maximum", "column_sums"],
        strobes=["totals_valid"],
    )


@bounded_test
async def totals_each_pixel_over_its_passes(dut):
    generator, given, layers, cycle = rng(), settings(), timeline(), 0
    for _ in range(count(150, icarus=40)):
        passes, pixels = random.randint(1, 5), random.choice([1, 1, 2, 3, 5, given["DEPTH"]])
        maximum, single = random.random() < 0.4, pixels == 1
        bits = given["CODE_W" if maximum else "IN_W"]
        sums = codes(generator, bits, (passes, pixels, given["COLS"]))
        totals = sums.max(axis=0) + (1 << bits - 1) if maximum else sums.sum(axis=0)
        # Every pass of a layer has the same lead and gaps.
        steps = np.cumsum(generator.choice([1, 1, 1, 3], pixels)) - 1
        addresses = generator.permutation(given["DEPTH"])[:pixels].tolist()
        for index, rows in enumerate(sums):
            closing = index == passes - 1
            visits = zip((cycle + steps).tolist(), addresses, rows, totals, strict=True)
            for step, address, row, total in visits:
                layers.give(step, valid=1, address=address, fresh=index == 0, closing=closing)
                layers.give(step, single=single, maximum=maximum)
                layers.give(step + TO_SUMS, column_sums=pack(row, given["IN_W"]))
                if closing:
                    layers.expect(step + TO_TOTALS, "totals_valid", 1)
                    layers.expect(step + TO_TOTALS, "totals", total, given["SUM_W"])
            cycle = max(step + 1, cycle + PASS_SPACING * (not single)) + random.choice([0, 0, 3])
    await layers.play(dut)


@bounded_test
async def a_reset_drops_the_totals_on_their_way(dut):
    layers = timeline()
    for cycle in range(TO_TOTALS):
        layers.give(cycle, valid=1, fresh=1, closing=1)
    layers.give(TO_TOTALS - 1, rst=1)
    layers.expect(2 * TO_TOTALS, "totals_valid", 0)
    await layers.play(dut)


@pytest.mark.parametrize(
    ("bits", "sum_bits"), [(8, 32), pytest.param(17, 48, marks=pytest.mark.nightly)]
)
def test_accumulator(bench, bits, sum_bits):
    widths = {"CODE_W": bits, "IN_W": 2 * bits + 3, "SUM_W": sum_bits}
    bench("gg_array_accumulator", widths | {"COLS": 3, "DEPTH": 16})
