"""Exponential, reciprocal and logarithm in 32-bit fixed point, with TFLite Micro's results.

The coefficients and the order of the roundings are gemmlowp's; any other would differ in a bit.
"""

from __future__ import annotations

import math

import numpy as np

from .fixed_point import high_multiply, shift_away
from .graph import Wide

ONE = (1 << 31) - 1  # the closest Q0.31 has


def _fixed(value: float, integer_bits: int = 0) -> int:
    return round(math.ldexp(value, 31 - integer_bits))


def shift_left(values: Wide, bits: int | Wide) -> Wide:
    """Saturating at 32 bits."""
    return (values << bits).clip(-ONE - 1, ONE)


def bit_length(values: Wide) -> Wide:
    """`int.bit_length` of each value."""
    return np.frexp(values)[1].astype(np.int64)


def exp_of_negative(values: Wide, integer_bits: int) -> Wide:
    """`exp(x)` in Q0.31, for `x <= 0`."""
    fraction_bits = 31 - integer_bits
    quarter = 1 << (fraction_bits - 2)
    rest = (values & (quarter - 1)) - quarter
    # A fourth-order series around -1/8 covers the last quarter.
    x = shift_left(rest, integer_bits) + (1 << 28)
    square = high_multiply(x, x)
    higher = shift_away(high_multiply(square, square), 2) + high_multiply(square, x)
    series = x + shift_away(high_multiply(higher, _fixed(1 / 3)) + square, 1)
    centre = _fixed(math.exp(-1 / 8))
    result = centre + high_multiply(series, centre)
    for power in range(-2, min(integer_bits, 5)):
        scaled = high_multiply(result, _fixed(math.exp(-(2.0**power))))
        result = np.where((rest - values) >> (fraction_bits + power) & 1, scaled, result)
    return np.where(values == 0, ONE, result)


def _two_over_one_plus(values: Wide) -> Wide:
    """`2 / (1 + x)` in Q2.29, for Q0.31 `x` in [0, 1], by three Newton steps."""
    half_denominator = (values + ONE + 1) >> 1
    x = _fixed(48 / 17, 2) + high_multiply(half_denominator, _fixed(-32 / 17, 2))
    for _ in range(3):
        x = x + shift_left(high_multiply(x, (1 << 29) - high_multiply(half_denominator, x)), 2)
    return x


def one_over_one_plus(values: Wide) -> Wide:
    """`1 / (1 + x)` in Q0.31, for `x` from 0 to 1."""
    return shift_left(_two_over_one_plus(values), 1)


def sigmoid(values: Wide) -> Wide:
    """Q4.27 to Q0.31."""
    positive = one_over_one_plus(exp_of_negative(-np.abs(values), 4))
    return np.select([values > 0, values < 0], [positive, ONE - positive], 1 << 30)


def tanh(values: Wide) -> Wide:
    """Q4.27 to Q0.31."""
    ratio = _two_over_one_plus(exp_of_negative(-np.abs(values), 5)) - (1 << 29)
    return np.sign(values) * shift_left(ratio, 2)


def logarithm(values: Wide) -> Wide:
    """Q12.19 to Q5.26, for `x >= 1`."""
    root_half, fourth_root_half = _fixed(0.5**0.5), _fixed(0.5**0.25)
    quarter = 1 << 23  # powers of two are counted in Q6.25

    # Of x and x / sqrt(2), keep the one whose mantissa is nearer the centre of the fit.
    spare = 32 - bit_length(values)
    first = shift_left(high_multiply(values << (spare - 1), root_half), 1)
    first_power = ((12 - spare) << 25) + quarter
    spare = 32 - bit_length(high_multiply(values, root_half))
    second = shift_left(values, spare - 1)
    mantissa = np.minimum(first, second)
    power = np.maximum(first_power, ((13 - spare) << 25) - quarter)

    # A rational fit of the mantissa's logarithm.
    middle = (mantissa + fourth_root_half + 1) >> 1
    centred = 2 * (mantissa - fourth_root_half)
    square = high_multiply(centred, centred)
    root = 2**0.25
    cubic = high_multiply(high_multiply(centred, square), _fixed(root * 11 / 240))
    numerator = high_multiply(centred, mantissa) + cubic
    factor = _fixed(2 / root - root) + centred + high_multiply(square, _fixed(root / 20))
    excess = high_multiply(middle, factor) + high_multiply(centred, _fixed(root / 4))
    ratio = high_multiply(shift_away(numerator, 6), one_over_one_plus(excess))
    return shift_left(high_multiply(power, _fixed(math.log(2))) + ratio, 1)
