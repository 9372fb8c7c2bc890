"""Training a multilayer perceptron by SGD in fixed point, on one board or several.

`Functions` chooses the hidden units, the outputs and the loss, which is averaged over the batch.
A layer's weights are a matrix with a row for each unit, whose last column is the bias. Each weight
has a velocity in its own format: what it lost in the last step, of which momentum keeps a share.

Each sample's products are rounded, and nothing else is until the boards' sums have been added.
Integer sums do not depend on their order, so any split of a batch gives the same weights.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from math import frexp

import numpy as np

from . import activation
from .fixed_point import round_shift, saturate
from .graph import Format, Wide

ACTIVATION = Format(16, 13)
WEIGHT = Format(29, 24)  # the master copy
FRACTION_BITS, WEIGHT_FRACTION_BITS, GRADIENT_FRACTION_BITS = 13, 24, 18
ONE = 1 << FRACTION_BITS
RELU_CEILING = 4.0  # where every activation saturates
ERROR_BITS, DELTA_BITS, GRADIENT_BITS = 18, 14, 29
LARGEST_BATCH = 2047  # one sample's gradient is at most 2**20, and sums have 32 bits
LOWEST_RATE, HIGHEST_RATE = 1e-6, 100.0
HIGHEST_MOMENTUM, MOMENTUM_BITS = 0.999, 16
LOGIT_BITS, SOFTMAX_OUTPUTS = 19, 512
_EXPONENTIAL_FRACTION_BITS = 15

Weights = Sequence[Wide]


class Head(IntEnum):
    """The output layer's function, with its loss. The numbers are those of the commands."""

    SIGMOID_SQUARED_ERROR = 0
    SIGMOID = 1  # binary cross-entropy
    SOFTMAX = 2  # cross-entropy
    LINEAR = 3  # a delta saturates at 1, which makes half the squared error Huber's loss


@dataclass(frozen=True)
class Functions:
    """Hidden units are tanh, or ReLUs that saturate at `RELU_CEILING`."""

    relu: bool = False
    head: Head = Head.SIGMOID_SQUARED_ERROR


TANH_AND_SIGMOID = Functions()


@dataclass(frozen=True)
class Rate:
    """A weight loses `round(gradient sum * multiplier / 2**shift)`, and the share
    `momentum / 2**16` of its velocity."""

    multiplier: int
    shift: int
    momentum: int = 0

    @classmethod
    def of(cls, learning_rate: float, batch: int, momentum: float = 0.0) -> Rate:
        """The rate for a learning rate and a batch size."""
        scale = learning_rate / batch * 2 ** (WEIGHT_FRACTION_BITS - GRADIENT_FRACTION_BITS)
        fraction, exponent = frexp(scale)
        multiplier = min(round(fraction * 2**16), 2**16 - 1)
        return cls(multiplier, 16 - exponent, round(momentum * 2**MOMENTUM_BITS))


@dataclass(frozen=True)
class StepResult:
    """The weights and velocities after a step, and the outputs of its samples before it."""

    weights: list[Wide]
    velocities: list[Wide]
    outputs: Wide


def step(
    weights: Weights,
    inputs: Wide,
    targets: Wide,
    rate: Rate,
    boards: int = 1,
    functions: Functions = TANH_AND_SIGMOID,
    velocities: Weights | None = None,
) -> StepResult:
    """One step on a global batch, each board taking its share. Velocities start at zero."""
    parts = [
        gradients(weights, inputs[own], targets[own], functions)
        for own in shares(len(inputs), boards)
    ]
    sums = [all_reduce(layer) for layer in zip(*(part[0] for part in parts), strict=True)]
    outputs = np.concatenate([part[1] for part in parts])
    return StepResult(*update(weights, sums, rate, velocities), outputs)


def shares(batch: int, boards: int) -> list[slice]:
    """Each board's samples. The first boards take one more if the batch does not divide."""
    each, extra = divmod(batch, boards)
    starts = [board * each + min(board, extra) for board in range(boards + 1)]
    return [slice(starts[board], starts[board + 1]) for board in range(boards)]


def forward(weights: Weights, inputs: Wide, functions: Functions = TANH_AND_SIGMOID) -> list[Wide]:
    """The inputs, then each layer's activations, with a row for each sample."""
    hidden = _relu if functions.relu else _tanh
    output = {Head.SOFTMAX: softmax, Head.LINEAR: _linear}.get(functions.head, _sigmoid)
    values = [inputs]
    for number, layer in enumerate(weights, 1):
        sums = _exact_product(_with_bias(values[-1]), _working(layer).T)
        values.append(output(sums) if number == len(weights) else hidden(sums))
    return values


def softmax(sums: Wide) -> Wide:
    """Each row's probabilities. An exponential is the product of one table entry for each byte of
    the logit's distance below the largest."""
    bits = _EXPONENTIAL_FRACTION_BITS
    logits = _argument(sums, LOGIT_BITS)
    distance = np.minimum(logits.max(axis=1, keepdims=True) - logits, 2**16 - 1)
    coarse, fine = exponential_tables()
    exponentials = round_shift(coarse[distance >> 8] * fine[distance & 255], bits)
    reciprocal = (1 << 2 * bits) // exponentials.sum(axis=1, keepdims=True)
    return round_shift(exponentials * reciprocal, 2 * bits - FRACTION_BITS)


