"""Every cycle of the last sample lands in one counter of its layer."""

import random

import numpy as np

from tb.bench import count, rng
from tb.player import Timeline
from tb.ports import bounded_test

LAYERS = 8
READ_LATENCY = 2


@bounded_test
async def counts_each_layer_of_the_last_sample(dut):
    generator, cycle = rng(), 0
    runs = Timeline(quiet=["rst", "mark", "sample_done"], noisy=["activity", "layer"])
    for _ in range(count(20, icarus=5)):
        runs.give(cycle + 1, mark=1)  # of a run that was cut short
        runs.give(cycle := cycle + random.randint(1, 4), rst=1)
        layers = random.randint(1, LAYERS)
        for _ in range(random.randint(1, 3)):
            activities = [
                generator.integers(0, 4, random.choice([1, 2, 30])) for _ in range(layers)
            ]
            for index, layer in enumerate(activities, 1):
                for activity in layer:
                    runs.give(cycle := cycle + 1, activity=activity)
                runs.give(cycle, mark=index < layers, sample_done=index == layers)
        cycle += 1  # in which the last layer is written
        for index in generator.permutation(layers):
            runs.give(cycle := cycle + 1, layer=index)
            counters = np.bincount(activities[index], minlength=4)
            runs.expect(cycle + READ_LATENCY, "counters", counters, 32)
    await runs.play(dut)


def test_profiler(bench):
    bench("gg_array_profiler", {"LAYERS": LAYERS})
