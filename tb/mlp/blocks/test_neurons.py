"""Activations and deltas against the golden model, to the cycle, with sums that saturate."""

import random
from collections import defaultdict
from itertools import count

import cocotb
import numpy as np

from goldgate.golden import activation, mlp
from goldgate.verify import pack
from tb.player import chance, follow

QUIET = {"fetch": 0, "values_valid": 0, "deltas_valid": 0, "busy": 0}
MODE = ("backward", "output_layer", "tabled", "curved")
MODES = ["0011", "0000", "0111", "0110", "0100", "1001", "1000"]


def lanes(*bits):
    return np.array([random.randint(-(2**n), 2**n - 1) for n in random.choices(bits, k=8)])


def plan(sums, second, backward, output_layer, tabled, curved):
    """Inputs and outputs, by the cycles since the sums."""
    stored, fetch = lanes(13), {"fetch": 1, "fetch_second": second}
    whole = sums >> mlp.FRACTION_BITS
    if backward:
        stored = stored if curved else np.clip(lanes(13, 16), 0, 2**15 - 1)
        deltas = mlp.hidden_delta(np.clip(whole, -(2**17), 2**17 - 1), stored, not curved)
        outputs, late = {}, 0
    else:
        values, late = np.clip(whole, -(2**15) * output_layer, 2**15 - 1), 5 * tabled
        if tabled:
            function = activation.sigmoid if output_layer else activation.tanh
            values = function(np.clip(whole >> 1, -(2**15), 2**15 - 1)) + 2 >> 2
        shown = {"values_valid": 1, "values_second": second, "values": pack(values, 16)}
        outputs = {late + 2: shown}
        if not output_layer:
            return {}, outputs, late + 2
        head = mlp.Head.SIGMOID_SQUARED_ERROR if curved else mlp.Head.LINEAR
        deltas = mlp.output_delta(values, stored, head)
    shown = {"deltas_valid": 1, "deltas_second": second, "deltas": pack(deltas, 16)}
    outputs |= {late: fetch, late + 6: shown}
    return {late + 1: {"stored": pack(stored, 16)}}, outputs, late + 6


def phases():
    while True:
        mode = dict(zip(MODE, map(int, random.choice(MODES)), strict=True))
        inputs, outputs, share = defaultdict(dict), defaultdict(dict), random.choice([0.1, 0.9])
        for cycle in count():
            if cycle < 10 and chance(share):
                sums, second = lanes(24, 27, 29, 31, 45), chance(0.5)
                given, expected, length = plan(sums, second, **mode)
                inputs[cycle] |= {"sums": pack(sums, 46), "sums_second": second, "sums_valid": 1}
                for later in range(length + 1):
                    inputs[cycle + later] |= given.get(later, {})
                    outputs[cycle + later] |= expected.get(later, {}) | (
                        {"busy": 1} if later else {}
                    )
            elif cycle >= 10 and cycle not in outputs:
                break
            yield mode | {"sums_valid": 0} | inputs[cycle], QUIET | outputs[cycle]


@cocotb.test()
async def matches_the_golden_model(dut):
    await follow(dut, phases, "sums sums_second stored", cycles=1500, life=25)


def test_neurons(bench):
    bench("gg_mlp_neurons")
