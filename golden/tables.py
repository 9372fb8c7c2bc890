"""Tables of one code: TFLite Micro's int8 functions, and its interpolation for wider codes."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import numpy as np

from . import transcendental
from .fixed_point import double_rescale, requantize, round_half_away, shift_away
from .graph import INT16, Floats, Format, Integers, Tensor, Wide

_CODES = np.arange(-128, 128)


def _squashed(function: Callable[[Wide], Wide], source: Tensor, bits: int, offset: int) -> Wide:
    rescale = double_rescale(source.scale * 2**27)
    radius = int(15 * 2.0 ** (27 - int(rescale.shift[0])))
    x = _CODES - source.zero_point
    inside = shift_away(function(requantize(np.clip(x, -radius, radius), rescale)), bits) + offset
    return np.select([x <= -radius, x >= radius], [-128, 127], inside)


def _sigmoid(source: Tensor, output: Tensor, alpha: float) -> Wide:
    return _squashed(transcendental.sigmoid, source, 23, -128)


def _tanh(source: Tensor, output: Tensor, alpha: float) -> Wide:
    return _squashed(transcendental.tanh, source, 24, 0)


def _scaled(source: Tensor, output: Tensor, ratio: float) -> Wide:
    return requantize(_CODES - source.zero_point, double_rescale(ratio), output.zero_point)


def _requantize(source: Tensor, output: Tensor, alpha: float) -> Wide:
    return _scaled(source, output, source.scale / output.scale)


def _relu(source: Tensor, output: Tensor, alpha: float) -> Wide:
    return np.maximum(_requantize(source, output, alpha), output.zero_point)


def _leaky_relu(source: Tensor, output: Tensor, alpha: float) -> Wide:
    return np.where(
        source.zero_point <= _CODES,
        _requantize(source, output, alpha),
        _scaled(source, output, source.scale * alpha / output.scale),
    )


def _abs(source: Tensor, output: Tensor, alpha: float) -> Wide:
    rescale = double_rescale(source.scale / output.scale)
    return requantize(np.abs(_CODES - source.zero_point), rescale, output.zero_point)


def _elu(source: Tensor, output: Tensor, alpha: float) -> Wide:
    x = np.float32(source.scale) * (_CODES - source.zero_point).astype(np.float32)
    values = np.where(x < 0, np.exp(np.minimum(x, 0)) - 1, x)
    steps = round_half_away(values * (1 / np.float32(output.scale))).clip(-256, 256)
    return steps.astype(np.int64) + output.zero_point


def _rsqrt(source: Tensor, output: Tensor, alpha: float) -> Wide:
    """Zero and below give the highest code. TFLite Micro stops at a value below zero."""
    x = _CODES - source.zero_point
    roots = round_half_away(2**20 / np.sqrt(np.maximum(x, 1))).astype(np.int64)
    ratio = 1 / (np.sqrt(np.float32(source.scale)) * np.float32(output.scale))
    return np.where(x > 0, requantize(roots, double_rescale(ratio / 2**20), output.zero_point), 127)


def _hard_swish(source: Tensor, output: Tensor, alpha: float) -> Wide:
    """`x * relu6(x + 3) / 6`, in 16-bit steps."""

    def multiplier(ratio: float) -> tuple[int, int]:
        rescale = double_rescale(ratio)
        return min((int(rescale.multiplier[0]) + (1 << 15)) >> 16, 0x7FFF), int(rescale.shift[0])

    def saturated(values: Wide) -> Wide:
        return np.clip(values, -0x8000, 0x7FFF)

    fine_scale = source.scale / 128
    output_multiplier, output_shift = multiplier(fine_scale / output.scale)
    gate_multiplier, gate_shift = multiplier(fine_scale / (3 / 32768))
    fine = (_CODES - source.zero_point) << 7
    gate = (saturated(fine << max(gate_shift - 1, 0)) * gate_multiplier + (1 << 14)) >> 15
    gate = saturated(gate << 1) if gate_shift > 0 else shift_away(gate, -gate_shift)
    product = ((gate + (1 << 15)) >> 1) * ((fine * output_multiplier + (1 << 14)) >> 15)
    truncated: Wide = np.sign(product) * (np.abs(product) >> 15)
    return shift_away(truncated << max(output_shift, 0), max(-output_shift, 0)) + output.zero_point


FUNCTIONS = {
    "sigmoid": _sigmoid,
    "tanh": _tanh,
    "relu": _relu,
    "leaky_relu": _leaky_relu,
    "hard_swish": _hard_swish,
    "requantize": _requantize,
    "abs": _abs,
    "elu": _elu,
}
_WITH_RSQRT = FUNCTIONS | {"rsqrt": _rsqrt}  # which alone is not defined for every code
FIXED_OUTPUTS = {"sigmoid": (1 / 256, -128), "tanh": (1 / 128, 0)}  # scale and zero point


def table(function: str, source: Tensor, output: Tensor, alpha: float = 0.0) -> Integers:
    """The 256 int8 codes of one of `FUNCTIONS`, for the lowest input code to the highest."""
    return _WITH_RSQRT[function](source, output, alpha).clip(-128, 127).astype(np.int8)


def interpolated(knots: Integers, format: Format) -> Integers:
    """The entry for every code of a format of up to 16 bits, on straight lines between knots.

    The 513 knots are evenly spaced, from the lowest code to one past the highest.
    """
    return interpolate(knots, np.arange(1 << format.bits) << 16 - format.bits).astype(format.dtype)


def interpolate(knots: Integers, positions: Wide) -> Wide:
    """The values at positions from 0 to 65,535, with a knot at every 128th."""
    left, right = (knots.astype(np.int64)[(positions >> 7) + side] for side in (0, 1))
    values: Wide = left + (((right - left) * (positions & 127) + 64) >> 7)
    return values


def int16_knots(
    function: Callable[[Floats], Floats], source: tuple[float, int], output: tuple[float, int]
) -> Integers:
    """TFLite's 513 knots for a function between int16 codes with these scales and zero points.

    It works in float32, and moves each knot by half of the error at the middle of its segment.
    """

    def ends(scale: float, zero_point: int) -> Floats:
        codes = np.array([INT16.lowest - zero_point, INT16.highest - zero_point], np.float32)
        return codes * np.float32(scale)

    first, last = ends(*source)
    step, gain = (last - first) / np.float32(512), np.float32(65536) / np.ptp(ends(*output))
    places = first + np.arange(513, dtype=np.float32) * step

    def codes(values: Floats) -> Floats:
        return function(values).astype(np.float32) * gain

    exact, middles = codes(places), round_half_away(codes(places[:-1] + step / np.float32(2)))
    nearest = round_half_away(exact[:-1])
    errors = round_half_away((exact[1:] + nearest.astype(np.float32)) / np.float32(2)) - middles
    knots = np.append(nearest - round_half_away(errors / 2), round_half_away(codes(last)))
    return np.clip(knots, INT16.lowest, INT16.highest).astype(np.int16)


@cache
def int16_tanh_knots() -> Integers:
    """TFLite Micro's table for both int16 sigmoid and tanh: `tanh(i / 48)` for `i` up to 256.

    Its own table has one side of the sigmoid. Each knot there is raised by half of the gap between
    the curve and its segment's middle, and the last is the largest number.
    """
    exact = 32768 * np.tanh(np.arange(511) / 96)
    gaps = exact[1::2] - (exact[:-1:2] + exact[2::2]) / 2
    side = np.append(np.rint(exact[:-1:2] + gaps / 2), [INT16.highest] * 2)
    return np.concatenate([-side[:0:-1], side]).astype(np.int16)
