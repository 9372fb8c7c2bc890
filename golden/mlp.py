"""Training a multilayer perceptron by SGD in fixed point, on one board or several.

Hidden units are tanh, outputs are sigmoid, and the loss is half the squared error, averaged over
the batch. A layer's weights are a matrix with a row for each unit, whose last column is the bias.

Each sample's products are rounded, and nothing else is until the boards' sums have been added.
Integer sums do not depend on their order, so any split of a batch gives the same weights.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import frexp

import numpy as np

from . import activation
from .fixed_point import round_shift, saturate
from .graph import Format, Wide

ACTIVATION = Format(16, 13)
WEIGHT = Format(29, 24)  # the master copy
FRACTION_BITS, WEIGHT_FRACTION_BITS, GRADIENT_FRACTION_BITS = 13, 24, 18
ONE = 1 << FRACTION_BITS
ERROR_BITS, DELTA_BITS, GRADIENT_BITS = 18, 14, 29
LARGEST_BATCH = 2047  # one sample's gradient is at most 2**20, and sums have 32 bits
LOWEST_RATE, HIGHEST_RATE = 1e-6, 100.0

Weights = Sequence[Wide]


@dataclass(frozen=True)
class Rate:
    """A weight loses `round(gradient sum * multiplier / 2**shift)`."""

    multiplier: int
    shift: int

    @classmethod
    def of(cls, learning_rate: float, batch: int) -> Rate:
        """The rate for a learning rate and a batch size."""
        scale = learning_rate / batch * 2 ** (WEIGHT_FRACTION_BITS - GRADIENT_FRACTION_BITS)
        fraction, exponent = frexp(scale)
        return cls(min(round(fraction * 2**16), 2**16 - 1), 16 - exponent)


@dataclass(frozen=True)
class StepResult:
    """The weights after a step, and the outputs of its samples before it."""

    weights: list[Wide]
    outputs: Wide


def step(weights: Weights, inputs: Wide, targets: Wide, rate: Rate, boards: int = 1) -> StepResult:
    """One step on a global batch, each board taking its share."""
    parts = [gradients(weights, inputs[own], targets[own]) for own in shares(len(inputs), boards)]
    sums = [all_reduce(layer) for layer in zip(*(part[0] for part in parts), strict=True)]
    return StepResult(update(weights, sums, rate), np.concatenate([part[1] for part in parts]))


def shares(batch: int, boards: int) -> list[slice]:
    """Each board's samples. The first boards take one more if the batch does not divide."""
    each, extra = divmod(batch, boards)
    starts = [board * each + min(board, extra) for board in range(boards + 1)]
    return [slice(starts[board], starts[board + 1]) for board in range(boards)]


def forward(weights: Weights, inputs: Wide) -> list[Wide]:
    """The inputs, then each layer's activations, with a row for each sample."""
    values = [inputs]
    for index, layer in enumerate(weights):
        sums = _exact_product(_with_bias(values[-1]), _working(layer).T)
        argument = saturate(
            round_shift(sums, 2 * FRACTION_BITS - activation.INPUT_FRACTION_BITS), 16
        )
        function = activation.sigmoid if index == len(weights) - 1 else activation.tanh
        values.append(
            round_shift(function(argument), activation.OUTPUT_FRACTION_BITS - FRACTION_BITS)
        )
    return values


def gradients(weights: Weights, inputs: Wide, targets: Wide) -> tuple[list[Wide], Wide]:
    """One board's gradient sums for each layer, and its samples' outputs."""
    *values, outputs = forward(weights, inputs)
    delta = _delta(outputs - targets, outputs, outputs)
    sums: list[Wide] = []
    for index in reversed(range(len(weights))):
        sums.insert(0, _sum_of_rounded_products(delta, _with_bias(values[index])))
        if index:
            error = round_shift(
                _exact_product(delta, _working(weights[index])[:, :-1]), FRACTION_BITS
            )
            delta = _delta(saturate(error, ERROR_BITS), ONE, values[index])
    return sums, outputs


def all_reduce(sums: Sequence[Wide]) -> Wide:
    """The sum over the boards, saturated once."""
    return saturate(np.sum(sums, axis=0, dtype=np.int64), GRADIENT_BITS)


def update(weights: Weights, sums: Sequence[Wide], rate: Rate) -> list[Wide]:
    """The weights after one step, given each layer's gradient sums."""
    return [
        saturate(layer - round_shift(total * rate.multiplier, rate.shift), WEIGHT.bits)
        for layer, total in zip(weights, sums, strict=True)
    ]


def to_q13(weights: Wide) -> Wide:
    """Master weights as the parameters that processors exchange."""
    return round_shift(weights, WEIGHT_FRACTION_BITS - FRACTION_BITS)


def average(parameters: Sequence[Wide]) -> Wide:
    """The mean of the boards' Q13 parameters, as master weights, with ties going up."""
    total: Wide = np.sum(parameters, axis=0) << WEIGHT_FRACTION_BITS - FRACTION_BITS
    return saturate((2 * total + len(parameters)) // (2 * len(parameters)), WEIGHT.bits)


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
