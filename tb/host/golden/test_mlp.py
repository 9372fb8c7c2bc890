"""The golden model of training against autograd in float64, and against itself on N boards."""

import numpy as np
import pytest
import torch

from goldgate.apps.train.float_network import FloatNetwork
from goldgate.engines.mlp.engine import ENGINE
from goldgate.engines.registers.mlp_commands import HeadKind
from goldgate.golden import mlp
from tb.bench import rng
from tb.mlp.cases import (
    CONFIG,
    EVERY_FUNCTION,
    assert_equal,
    golden_steps,
    random_batch,
    random_weights,
)


@pytest.mark.parametrize("sizes", [(2, 3, 1), (64, 32, 10), (5, 9, 8, 7, 3), (6, 2)], ids=str)
def test_a_step_is_within_two_last_bits_of_autograd(sizes):
    program = ENGINE.compile(sizes, CONFIG)
    weights, batch = random_weights(rng(), program, 0.4), random_batch(rng(), program, 50)
    stepped = mlp.step(weights, batch.inputs, batch.targets, mlp.Rate.of(2.0, 50))
    network = FloatNetwork([layer / 2**24 for layer in weights])
    assert np.abs(network.predict(batch.inputs / mlp.ONE) - stepped.outputs / mlp.ONE).max() < 1e-3
    network.step(batch.inputs / mlp.ONE, batch.targets / mlp.ONE, 2.0)
    for before, ours, theirs in zip(weights, stepped.weights, network.weights, strict=True):
        bound = 2.0 * 2 / mlp.ONE  # the rate times two last bits of a delta
        assert np.abs(ours / 2**24 - theirs).max() < bound
        assert np.abs(before / 2**24 - theirs).max() > 8 * bound


@pytest.mark.parametrize("functions", EVERY_FUNCTION, ids=str)
def test_each_function_steps_within_a_hundredth_of_autograd(functions):
    """Inputs of up to 4 saturate some ReLUs. A sum next to a ReLU's corner may fall either way."""
    program, generator = ENGINE.compile((30, 12, 10), CONFIG, functions), np.random.default_rng(0)
    weights = random_weights(generator, program, 0.2)
    weights[0] *= 2
    weights[1] //= 2
    batch = random_batch(generator, program, 50, 1.0, 4)
    [stepped] = golden_steps(weights, [batch], program)
    hidden = mlp.forward(weights, batch.inputs, functions)[1]
    assert (hidden.max() == mlp.ACTIVATION.highest) == functions.relu
    network = FloatNetwork([layer / 2**24 for layer in weights], functions)
    assert np.abs(network.predict(batch.inputs / mlp.ONE) - stepped.outputs / mlp.ONE).max() < 5e-3
    network.step(batch.inputs / mlp.ONE, batch.targets / mlp.ONE, 1.0)
    for before, ours, theirs in zip(weights, stepped.weights, network.weights, strict=True):
        assert np.abs(ours / 2**24 - theirs).max() < 0.01 * np.abs(before / 2**24 - theirs).max()


def test_momentum_is_that_of_pytorch():
    gradients, rate = rng().integers(-(2**18), 2**18, (30, 5)), mlp.Rate.of(0.05, 1, 0.9)
    theirs = torch.zeros(5, dtype=torch.float64)
    optimizer, weights, velocities = torch.optim.SGD([theirs], 0.05, 0.9), [np.zeros(5, int)], None
    for gradient in gradients:
        theirs.grad = torch.tensor(gradient / 2**18)
        optimizer.step()
        weights, velocities = mlp.update(weights, [gradient], rate, velocities)
    assert np.abs(weights[0] / 2**24 - theirs.numpy()).max() < 3e-4 < theirs.abs().max() / 100


@pytest.mark.parametrize("classes", [2, 10, mlp.SOFTMAX_OUTPUTS])
@pytest.mark.parametrize("spread", [0.1, 3, 60])
def test_the_softmax_is_close_at_any_scale(classes, spread):
    logits = np.round(rng().uniform(-spread, spread, (200, classes)) * 4096) / 4096
    found = mlp.softmax((logits * 2**26).astype(np.int64))
    assert np.abs(found - torch.tensor(logits).softmax(1).numpy() * mlp.ONE).max() < 4


def test_the_heads_have_the_numbers_of_the_commands():
    assert {head.name: head for head in mlp.Head} == {head.name: head for head in HeadKind}


@pytest.mark.parametrize("samples", [1, 5, 256, 301])
def test_any_number_of_boards_gives_the_weights_of_one(samples):
    program = ENGINE.compile((64, 32, 10), CONFIG)
    weights, batch = random_weights(rng(), program), random_batch(rng(), program, samples)
    arguments = (weights, batch.inputs, batch.targets, mlp.Rate.of(4.0, samples))
    alone = mlp.step(*arguments)
    for boards in range(2, 9):
        assert_equal(mlp.step(*arguments, boards).weights, alone.weights, f"{boards} boards")


def test_the_largest_batch_cannot_wrap_a_sum():
    largest = 2 ** (mlp.DELTA_BITS - 1) * 2 ** (mlp.ACTIVATION.bits - 1) >> 8
    assert mlp.LARGEST_BATCH * largest < 2**31 <= (mlp.LARGEST_BATCH + 1) * largest


@pytest.mark.parametrize("learning_rate", [mlp.LOWEST_RATE, 0.001, 1 - 1e-9, mlp.HIGHEST_RATE])
@pytest.mark.parametrize("batch", [1, 3, mlp.LARGEST_BATCH])
def test_every_allowed_rate_has_16_bits_and_a_legal_shift(learning_rate, batch):
    rate = mlp.Rate.of(learning_rate, batch)
    assert 2**15 <= rate.multiplier < 2**16 and 1 <= rate.shift <= 46
    assert rate.multiplier / 2**rate.shift == pytest.approx(64 * learning_rate / batch, rel=2**-15)


def test_averaging_rounds_to_q13_and_ties_go_up():
    assert mlp.to_q13(np.array([1023, 1024, -1024, -1025])).tolist() == [0, 1, 0, -1]
    assert mlp.average([np.array([1, -1]), np.array([0, 0])]).tolist() == [1024, -1024]
    assert mlp.average([np.array([1, -1]), *np.zeros((2, 2), int)]).tolist() == [683, -683]
