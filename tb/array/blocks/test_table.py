"""One lane's activation table against the golden lookup."""

import random
from dataclasses import replace
from itertools import count as cycles

import numpy as np
import pytest

from goldgate.engines.array.lowering import table_entries
from goldgate.golden.tables import interpolated
from goldgate.verify import pack
from tb.array.blocks.surroundings import geometry, number_format
from tb.bench import SEED, count, rng
from tb.networks import Network
from tb.player import Timeline
from tb.ports import bounded_test, codes

LATENCY = {8: 2, 16: 5}


@bounded_test
async def looks_up_or_passes_each_code(dut):
    generator, format, clock = rng(), number_format(), cycles()
    bits = format.bits
    lookups = Timeline(
        quiet=["write_enable", "enable"], noisy=["write_index", "write_entry", "code"]
    )
    for steep in (False, True):
        net = Network(SEED + steep, format)
        net.lookup(net.input((1, 1, 1)))
        (layer,) = net.layers
        if steep and layer.knots is not None:
            layer = with_steepest_slopes(layer, generator)
        entries = np.frombuffer(table_entries(layer, geometry()), f"<u{len(dut.write_entry) // 8}")
        for index in generator.permutation(len(entries)):
            lookups.give(next(clock), write_enable=1, write_index=index, write_entry=entries[index])
        inputs = np.append(np.arange(-128, 128), codes(generator, bits, count(600)))
        for code, result in zip(inputs, layer.compute(inputs), strict=True):
            for enable in [0] * (random.random() < 0.2) + [1]:
                lookups.give(cycle := next(clock), enable=enable, code=pack(code, bits))
                lookups.expect(cycle + LATENCY[bits], "result", result if enable else code, bits)
    await lookups.play(dut)


def with_steepest_slopes(layer, generator):
    knots = codes(generator, 16, len(layer.knots))
    return replace(layer, knots=knots, table=interpolated(knots, number_format()))


@pytest.mark.parametrize("bits", [8, 16])
def test_table(bench, bits):
    bench("gg_array_table", {"DATA_W": bits})
