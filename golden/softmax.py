"""Softmax and log-softmax: TFLite Micro's for int8, and the nearest code for other formats."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from .fixed_point import double_rescale, high_multiply, quantize, requantize, shift_away
from .graph import INT8, Format, Integers, Tensor, Wide
from .transcendental import ONE, bit_length, exp_of_negative, logarithm, one_over_one_plus

# TFLite's int8 log-softmax has a fixed scale and so ends at -16, which a trained classifier
# passes. A coarser step than `WIDE_LOG_STEP` marks one that has its scores' own step instead.
LOG_SCALE, WIDE_LOG_STEP = (1 / 16, 127), 1 / 15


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


def softmax(codes: Integers, scale: float, output: Tensor, format: Format) -> Integers:
    if format != INT8:
        return quantize(np.exp(_float_log_softmax(codes, scale)), output.scale, 0, format)
    exponentials = _Exponentials(codes, scale)
    bits = bit_length(exponentials.sum)
    reciprocal = one_over_one_plus(((exponentials.sum << 32) >> bits) - (1 << 31))
    share: Wide = shift_away(high_multiply(exponentials.values, reciprocal), bits + 3)
    return np.clip(share - 128, -128, 127)


def log_softmax(codes: Integers, scale: float, output: Tensor, format: Format) -> Integers:
    if format != INT8:
        return quantize(_float_log_softmax(codes, scale), output.scale, 0, format)
    exponentials = _Exponentials(codes, scale)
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
