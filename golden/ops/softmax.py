"""Softmax, log-softmax and argmax, each over the channels.

In int8, at the output scale that TFLite fixes, the results are TFLite Micro's. At any other scale
and in other formats they are the nearest code.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..fixed_point import double_rescale, high_multiply, quantize, requantize, shift_away
from ..graph import INT8, INT32, Integers, Layer, Tensor, Wide
from ..schema import stored
from ..transcendental import ONE, bit_length, exp_of_negative, logarithm, one_over_one_plus

# TFLite's int8 log-softmax has a fixed scale and so ends at -16, which a trained classifier
# passes. A coarser step than `WIDE_LOG_STEP` marks one that has its scores' own step instead.
LOG_SCALE, WIDE_LOG_STEP = (1 / 16, 127), 1 / 15
SCALE_TOLERANCE = 1e-3  # how far the runtimes let an output's scale be from the fixed one


def _has_scale(tensor: Tensor, scale: float, zero_point: int) -> bool:
    return tensor.zero_point == zero_point and abs(tensor.scale / scale - 1) <= SCALE_TOLERANCE


class _Exponentials:
    """Each code's distance below its row's largest, and what int8 softmax makes of it."""

    def __init__(self, codes: Integers, scale: float) -> None:
        rescale = double_rescale(min(scale * 2**26, ONE))
        self.step = int(rescale.multiplier[0]) * 2.0 ** int(rescale.shift[0] - 31)
        self.radius = int(31 * 2.0 ** (26 - int(rescale.shift[0])))
        self.below = codes.max(axis=-1, keepdims=True).astype(np.int64) - codes
        every = np.arange(256)
        arguments = requantize(-np.minimum(every, self.radius), rescale)  # Q5.26
        self.arguments = arguments[self.below]
        self.values = np.where(every > self.radius, 0, exp_of_negative(arguments, 5))[self.below]
        self.sum = shift_away(self.values, 12).sum(axis=-1, keepdims=True)  # Q12.19


def _float_log_softmax(codes: Integers, scale: float) -> NDArray[np.float64]:
    values = (codes - codes.max(axis=-1, keepdims=True).astype(np.float64)) * scale
    return values - np.log(np.exp(values).sum(axis=-1, keepdims=True))  # type: ignore[no-any-return]


@stored("softmax", "beta")
@dataclass(frozen=True, eq=False, kw_only=True)
class Softmax(Layer):
    """`exp(beta * x)`, divided by its sum over the channels."""

    beta: float = 1.0

    @property
    def is_tflite_int8(self) -> bool:
        """Whether it has the formats and the output scale of TFLite's int8 operator."""
        int8 = self.source.format == self.output.format == INT8
        return int8 and _has_scale(self.output, 1 / 256, -128)

    def compute(self, *inputs: Integers) -> Integers:
        (codes,), output, scale = inputs, self.output, self.beta * self.source.scale
        if not self.is_tflite_int8:
            shares = np.exp(_float_log_softmax(codes, scale))
            return quantize(shares, output.scale, output.zero_point, output.format)
        exponentials = _Exponentials(codes, scale)
        bits = bit_length(exponentials.sum)
        reciprocal = one_over_one_plus(((exponentials.sum << 32) >> bits) - (1 << 31))
        share: Wide = shift_away(high_multiply(exponentials.values, reciprocal), bits + 3)
        return np.clip(share - 128, -128, 127)

    def check(self) -> None:
        self.require(self.output.shape == self.source.shape, "keep its input's shape")


@stored("log_softmax")
@dataclass(frozen=True, eq=False, kw_only=True)
class LogSoftmax(Layer):
    """The logarithm of the softmax."""

    @property
    def is_tflite_int8(self) -> bool:
        """Whether it has the formats and the output scale of TFLite's int8 operator."""
        step, zero_point = LOG_SCALE
        if self.output.scale > WIDE_LOG_STEP:
            step = self.source.scale
        int8 = self.source.format == self.output.format == INT8
        return int8 and _has_scale(self.output, step, zero_point)

    def compute(self, *inputs: Integers) -> Integers:
        (codes,), output = inputs, self.output
        if not self.is_tflite_int8:
            logarithms = _float_log_softmax(codes, self.source.scale)
            return quantize(logarithms, output.scale, output.zero_point, output.format)
        exponentials = _Exponentials(codes, self.source.scale)
        log_sum = logarithm(np.minimum(exponentials.sum, ONE))
        representable = -requantize(log_sum - (1 << 31), double_rescale(1 / exponentials.step))
        result = np.clip(shift_away(exponentials.arguments - log_sum, 22) + 127, -128, 127)
        counted = exponentials.below < np.minimum(exponentials.radius + 1, representable)
        result = np.where(counted, result, -128)
        if output.scale <= WIDE_LOG_STEP:
            return result
        step, zero_point = LOG_SCALE
        best = result.max(axis=-1, keepdims=True) - zero_point
        best = requantize(best, double_rescale(step / output.scale), output.zero_point)
        widened: Wide = np.maximum(best - exponentials.below, -128)
        return widened

    def check(self) -> None:
        self.require(self.output.shape == self.source.shape, "keep its input's shape")


@stored("arg_max")
@dataclass(frozen=True, eq=False, kw_only=True)
class ArgMax(Layer):
    """The first channel that holds the largest code."""

    def compute(self, *inputs: Integers) -> Integers:
        channels: Integers = inputs[0].argmax(axis=-1, keepdims=True)
        return channels

    def check(self) -> None:
        self.require(self.output.shape == (*self.source.shape[:2], 1), "give one channel")
        self.require(self.output.format == INT32, "give int32")
