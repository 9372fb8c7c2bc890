"""A job of about so many cycles for each engine. Each takes a bus, and gives its own check."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from goldgate.engines.bus import Bus
from goldgate.engines.mlp.driver import Ring
from goldgate.engines.mlp.engine import ENGINE as MLP
from goldgate.golden.graph import Integers
from goldgate.runs.job import Job
from goldgate.sim.scoreboard import assert_matches
from tb.mlp import cases

_STEP_CYCLES = 5000


def infer(job: Job, codes: Sequence[Integers], cycles: int, bus: Bus) -> Callable[[], None]:
    estimate = job.estimate()
    count = max(cycles // (estimate.interval or estimate.latency), 1)
    codes = [values[np.arange(count) % len(values)] for values in codes]
    batch = job.engine.driver(bus, job.program).run(codes)
    return partial(assert_matches, job.graph, codes, batch.outputs)


def train(cycles: int, bus: Bus) -> Callable[[], None]:
    program, rng = MLP.compile((64, 32, 10), cases.CONFIG), np.random.default_rng(0)
    weights = cases.random_weights(rng, program, 0.2)
    batches = [cases.random_batch(rng, program, 64) for _ in range(cycles // _STEP_CYCLES)]
    trained = Ring([bus], program).train(batches, weights=weights)
    return partial(cases.assert_trained, trained, weights, batches)
