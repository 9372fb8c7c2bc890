"""Seeded networks and batches, and the check of a ring's training against the golden model."""

import numpy as np
import pytest

from goldgate.engines.mlp.driver import Batch
from goldgate.engines.mlp.engine import ENGINE, golden_step
from goldgate.golden import mlp
from tb.bench import SIM

CONFIG = ENGINE.configure()
NODE = ENGINE.design(CONFIG)
LONG_ON_ICARUS = pytest.mark.nightly if SIM == "icarus" else lambda test: test
XOR_INPUTS = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]]) * mlp.ONE
XOR_TARGETS = np.array([[0], [1], [1], [0]]) * mlp.ONE
EVERY_FUNCTION = [mlp.Functions(relu, head) for head in mlp.Head for relu in (False, True)]


def random_weights(rng, program, scale=1.0):
    limit = min(int(scale * 2**24), 2**28)
    return [rng.integers(-limit, limit, shape) for shape in program.shapes]


def batch_of(inputs, targets, learning_rate, momentum=0.0):
    rate = mlp.Rate.of(learning_rate, len(inputs), momentum)
    return Batch(inputs, targets, rate.multiplier, rate.shift, rate.momentum)


def random_batch(rng, program, samples, learning_rate=2.0, scale=1.0, momentum=0.0):
    limit = int(scale * mlp.ONE)
    inputs = rng.integers(-limit, limit, (samples, program.sizes[0]))
    targets = rng.integers(0, 2, (samples, program.sizes[-1])) * mlp.ONE
    if program.head == mlp.Head.SOFTMAX:
        classes = program.sizes[-1]
        targets = np.eye(classes, dtype=int)[rng.integers(classes, size=samples)] * mlp.ONE
    return batch_of(inputs, targets, learning_rate, momentum)


def golden_steps(weights, batches, program=None):
    """On one board: any number of boards must give the same. The default is tanh and sigmoid."""
    steps, velocities, program = [], None, program or ENGINE.compile((1, 1), CONFIG)
    for batch in batches:
        steps.append(golden_step(program, weights, velocities, batch))
        weights, velocities = steps[-1].weights, steps[-1].velocities
    return steps


def assert_equal(found, expected, what):
    for layer, (ours, theirs) in enumerate(zip(found, expected, strict=True)):
        np.testing.assert_array_equal(ours, theirs, f"{what}, layer {layer}")


def assert_trained(trained, weights, batches, program=None):
    """Every output, and all the weights that were read. Gives the last weights."""
    steps = golden_steps(weights, batches, program)
    assert_equal(trained.outputs, [step.outputs for step in steps], "outputs")
    for board, snapshots in enumerate(trained.weights):
        assert snapshots
        for found, step in zip(snapshots, steps[-len(snapshots) :], strict=True):
            assert_equal(found, step.weights, f"board {board}")
        if batches[-1].momentum:
            assert_equal(trained.velocities[board], steps[-1].velocities, f"{board}'s velocities")
    return steps[-1].weights


def train_and_check(ring, weights, batches):
    ring.load(weights)
    return assert_trained(ring.train(batches, every_step=True), weights, batches, ring.program)
