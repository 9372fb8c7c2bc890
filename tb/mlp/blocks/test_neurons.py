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


def lanes(*bits):
    return np.array([random.randint(-(2**n), 2**n - 1) for n in random.choices(bits, k=8)])


def plan(sums, backward, output_layer):
    """Inputs and outputs, by the cycles since the sums."""
    stored = lanes(13)
    if backward:
        error = np.clip(sums >> mlp.FRACTION_BITS, -(2**17), 2**17 - 1)
        deltas = {"deltas_valid": 1, "deltas": pack(mlp._delta(error, mlp.ONE, stored), 16)}
        return {1: {"stored": pack(stored, 16)}}, {0: {"fetch": 1}, 6: deltas}, 6
    function = activation.sigmoid if output_layer else activation.tanh
    values = function(np.clip(sums >> mlp.FRACTION_BITS + 1, -(2**15), 2**15 - 1)) + 2 >> 2
    outputs = {7: {"values_valid": 1, "values": pack(values, 16)}}
    if not output_layer:
        return {}, outputs, 7
    deltas = {"deltas_valid": 1, "deltas": pack(mlp._delta(values - stored, values, values), 16)}
    return {6: {"stored": pack(stored, 16)}}, outputs | {5: {"fetch": 1}, 11: deltas}, 11


def phases():
    while True:
        backward, output_layer = random.choice([(0, 0), (0, 1), (1, 0)])
        inputs, outputs, share = defaultdict(dict), defaultdict(dict), random.choice([0.1, 0.9])
        for cycle in count():
            if cycle < 10 and chance(share):
                sums = lanes(24, 27, 29, 31, 45)
                given, expected, length = plan(sums, backward, output_layer)
                inputs[cycle] |= {"sums": pack(sums, 46), "sums_valid": 1}
                for later in range(length + 1):
                    inputs[cycle + later] |= given.get(later, {})
                    outputs[cycle + later] |= expected.get(later, {}) | (
                        {"busy": 1} if later else {}
                    )
            elif cycle >= 10 and cycle not in outputs:
                break
            mode = {"backward": backward, "output_layer": output_layer, "sums_valid": 0}
            yield mode | inputs[cycle], QUIET | outputs[cycle]


@cocotb.test()
async def matches_the_golden_model(dut):
    await follow(dut, phases, "sums stored", cycles=1500, life=25)


def test_neurons(bench):
    bench("gg_mlp_neurons")
