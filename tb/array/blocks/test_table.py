"""One lane's activation table against the golden lookup, sigmoid and tanh."""

import random
from dataclasses import replace
from itertools import count as cycles

import numpy as np
import pytest

from goldgate.engines.array.geometry import Geometry
from goldgate.engines.array.vector.tables import VectorTable, lookup_table
from goldgate.engines.registers.array_isa import TableMode
from goldgate.golden.fixed_point import requantize
from goldgate.golden.graph import INT8, INT16
from goldgate.golden.tables import int16_tanh_knots, interpolated
from goldgate.verify import pack
from tb.bench import SEED, count, rng, settings
from tb.networks import Network
from tb.player import Timeline
from tb.ports import bounded_test, codes

LATENCY = {8: 2, 16: 5}
BYTES = Geometry(8, 8, 8, 1, 1024, 16, 64, mixed=1)


def cases(generator, bits):
    """Each table, with positions and their results."""
    for format, steep in [(INT8, False), (INT16, False), (INT16, True)][: 1 if bits == 8 else 3]:
        net = Network(SEED + steep, format)
        net.lookup(net.input((1, 1, 1)))
        (layer,) = net.layers
        if steep:
            knots = codes(generator, 16, len(layer.knots))
            layer = replace(layer, knots=knots, table=interpolated(knots, format))
        inputs = np.append(np.arange(-128, 128), codes(generator, format.bits, count(400)))
        results = layer.compute(inputs).astype(int) % (1 << format.bits)
        yield lookup_table(layer, BYTES), inputs, results
    for function in ("sigmoid", "tanh") if bits == 16 else ():
        net = Network(SEED, INT16)
        net.sigmoid_or_tanh(net.input((1, 1, 1)), function)
        layer = replace(net.layers[0], inputs=(replace(net.inputs[0], scale=0.0004),))
        inputs, reach = codes(generator, 16, count(600)), layer.last_position
        table = VectorTable.of_knots(int16_tanh_knots(), TableMode[function.upper()])
        positions = requantize(inputs, layer.input_rescale, clamp=(-reach, reach))
        yield table, positions, layer.compute(inputs)


@bounded_test
async def looks_up_or_passes_each_code(dut):
    generator, bits, clock = rng(), settings()["CODE_W"], cycles()
    lookups = Timeline(
        quiet=["write_enable", "mode"], noisy=["write_index", "write_entry", "position"]
    )
    dut.enable.value = 1
    for table, positions, results in cases(generator, bits):
        entries = np.frombuffer(table.entries, "u1" if len(table.entries) == 256 else "<u4")
        for index in generator.permutation(len(entries)):
            lookups.give(next(clock), write_enable=1, write_index=index, write_entry=entries[index])
        for position, result in zip(positions, results, strict=True):
            for mode in [TableMode.NONE] * (random.random() < 0.2) + [table.mode]:
                lookups.give(
                    cycle := next(clock), mode=mode, position=pack(position, len(dut.position))
                )
                lookups.expect(cycle + LATENCY[bits], "result", result if mode else position, bits)
    await lookups.play(dut)


@pytest.mark.parametrize("bits", [8, 16])
def test_table(bench, bits):
    bench("gg_array_table", {"CODE_W": bits})
