"""The 8 x 8 multipliers in each mode, to the cycle, with noise in every lane that holds no data."""

import random
from collections import defaultdict

import cocotb
import numpy as np

from goldgate.golden import mlp
from goldgate.verify import pack
from tb.mlp.blocks.package import BACKWARD, FORWARD, GRADIENT
from tb.player import chance, follow, signed, struct

QUIET = {"sums_valid": 0, "gradients_valid": 0, "busy": 0}


def term(mode, last):
    """One issue's inputs, and what it adds to the sums."""
    tile, activations, deltas = signed(28, 8, 8), signed(15, 8), signed(13, 8)
    lanes = random.randrange(9)
    bias = lanes < 8 and mode != BACKWARD and chance(0.5)
    inputs = {
        "tile": pack(tile, 32),
        "activations": pack(activations, 16),
        "deltas": pack(deltas, 16),
    }
    inputs["issue"] = struct((1, 1), (last, 1), (lanes, 4), (bias, 1)).value
    values = np.append((deltas if mode == BACKWARD else activations)[:lanes], bias * mlp.ONE)
    values = np.append(values, [0] * 8)[:8]
    if mode == GRADIENT:
        return inputs, np.outer(deltas, values) + 128 >> 8
    return inputs, ((tile if mode == FORWARD else tile.T) >> 11) @ values


def phases():
    while True:
        mode, inputs, outputs, cycle = random.randrange(3), {}, defaultdict(dict), 0
        coarse = chance(0.5)
        for _ in range(3):
            total = 0 if mode == GRADIENT else mlp.ONE // 2 << coarse
            for last in [0] * random.randrange(3) + [1]:
                cycle += random.choice([1, 1, 1, 2, 9])
                inputs[cycle], added = term(mode, last)
                total = total + added
                for later in range(6 + (last and mode != GRADIENT)):
                    outputs[cycle + later]["busy"] = 1
            if mode == GRADIENT:
                outputs[cycle + 4] |= {"gradients_valid": 1, "gradients": pack(total, 32)}
            else:
                outputs[cycle + 6] |= {"sums_valid": 1, "sums": pack(total, 46)}
        for cycle in range(1, max(outputs) + 2):  # the mode changes only while it is not busy
            idle = {"mode": mode, "coarse": coarse, "issue": random.getrandbits(6)}
            yield idle | inputs.get(cycle, {}), QUIET | outputs[cycle]


@cocotb.test()
async def sums_products_and_gradients(dut):
    await follow(dut, phases, "tile activations deltas", cycles=1000, life=20)


def test_mlp_array(bench):
    bench("gg_mlp_array")
