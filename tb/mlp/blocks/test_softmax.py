"""The softmax against the golden model, with pairs of samples that come at any pace."""

import random

import cocotb
import numpy as np

from goldgate.golden import mlp
from goldgate.verify import pack
from tb.ports import begin, bounded_test, cut_short, tick

HALF = 1 << mlp.FRACTION_BITS  # of a logit's last bit, which the array has added
LATENCY = 33


def random_sums(samples, lanes):
    """From logits that nearly tie to ones that saturate, around any level."""
    bits = random.choices([22, 27, 29, 30, 33, 44], k=samples)
    return np.array([[random.randrange(-(2**n), 2**n) for _ in range(lanes)] for n in bits])


async def normalize(dut, sums, outputs, pauses):
    """Checks every vector, and gives the cycle in which the first one left."""
    padded = np.zeros_like(sums)
    padded[:, :outputs] = mlp.softmax(sums[:, :outputs] - HALF)
    order = [
        (sample, slice(lane, lane + 8))
        for first in range(0, len(sums), 2)
        for lane in range(0, outputs, 8)
        for sample in range(len(sums))[first : first + 2]
    ]
    due = [(sample % 2, pack(padded[sample, lanes], 16)) for sample, lanes in order]
    inputs = []
    for sample, lanes in order:
        inputs += [{"s_valid": 0}] * random.choice(pauses)
        inputs.append(
            {"s_valid": 1, "s_second": sample % 2, "s_sums": pack(sums[sample, lanes], 46)}
        )
    await tick(dut, start=1, outputs=outputs, s_valid=0)
    found, cycles, inside = [], [], 0
    for cycle, given in enumerate(inputs + [{"s_valid": 0}] * (LATENCY + outputs // 2 + 4)):
        await tick(dut, start=0, **given)
        assert dut.busy.value == (inside > 0)
        inside += given["s_valid"] - int(dut.m_valid.value)
        if dut.m_valid.value:
            found.append((int(dut.m_second.value), int(dut.m_values.value)))
            cycles.append(cycle)
    assert found == due
    return cycles[0]


@bounded_test
@cocotb.parametrize(outputs=[1, 3, 8, 9, 10, 23, mlp.SOFTMAX_OUTPUTS])
async def matches_the_golden_model(dut, outputs):
    await begin(dut, watch=False, start=0, s_valid=0)
    for samples, pauses in [(5, [0]), (4, [0, 0, 1, 3])] + [(21, [0])] * (outputs < 100):
        await normalize(dut, random_sums(samples, outputs + -outputs % 8), outputs, pauses)


@bounded_test
async def has_every_entry_of_both_tables_and_its_latency(dut):
    await begin(dut, watch=False, start=0, s_valid=0)
    distances = np.append(np.arange(256) * 257, np.arange(256)).reshape(-1, 4)
    sums = np.pad(-distances << 14, ((0, 0), (0, 4))) + HALF
    assert await normalize(dut, sums, 5, [0]) == LATENCY
    await normalize(dut, np.zeros((1, mlp.SOFTMAX_OUTPUTS), int), mlp.SOFTMAX_OUTPUTS, [0])


@bounded_test
async def one_cycle_of_reset_empties_every_stage(dut):
    await begin(dut, watch=False, start=0, s_valid=0)
    for cycles in range(2, LATENCY + 3):
        work = normalize(dut, random_sums(4, 8), 8, [0])
        await cut_short(dut, work, cycles, {"s_valid": 0}, "busy m_valid", LATENCY)
        await normalize(dut, random_sums(2, 8), 8, [0])


def test_softmax(bench):
    bench("gg_mlp_softmax")
