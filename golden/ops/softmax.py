"""Softmax, log-softmax and argmax, each over the channels.

In int8, and for softmax in int16, the results at the output scale that TFLite fixes are TFLite
Micro's. At any other scale and in other formats they are the nearest code.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..fixed_point import (
    Rescale,
    double_rescale,
    high_multiply,
    quantize,
    requantize,
    round_shift,
    shift_away,
)
from ..graph import INT8, INT16, INT32, Integers, Layer, Tensor, Wide
from ..schema import stored
from ..tables import int16_knots, interpolate
from ..transcendental import ONE, bit_length, exp_of_negative, logarithm, one_over_one_plus

# TFLite's int8 log-softmax has a fixed scale and so ends at -16, which a trained classifier
# passes. A coarser step than `WIDE_LOG_STEP` marks one that has its scores' own step instead.
LOG_SCALE, WIDE_LOG_STEP = (1 / 16, 127), 1 / 15
SCALE_TOLERANCE = 1e-3  # how far the runtimes let an output's scale be from the fixed one
INT16_SCALE = 2.0**-15  # of an int16 softmax's output
SUM_DROPPED_BITS = 12  # of each exponential in an int8 softmax's sum
_EXPONENT_STEP = 10 / 65535


def _has_scale(tensor: Tensor, scale: float, zero_point: int) -> bool:
    return tensor.zero_point == zero_point and abs(tensor.scale / scale - 1) <= SCALE_TOLERANCE


class Int8Exponentials:
    """What int8 softmax makes of a code's distance, from 0 to 255, below its row's largest."""

    def __init__(self, scale: float) -> None:
        rescale = double_rescale(min(scale * 2**26, ONE))
        self.step = int(rescale.multiplier[0]) * 2.0 ** int(rescale.shift[0] - 31)
        self.radius = int(31 * 2.0 ** (26 - int(rescale.shift[0])))
        every = np.arange(256)
        self.arguments = requantize(-np.minimum(every, self.radius), rescale)  # Q5.26
        self.by_distance = np.where(every > self.radius, 0, exp_of_negative(self.arguments, 5))

    def sums(self, distances: Wide) -> Wide:
        """Of each row, in Q12.19."""
        terms = shift_away(self.by_distance, SUM_DROPPED_BITS)[distances]
        sums: Wide = terms.sum(axis=-1, keepdims=True)
        return sums


def int16_rescale(scale: float) -> Rescale:
    """From the difference of two int16 codes to steps of the exponential's table."""
    return double_rescale(min(scale / _EXPONENT_STEP, 2.0**16))


@cache
def exponential_knots() -> Integers:
    """The exponential from -10 to 0, in Q0.15."""
    source = _EXPONENT_STEP, INT16.highest
    return int16_knots(lambda x: np.exp(x, dtype=np.float64), source, (2 / 65535, 0))


@cache
def reciprocal_knots() -> Integers:
    """`1 / (1 + x)` from 0 to 1, in Q0.15."""
    one = np.float32(1)
    return int16_knots(lambda x: one / (one + x), (1 / 65535, INT16.lowest), (2 / 65535, 0))


def _distances(codes: Integers) -> Wide:
    distances: Wide = codes.max(axis=-1, keepdims=True).astype(np.int64) - codes
    return distances


def _mantissas(sums: Wide, bits: int) -> tuple[Wide, Wide]:
    """Each sum's leading `bits`, rounded, and its length."""
    lengths = bit_length(sums)
    scaled = sums << np.maximum(bits + 1 - lengths, 0) >> np.maximum(lengths - bits - 1, 0)
    return np.minimum((scaled + 1) >> 1, (1 << bits) - 1), lengths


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

    @property
    def is_integer(self) -> bool:
        """Whether its output is one that TFLite Micro has for such an input, and so hardware."""
        source, output = self.source.format, self.output
        if source == INT8 and output.format in (INT8, INT16):
            return _has_scale(output, 2.0**-output.format.bits, output.format.lowest)
        return (
            source.bits <= 16
            and output.format == INT16
            and output.scale == INT16_SCALE
            and not output.zero_point
        )

    @property
    def input_step(self) -> float:
        return self.beta * self.source.scale

    def compute(self, *inputs: Integers) -> Integers:
        (codes,), output = inputs, self.output
        if not self.is_integer:
            shares = np.exp(_float_log_softmax(codes, self.input_step))
            return quantize(shares, output.scale, output.zero_point, output.format)
        method = self._int8_shares if self.source.format == INT8 else self._int16_shares
        return np.minimum(method(_distances(codes)) + output.zero_point, output.format.highest)

    def _int8_shares(self, distances: Wide) -> Wide:
        exponentials = Int8Exponentials(self.input_step)
        mantissas, lengths = _mantissas(exponentials.sums(distances), 31)
        reciprocals = one_over_one_plus(2 * mantissas - (1 << 31))
        products = high_multiply(exponentials.by_distance[distances], reciprocals)
        return shift_away(products, lengths + 11 - self.output.format.bits)

    def _int16_shares(self, distances: Wide) -> Wide:
        positions = requantize(-distances, int16_rescale(self.input_step), 0xFFFF, (0, 0xFFFF))
        exponentials = interpolate(exponential_knots(), positions)
        mantissas, lengths = _mantissas(exponentials.sum(axis=-1, keepdims=True), 17)
        reciprocals = interpolate(reciprocal_knots(), mantissas - (1 << 16))
        return round_shift(exponentials * reciprocals, lengths - 1)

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
        exponentials, distances = Int8Exponentials(self.source.scale), _distances(codes)
        log_sum = logarithm(np.minimum(exponentials.sums(distances), ONE))
        representable = -requantize(log_sum - (1 << 31), double_rescale(1 / exponentials.step))
        result = np.clip(
            shift_away(exponentials.arguments[distances] - log_sum, 22) + 127, -128, 127
        )
        counted = distances < np.minimum(exponentials.radius + 1, representable)
        result = np.where(counted, result, -128)
        if output.scale <= WIDE_LOG_STEP:
            return result
        step, zero_point = LOG_SCALE
        best = result.max(axis=-1, keepdims=True) - zero_point
        best = requantize(best, double_rescale(step / output.scale), output.zero_point)
        widened: Wide = np.maximum(best - distances, -128)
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
