"""Cycle counts of bit-exact runs on the RTL, against their baselines."""

import os
import sys
from collections.abc import Iterator

import numpy as np

from goldgate.diagnose.simulate import simulate
from goldgate.engines.mlp.driver import Ring
from goldgate.engines.mlp.engine import ENGINE
from goldgate.report.progress import Progress
from goldgate.sim.ring import RingSession
from tb.mlp import cases

from . import baseline, plans, report
from .workloads import TARGETS

TOLERANCE = 0.01


def inference() -> Iterator[tuple[str, int]]:
    """Each kind of cycle count, for each generated network."""
    for name in filter(report.is_wanted, TARGETS):
        with Progress() as progress:
            found = simulate(TARGETS[name](), progress, jobs=1).report
        if not found["bit_exact"]:
            sys.exit(f"{name}: {found['verdicts']['rtl']}")
        yield from ((f"{name} {kind}", int(cycles)) for kind, cycles in found["cycles"].items())


def training() -> Iterator[tuple[str, int]]:
    """The slowest of a few training steps on two boards."""
    name, generator = "mlp step on 2 boards", np.random.default_rng(1)
    if report.is_wanted(name):
        program = ENGINE.compile([64, 32, 10], cases.CONFIG)
        weights = cases.random_weights(generator, program)
        batches = [cases.random_batch(generator, program, 32) for _ in range(2)]
        with RingSession(cases.NODE, 2) as session:
            ring = Ring(session.buses, program)
            ring.load(weights)
            trained = ring.train(batches)
        cases.assert_trained(trained, weights, batches)
        yield name, int(trained.timings[:, -1].sum(axis=1).max())


def main() -> int:
    # With coverage, so that the regression's builds serve. These counts are not used.
    os.environ.update(plans.prepare(plans.UNUSED_COUNTS / "cycles"))
    figures = dict([*inference(), *training()])
    return baseline.check("cycles", figures, lambda now, then: now > then * (1 + TOLERANCE))


if __name__ == "__main__":
    sys.exit(main())