def exponential_tables() -> Wide:
    """exp(-x) with 15 fraction bits, in 256 steps of 1/16 and in 256 steps of 1/4096."""
    exact = np.exp(-np.arange(256) / np.array([[16], [4096]]))
    tables: Wide = np.floor(exact * 2**_EXPONENTIAL_FRACTION_BITS + 0.5).astype(np.int64)
    return tables


def gradients(
    weights: Weights, inputs: Wide, targets: Wide, functions: Functions = TANH_AND_SIGMOID
) -> tuple[list[Wide], Wide]:
    """One board's gradient sums for each layer, and its samples' outputs."""
    *values, outputs = forward(weights, inputs, functions)
    delta = output_delta(outputs, targets, functions.head)
    sums: list[Wide] = []
    for index in reversed(range(len(weights))):
        sums.insert(0, _sum_of_rounded_products(delta, _with_bias(values[index])))
        if index:
            error = round_shift(
                _exact_product(delta, _working(weights[index])[:, :-1]), FRACTION_BITS
            )
            delta = hidden_delta(saturate(error, ERROR_BITS), values[index], functions.relu)
    return sums, outputs


def output_delta(outputs: Wide, targets: Wide, head: Head) -> Wide:
    """The loss's derivative by each sum. With cross-entropy the output's slope cancels."""
    if head == Head.SIGMOID_SQUARED_ERROR:
        return _delta(outputs - targets, outputs, outputs)
    return saturate(outputs - targets, DELTA_BITS)


def hidden_delta(error: Wide, values: Wide, relu: bool) -> Wide:
    """The error that came back to each unit, times the unit's slope."""
    if relu:
        return saturate(error * ((values != 0) & (values != ACTIVATION.highest)), DELTA_BITS)
    return _delta(error, ONE, values)


def all_reduce(sums: Sequence[Wide]) -> Wide:
    """The sum over the boards, saturated once."""
    return saturate(np.sum(sums, axis=0, dtype=np.int64), GRADIENT_BITS)


def update(
    weights: Weights, sums: Sequence[Wide], rate: Rate, velocities: Weights | None = None
) -> tuple[list[Wide], list[Wide]]:
    """The weights and the velocities after one step, given each layer's gradient sums."""
    changes = [round_shift(total * rate.multiplier, rate.shift) for total in sums]
    for change, velocity in zip(changes, velocities or (), strict=False):
        change += round_shift(velocity * rate.momentum, MOMENTUM_BITS)
    stepped = [layer - change for layer, change in zip(weights, changes, strict=True)]
    return (
        [saturate(layer, WEIGHT.bits) for layer in stepped],
        [saturate(change, WEIGHT.bits) for change in changes],
    )


def to_q13(weights: Wide) -> Wide:
    """Master weights as the parameters that processors exchange."""
    return round_shift(weights, WEIGHT_FRACTION_BITS - FRACTION_BITS)


def average(parameters: Sequence[Wide]) -> Wide:
    """The mean of the boards' Q13 parameters, as master weights, with ties going up."""
    total: Wide = np.sum(parameters, axis=0) << WEIGHT_FRACTION_BITS - FRACTION_BITS
    return saturate((2 * total + len(parameters)) // (2 * len(parameters)), WEIGHT.bits)


def _argument(sums: Wide, bits: int) -> Wide:
    return saturate(round_shift(sums, 2 * FRACTION_BITS - activation.INPUT_FRACTION_BITS), bits)


def _tanh(sums: Wide) -> Wide:
    return _from_table(activation.tanh(_argument(sums, 16)))


def _sigmoid(sums: Wide) -> Wide:
    return _from_table(activation.sigmoid(_argument(sums, 16)))


def _from_table(values: Wide) -> Wide:
    return round_shift(values, activation.OUTPUT_FRACTION_BITS - FRACTION_BITS)


def _linear(sums: Wide) -> Wide:
    return saturate(round_shift(sums, FRACTION_BITS), ACTIVATION.bits)


def _relu(sums: Wide) -> Wide:
    return _linear(np.maximum(sums, 0))


def _delta(error: Wide, peak: Wide | int, value: Wide) -> Wide:
    """The slope of tanh is `1 - value**2`, and that of the sigmoid `value - value**2`."""
    slope = peak - round_shift(value * value, FRACTION_BITS)
    return saturate(round_shift(error * slope, FRACTION_BITS), DELTA_BITS)


def _sum_of_rounded_products(delta: Wide, values: Wide) -> Wide:
    shift = 2 * FRACTION_BITS - GRADIENT_FRACTION_BITS
    narrow = values.astype(np.int32)
    sums = np.empty((delta.shape[1], values.shape[1]), np.int64)
    for unit, column in enumerate(delta.T.astype(np.int32)):
        sums[unit] = ((column[:, None] * narrow + (1 << shift - 1)) >> shift).sum(axis=0)
    return sums


def _working(layer: Wide) -> Wide:
    """The top 18 bits of each master weight."""
    return layer >> (WEIGHT_FRACTION_BITS - FRACTION_BITS)


def _with_bias(values: Wide) -> Wide:
    return np.concatenate([values, np.full((len(values), 1), ONE)], axis=1)


def _exact_product(left: Wide, right: Wide) -> Wide:
    """In floating point for speed: no sum reaches 2**53."""
    return (left.astype(np.float64) @ right.astype(np.float64)).astype(np.int64)
